"""What the compiler costs in model calls, and how it scales.

python -m benchmarks.compile calls CORPUS.jsonl [QUESTIONS.jsonl] [--additions N]
python -m benchmarks.compile scale CORPUS.jsonl [--sections 10000]
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from statistics import fmean, median
from typing import Any

import psutil

from benchmarks.stage import stage
from tests.knowledge.tree.stand_in import asked, sensitive
from tests.messages_api import MessagesAPI

Row = dict[str, Any]
TRIALS, ROWS_A_FILE, ROWS_A_FOLDER = 40, 10_000, 50


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def load(rows: list[Row], folder: str, name: str = "corpus") -> None:
    from knowledge.changes.importing import Import
    from knowledge.parsing.drafts import File

    data = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode()
    [report] = Import(None, (folder,)).run([File(f"{name}.jsonl", data=data)])
    assert not report["error"], report["error"]


def edit(key: str) -> None:
    from knowledge.changes.dating import Wording
    from knowledge.changes.publishing import publish
    from knowledge.models import Revision

    latest = Revision.objects.filter(document__key=key).latest("number")
    publish(None, [Wording(latest.document, latest.title, f"{latest.text} ({latest.number})")])


def shape(folder: str) -> dict[str, Any]:
    from knowledge.models import Folder
    from knowledge.tree import status

    return asdict(status.measure(Folder.objects.get(name=folder, parent=None).subtree()))


def together(questions: list[Row], prefix: str) -> dict[str, float]:
    """How often two documents that answer one question share a topic: a measure of the clustering."""
    from knowledge.models.tree import Node

    parents = dict(Node.objects.values_list("pk", "parent"))
    nodes = dict(Node.objects.filter(kind="document").values_list("document__key", "pk"))

    def path(node: int | None) -> list[int]:
        return [*path(parents[node]), node] if node else []

    pairs = [[path(nodes[prefix + key]) for key in pair] for row in questions for pair in combinations(row["gold"], 2)]
    return {
        "same_top_topic": round(fmean(one[1] == other[1] for one, other in pairs), 3),
        "same_lowest_topic": round(fmean(one[-2] == other[-2] for one, other in pairs), 3),
    }


def calls(rows: list[Row], questions: list[Row], additions: int | None) -> None:
    from django.conf import settings

    from knowledge.changes.publishing import set_withdrawn
    from knowledge.models import Document, Section
    from knowledge.tree.compiling import compile_now

    def counted(action: Callable[..., None], *arguments: Any) -> int:
        model.requests.clear()
        action(*arguments)
        compile_now()
        assert not model.refused, model.refused[0]
        return len(model.requests)

    def spread(counts: list[int]) -> dict[str, float]:
        return {"trials": len(counts), "mean": round(fmean(counts), 1), "most": max(counts)}

    with MessagesAPI(sensitive) as model:
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "stand-in", model.url
        print("Full compile, calls:", counted(load, rows, "Whole"))
        parts = [(r["system"], r["messages"][0]["content"], json.dumps(r["output_config"])) for r in model.requests]
        print("Input characters, with prompt and schema:", sum(len(text) for part in parts for text in part))
        seen = {item.get("text") for request in model.requests for item in asked(request)["items"]}
        texts = ["\n".join(paragraphs) for paragraphs in Section.objects.values_list("paragraphs", flat=True)]
        print("Sections read whole:", sum(text in seen for text in texts), "of", len(texts))
        print("Shape:", shape("Whole"), together(questions, "") if questions else "")
        print("Unchanged import, calls:", counted(load, rows, "Whole"))
        chosen = [row["id"] for row in random.Random(0).sample(rows, TRIALS)]
        print("One edit, calls:", spread([counted(edit, key) for key in chosen]))
        documents = Document.objects.filter(key__in=chosen).order_by("key")
        print("One removal, calls:", spread([counted(set_withdrawn, None, [each], True) for each in documents]))

        rows = [row | {"id": f"grown-{row['id']}"} for row in rows]
        start = len(rows) - additions if additions else len(rows) // 2
        counted(load, rows[:start], "Grown")
        print("One addition, calls:", spread([counted(load, [row], "Grown", row["id"]) for row in rows[start:]]))
        print(f"Shape after growing from {start}:", shape("Grown"), together(questions, "grown-") if questions else "")


def invented(rows: list[Row], count: int, flat: bool) -> list[Row]:
    """Distinct one-section documents: the opening of a real one, then sentences from another."""
    sentences = [re.split(r"(?<=[。.])", " ".join(row["contents"].split()).strip("# ")[:600]) for row in rows]
    chance, made = random.Random(0), []
    for number in range(count):
        own, folder = number % len(rows), number // ROWS_A_FOLDER
        text = "".join(sentences[own][:4] + chance.choice(sentences)[:2])
        path = [] if flat else [f"Division {folder // 10}", f"Team {folder % 10}"]
        made.append(
            {
                "id": f"row-{number}",
                "title": " ".join(re.findall(r"[^\W\d]+", text))[:60] or "Untitled",
                "contents": text or "None.",
                "path": path,
            }
        )
    return made


def cpu_seconds(action: Callable[[], object]) -> float:
    """The processor time of this process, and of the database's process that serves it."""
    from django.db import connection

    connection.ensure_connection()
    server = psutil.Process(connection.connection.info.backend_pid)
    start = time.process_time() + sum(server.cpu_times()[:2])
    action()
    return time.process_time() + sum(server.cpu_times()[:2]) - start


def case(rows: list[Row], count: int, flat: bool) -> None:
    from knowledge.tree.compiling import compile_now

    load([row | {"id": f"warm-{row['id']}"} for row in rows[:30]], "Warm-up")  # Start-up would flatter the ratios.
    compile_now()
    rows = invented(rows, count, flat)
    starts = range(0, count, ROWS_A_FILE)
    result = {"import": sum(cpu_seconds(lambda n=n: load(rows[n : n + ROWS_A_FILE], "All", str(n))) for n in starts)}
    result["compile"] = cpu_seconds(compile_now)
    keys = [row["id"] for row in random.Random(0).sample(rows, TRIALS)]
    batches = [keys[start::5] for start in range(5)]
    times = [cpu_seconds(lambda keys=keys: [(edit(key), compile_now()) for key in keys]) for keys in batches]
    result["edit"] = median(times) / len(batches[0])
    added = rows[0] | {"id": "added"}
    result["addition"] = cpu_seconds(lambda: (load([added], "All", "added"), compile_now()))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        json.dumps({name: round(value, 3) for name, value in result.items()} | {"MB": round(megabytes)} | shape("All"))
    )


def scale(corpus: Path, small: int) -> None:
    for layout in ("flat", "folders"):
        results = []
        for count in (small, small * 10):
            command = [sys.executable, "-m", __spec__.name, layout, str(corpus), "--sections", str(count)]
            results.append(json.loads(subprocess.check_output(command)))
            print(layout, count, results[-1], flush=True)
        print(
            layout,
            "ratios",
            {name: round(results[1][name] / results[0][name], 1) for name in ("import", "compile", "edit", "addition")},
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["calls", "scale", "flat", "folders"], help="flat and folders are single cases")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("questions", type=Path, nargs="?")
    parser.add_argument("--sections", type=int, default=10_000)
    parser.add_argument("--additions", type=int, help="documents to add one by one, if not half of the corpus")
    options = parser.parse_args()
    if options.what == "scale":
        scale(options.corpus, options.sections)
    else:
        with stage():
            if options.what == "calls":
                calls(read(options.corpus), read(options.questions) if options.questions else [], options.additions)
            else:
                case(read(options.corpus), options.sections, options.what == "flat")
