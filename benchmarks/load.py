"""Walks through the portal, alone and a hundred at once, against a stand-in model that takes a fixed time a call.

python -m benchmarks.load SET_FOLDER IMPORTED.jsonl
"""

import argparse
import itertools
import json
import re
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from threading import Event
from typing import Any
from urllib.parse import urlencode

import psutil

from tests.messages_api import MessagesAPI, tool_use
from tests.processes import SECRETS, Tadoru, free_port, own_servers, processes_in

CSRF = "x" * 32
SIGN_IN = """
from django.contrib.auth.models import Group, User
from django.test import Client
for number in range({count}):
    user, client = User.objects.create(username=f"user{{number}}"), Client()
    user.groups.add(Group.objects.get(name="Staff"))
    client.force_login(user)
    print(client.session.session_key)
"""


class Browser:
    """Makes the requests that the page makes: the question, its conversation, and the stream."""

    def __init__(self, port: int, session: str) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {"Cookie": f"sessionid={session}; csrftoken={CSRF}", "X-CSRFToken": CSRF}

    def walk(self, question: str) -> float:
        started = time.perf_counter()
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        self.connection.request("POST", "/", urlencode({"question": question}), self.headers | form)
        response = self.connection.getresponse()
        response.read()
        page, walk = response.headers["Location"].split("#w")
        self.get(page)
        assert "event: ended" in self.get(f"/walks/{walk}/events/")
        return time.perf_counter() - started

    def get(self, path: str) -> str:
        self.connection.request("GET", path, headers=self.headers)
        response = self.connection.getresponse()
        assert response.status == 200, (path, response.status)
        return response.read().decode()


def stand_in(calls: int) -> Any:
    def respond(request: dict[str, Any]) -> Any:
        markers = re.findall(r"\[(s\d+\.\d+)\]", request["messages"][0]["content"][0]["text"])[:2]
        if len(request["messages"]) < 2 * calls - 1:
            return [tool_use("read_document", ids=[marker.partition(".")[0] for marker in markers] or ["none"])]
        return (
            " ".join(f"The regulations settle this point in the following way [{m}]." for m in markers) or "NOT_FOUND"
        )

    return respond


def keep_importing(tadoru: Tadoru, corpus: Path, finished: Event) -> int:
    """Import the corpus again and again, each time under new IDs, into a folder that the askers read."""
    rows = [json.loads(line) for line in corpus.read_text(encoding="utf-8").splitlines()]
    for count in itertools.count(1):
        copy = tadoru.directory / "copy.jsonl"
        copy.write_text("\n".join(json.dumps(row | {"id": f"{count}-{row['id']}"}) for row in rows))
        tadoru.run("import_documents", copy, "--folder", f"Rules/{count}")
        if finished.is_set():
            break
    return count * len(rows)


def processor_seconds(directory: Path) -> Counter[str]:
    """What the web processes and Postgres have used so far."""
    used: Counter[str] = Counter()
    for process in processes_in(directory):
        with suppress(psutil.NoSuchProcess):
            if name := "Postgres" if process.name() == "postgres" else "web" if "serve" in process.cmdline() else "":
                used[name] += sum(process.cpu_times()[:4])
    return used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with corpus.jsonl and questions.jsonl")
    parser.add_argument("imported", type=Path, help="the corpus to import meanwhile")
    parser.add_argument("--askers", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--calls", type=int, default=2, help="model calls a walk")
    parser.add_argument("--together", action="store_true", help="in one session, where the import's priority counts")
    options = parser.parse_args()
    lines = (options.set / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = itertools.cycle([json.loads(line)["question"] for line in lines])
    with (
        tempfile.TemporaryDirectory() as directory,
        MessagesAPI(stand_in(options.calls), delay=1) as model,
        own_servers(Path(directory), durable=True, TADORU_QUESTIONS_PER_MINUTE="1000", **SECRETS) as tadoru,
    ):
        tadoru.run("migrate")
        tadoru.run(
            "import_documents", options.set.resolve() / "corpus.jsonl", "--folder", "Rules", "--readers", "Staff"
        )
        tadoru.run("compile_tree")
        sessions = tadoru.run("shell", "-v", "0", "-c", SIGN_IN.format(count=options.askers)).split()
        ports = [free_port(), free_port()]
        for port in ports:
            url = f"http://127.0.0.1:{port}"
            settings = {"TADORU_URL": url, "ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": model.url}
            tadoru.start("serve", "--port", port, together=options.together, **settings).wait_for(str(port))
        browsers = [Browser(port, session) for port, session in zip(itertools.cycle(ports), sessions)]
        for browser in browsers[:2]:
            browser.walk(next(questions))  # Loads the index and the SDK.
        quick = median(browsers[0].walk(next(questions)) for _ in range(7))
        print(f"One second a call: a walk takes {quick / options.calls:.3f} times the model's own time")

        model.delay = 3
        lone = median(browsers[0].walk(next(questions)) for _ in range(3))
        finished, before = Event(), processor_seconds(Path(directory))

        def keep_asking(number: int) -> list[float]:
            time.sleep(lone * number / len(browsers))
            times = []
            while not finished.is_set():
                times.append(browsers[number].walk(next(questions)))
                model.requests.clear()
            return times

        with ThreadPoolExecutor(len(browsers) + 1) as pool:
            importing = pool.submit(keep_importing, tadoru, options.imported, finished)
            asking = pool.map(keep_asking, range(len(browsers)))
            time.sleep(options.seconds + lone)
            finished.set()
            times = list(itertools.chain(*asking))
        p95 = quantiles(times, n=20)[-1]
        print(f"Three seconds a call: lone {lone:.2f} s, median {median(times):.2f} s, p95 {p95:.2f} s")
        print(f"p95 is {p95 / lone:.2f} times a lone walk, over {len(times)} walks; {importing.result()} rows imported")
        for name, seconds in (processor_seconds(Path(directory)) - before).items():
            print(f"{name}: {seconds / len(times) * 1000:.0f} ms of processor time a walk")
        print("Logged, with the 12 lone walks:", tadoru.sql("SELECT ending, count(*) FROM agent_walk GROUP BY 1"))
        print(tadoru.run("verify_audit"), end="")


if __name__ == "__main__":
    main()
