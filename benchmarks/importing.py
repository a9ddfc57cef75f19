"""How an import of JSON rows, and following links among them, scale, and what many small files cost.

Usage: python -m benchmarks.importing [ROWS...]
"""

import json
import os
import random
import resource
import sys
import time
from statistics import median

from benchmarks.stage import stage


def corpus(name: str, count: int) -> bytes:
    """Regulations of 100 articles in 4 chapters. Each article refers to the one before and to another regulation."""
    rows = []
    for n in range(count):
        book, article = n // 100, n % 100 + 1
        text = f"1. 社員は、前条の手当{n}を請求できる。\n2. {name}{book // 2}規程第{article}条にかかわらず、支給する。"
        title, path = f"{name}{book}規程 第{article}条 手当", [f"{name}{book}規程", f"第{n % 100 // 25 + 1}章"]
        rows.append(json.dumps({"id": f"{name}-{n}", "title": title, "path": path, "text": text}))
    return "\n".join(rows).encode()


def measure(name: str, count: int) -> None:
    from django.contrib.auth.models import Group, User

    from knowledge.access import Reader
    from knowledge.changes.importing import Import
    from knowledge.parsing.drafts import File
    from knowledge.references import resolving

    file = File("rows.jsonl", data=corpus(name, count))
    for expected in ("imported", "unchanged"):
        wall, cpu = time.perf_counter(), time.process_time()
        [report] = Import(None, (name,), readers=name).run([file])
        assert report["status"] == expected, report["error"]
        print(f"{count} rows {expected}: {time.process_time() - cpu:.1f} s CPU, {time.perf_counter() - wall:.1f} s")
    user = User.objects.create(username=name)
    user.groups.add(Group.objects.get(name=name))
    reader, chance, times = Reader.of(user), random.Random(0), []
    for _ in range(50):
        sections = list(
            reader.sections().filter(key__in=[f"{name}-{n}#{n % 100 + 1}" for n in chance.sample(range(count), 3)])
        )
        start = time.perf_counter()
        assert any(resolving.links_of(reader, sections).values())
        times.append(1000 * (time.perf_counter() - start))
    print(f"links of three sections: best {min(times):.1f} ms, median {median(times):.1f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB", flush=True)


def small_files(count: int) -> None:
    from django.contrib.auth.models import User

    from knowledge.actions.folders import save_folder
    from knowledge.changes.importing import Import
    from knowledge.models import Folder
    from knowledge.parsing.drafts import File
    from knowledge.sources import uploading

    user = User.objects.create(username="uploader", is_superuser=True)
    for way in ("imported", "uploaded"):
        folder = save_folder(None, Folder(name=way))
        files = [(f"{way}-{n}x.md", f"# 手当{n}規程\n第1条 手当は{n}円とする。".encode()) for n in range(count)]
        wall, cpu = time.perf_counter(), sum(os.times()[:4])  # With the process that reads an upload.
        if way == "imported":
            list(Import(user, folder).run(File(name, data=data) for name, data in files))
        else:
            uploading.process(uploading.submit(user, folder, files).pk)
        print(f"{count} files {way}: {sum(os.times()[:4]) - cpu:.1f} s CPU, {time.perf_counter() - wall:.1f} s")
        assert folder.documents.count() == count


if __name__ == "__main__":
    with stage():
        small_files(200)
        for run, rows in enumerate(sys.argv[1:] or ["10000", "100000"]):
            measure("甲乙丙丁戊"[run], int(rows))
