"""Every command, page and endpoint, timed on the sample company, and again once a large set has been added to it.

python -m benchmarks.interfaces SET_FOLDER
"""

import argparse
import json
import os
import re
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, count, cycle, islice
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import parse_qsl, quote

from benchmarks.stage import stage
from tests.messages_api import MessagesAPI, tool_use
from tests.processes import Tadoru, eventually
from tests.visitor import Visitor, sign_ins

Job = tuple[str, Callable[[], object]]
PAGES = {
    "employee": """
        / /conversations/ /conversations/{conversation}/ /walks/{walk}/ /walks/{walk}/events/ /regulations/
        /regulations/{folder}/ /regulations/?q={question} /documents/{key} /excerpts/{key}?section={section}
        /changes/{key} /announcements/ /accounts/login/ /accounts/password/ /accounts/tokens/ /healthz /readyz /metrics
        /api/docs /api/openapi.json /api/folders /api/documents /api/documents/{key} /api/sections/{section}
        /api/walks /api/walks/{walk}""",
    "reviewer": """
        /review/ /review/?text=unheard /review/?cited={key}&outdated=on /review/walks/{walk}/ /review/revisions/
        /review/statistics/ /review/log/ /api/walks?everyone=true""",
    "admin": """
        /admin/ /admin/knowledge/folder/ /admin/knowledge/folder/add/ /admin/knowledge/folder/{top}/
        /admin/knowledge/folder/{folder}/ /admin/knowledge/folder/{folder}/change/
        /admin/knowledge/folder/{folder}/people/ /admin/knowledge/folder/{folder}/delete/
        /admin/knowledge/document/ /admin/knowledge/document/?q=rules&state=in_force /admin/knowledge/document/add/
        /admin/knowledge/document/references/
        /admin/knowledge/document/{document}/ /admin/knowledge/document/{document}/change/
        /admin/knowledge/document/{document}/revisions/2/compare/
        /admin/knowledge/document/{document}/revisions/1/restore/
        /admin/knowledge/changeset/ /admin/knowledge/changeset/{change_set}/ /admin/knowledge/reviewitem/
        /admin/knowledge/changeset/{change_set}/announce/ /admin/knowledge/changeset/announcements/
        /admin/knowledge/document/{document}/revisions/2/word/?old=1 /admin/knowledge/document/{document}/erase/
        /admin/knowledge/upload/ /admin/knowledge/upload/add/ /admin/knowledge/upload/{upload}/
        /admin/knowledge/upload/{upload}/files/0/ /admin/knowledge/node/ /admin/knowledge/node/{node}/
        /admin/knowledge/node/queue/ /admin/knowledge/node/queue/{top}/ /admin/agent/savedquestion/ /admin/auth/user/
        /admin/auth/user/1/change/ /admin/auth/group/ /admin/auth/group/1/change/ /admin/knowledge/glossaryentry/
        /admin/knowledge/price/ /sources/{source}/ /api/uploads/{upload}""",
}
FORMS = {
    "employee": "/walks/{walk}/feedback/?verdict=wrong /walks/{walk}/stop/ /language/?language=en",
    "reviewer": """
        /review/walks/{walk}/remark/?action=flag /review/export/?format=csv /review/export/?format=jsonl
        /review/log/""",
    "admin": """
        /admin/knowledge/node/skills/?username=employee /admin/agent/savedquestion/rerun/
        /admin/knowledge/document/{document}/change/?title=New&text=New&basis=2&preview=on
        /admin/knowledge/document/?action=withdraw&_selected_action={document}&confirmed=on
        /admin/knowledge/document/?action=reinstate&_selected_action={document}&confirmed=on""",
}
SERIAL = count()


def stand_in(request: dict[str, Any]) -> Any:
    """Lists the top of the tree, reads the best matches, and cites them."""
    markers = re.findall(r"\[(s\d+\.\d+)\]", request["messages"][0]["content"][0]["text"])[:2]
    turns = [
        [tool_use("list_children", node_ids=[])],
        [tool_use("read_document", ids=[marker.partition(".")[0] for marker in markers] or ["none"])],
        " ".join(f"The regulations settle it [{marker}]." for marker in markers) if next(SERIAL) % 5 else "",
    ]
    return turns[len(request["messages"]) // 2] or "NOT_FOUND"


def commands(tadoru: Tadoru, questions: list[str]) -> Iterator[Job]:
    """Each includes Python's start. A service is timed until it says that it is ready, and has stopped again."""

    def cycle_service(ready: str, *arguments: object) -> None:
        service = tadoru.start(*arguments)
        service.wait_for(ready)
        service.signal(signal.SIGTERM)

    rows = (json.dumps({"id": str(n), "question": text, "gold": []}) for n, text in enumerate(questions[:4]))
    (tadoru.directory / "four.jsonl").write_text("\n".join(rows))
    (tadoru.directory / "one.md").write_text("# Parking\n\nVisitors park at the back.")
    yield "ask", partial(tadoru.run, "ask", questions[0], "--as", "employee")
    for line in (
        *("help", "migrate", "doctor", "add_user someone", "import_documents one.md --folder Other", "compile_tree"),
        *("evaluate four.jsonl --as employee", "export_skills skills --as employee", "verify_audit", "backup dump"),
    ):
        yield line, partial(tadoru.run, *line.split())
    yield "restore", lambda: tadoru.run("restore", "dump", TADORU_HOME=tempfile.mkdtemp(dir=tadoru.directory))
    yield "demo", partial(cycle_service, "Press Ctrl-C", "demo", "--port", 0)
    yield "serve", partial(cycle_service, "Listening", "serve", "--port", 0)
    yield "worker", partial(cycle_service, " ready", "worker")
    yield "scheduler", partial(cycle_service, "beat: Starting", "scheduler")


def requests(people: dict[str, Visitor], top: int, questions: list[str]) -> Iterator[Job]:
    """Pages show the fullest folder and the longest document of those under `top`, and the latest walk."""
    from django.db.models import Count, Max
    from django.db.models.functions import Length

    from agent.models import Origin, Walk
    from knowledge.models import Document, Folder, Revision
    from knowledge.models.tree import Compile, Kind, Node

    def send(person: str, method: str, path: str, **content: Any) -> Any:
        visitor = people[person]
        headers = {"X-CSRFToken": visitor.cookies["csrftoken"]}
        headers |= {"Authorization": "Bearer metrics"} if path == "/metrics" else {}
        response = visitor.request(method, path, headers=headers, **content)
        assert response.is_success or (method == "POST" and response.is_redirect), (path, response.text)
        return response

    def revise() -> None:
        wording = {"title": revision.title, "text": f"{revision.text} Amended {next(SERIAL)}."}
        send("admin", "PUT", f"/api/documents/{key}", json=wording)

    def upload() -> Any:
        file = {"files": ("notice.md", f"# Notice\n\nNumber {next(SERIAL)}.")}
        return send("admin", "POST", "/api/uploads", data={"folder": top}, files=file).json()["id"]

    def call(name: str, arguments: dict[str, Any]) -> None:
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        assert not send("employee", "POST", "/mcp", json=message).json()["result"].get("isError")

    documents = Document.objects.filter(folder__gte=top, folder__restricted=False).exclude(title="Notice")
    folder = Folder.objects.filter(pk__gte=top).annotate(size=Count("documents")).latest("size")
    revision = Revision.objects.filter(document__in=documents).annotate(size=Length("text")).latest("size")
    key, walk = quote(revision.document.key), Walk.objects.filter(origin=Origin.API).latest("started")
    revise()
    uploaded = upload()
    eventually(lambda: send("admin", "GET", f"/api/uploads/{uploaded}").json()["state"] == "done")
    eventually(lambda: not Compile.objects.exclude(due=None).exists())
    section = revision.sections.earliest("position").key
    names = {
        "top": top,
        "folder": folder.pk,
        "document": revision.document_id,
        "change_set": revision.change_set_id,
        "key": key,
        "section": quote(section),
        "walk": walk.pk,
        "conversation": walk.conversation,
        "question": quote(questions[0]),
        "upload": uploaded,
        "node": f"n{Node.objects.get(folder=top, kind=Kind.FOLDER).pk}",
        "source": Revision.objects.aggregate(last=Max("pk"))["last"],
    }
    for person, paths in PAGES.items():
        for path in paths.split():
            yield path, partial(send, person, "GET", path.format(**names))
    employee, asked = people["employee"], {"question": questions[0]}
    yield "Ask in the portal, to the full answer", lambda: employee.answer(employee.ask(questions[0]))
    for path in ("/api/ask", "/api/ask/stream"):
        yield f"POST {path}", partial(send, "employee", "POST", path, json=asked)
    tools = {"ask": asked, "search": {"queries": questions[:1]}, "list_children": {"node_ids": [names["node"]]}}
    for name, arguments in (tools | {"read_document": {"ids": [section]}}).items():
        yield f"MCP {name}", partial(call, name, arguments)
    for person, lines in FORMS.items():
        for line in lines.split():
            path, _, fields = line.format(**names).partition("?")
            yield f"POST {line}", partial(send, person, "POST", path, data=dict(parse_qsl(fields)))
    yield "PUT /api/documents/{key}", revise
    yield "POST /api/uploads", upload


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def measure(tadoru: Tadoru, passwords: dict[str, str], top: str, questions: list[str]) -> dict[str, float]:
    from django.contrib.auth.models import User

    from knowledge.models import Folder
    from portal.accounts import tokens

    with MessagesAPI(stand_in) as model:
        web = tadoru.serve(ANTHROPIC_API_KEY="k", ANTHROPIC_BASE_URL=model.url)
        worker = tadoru.start("worker")

        def sign_in(name: str) -> Visitor:
            return Visitor(f"http://127.0.0.1:{web.port}").sign_in(name, passwords[name])

        people = {name: sign_in(name) for name in passwords}
        for name, visitor in people.items():
            token = tokens.issue(User.objects.get(username=name), "benchmark", may_write=True)
            visitor.headers["Authorization"] = f"Bearer {token}"
        for question in questions:
            people["employee"].post("/api/ask", json={"question": question}).raise_for_status()
        jobs = chain(
            requests(people, Folder.objects.get(name=top).pk, questions), [("Sign in", partial(sign_in, "employee"))]
        )
        times = {name: median(seconds(job) for _ in range(3)) for name, job in jobs}
        web.signal(signal.SIGTERM)
        worker.signal(signal.SIGTERM)
    tadoru.run("compile_tree")
    return times | {f"tadoru {name}": seconds(job) for name, job in commands(tadoru, questions)}


def main() -> None:
    from portal.sample import QUESTIONS

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with corpus.jsonl and questions.jsonl")
    parser.add_argument("--walks", type=int, default=300, help="to log on the large set; the sample gets 20")
    options = parser.parse_args()
    lines = (options.set / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["question"] for line in islice(cycle(lines), options.walks)]
    home = os.environ["TADORU_HOME"]
    limits = {"TADORU_QUESTIONS_PER_MINUTE": "10000", "TADORU_DAILY_SPEND": "10000", "TADORU_COMPILE_DELAY": "1"}
    with Tadoru(Path(home), TADORU_HOME=home, TADORU_METRICS_TOKEN="metrics", **limits) as tadoru:
        demo = tadoru.start("demo", "--port", 0)
        _address, passwords = sign_ins(demo)
        demo.signal(signal.SIGTERM)
        small = measure(tadoru, passwords, "Komorebi Instruments", QUESTIONS["en"] * 5)
        corpus = options.set.resolve() / "corpus.jsonl"
        for line in (("import_documents", corpus, "--folder", "Large", "--readers", "Employees"), ("compile_tree",)):
            print(f"First {line[0]} of the large set: {seconds(partial(tadoru.run, *line)):.1f} s", flush=True)
        large = measure(tadoru, passwords, "Large", questions)
    print(f"{'Sample, ms':>10} {'Large, ms':>10} {'Ratio':>6}  (requests: the median of three; commands: one run)")
    for name in sorted(large, key=large.__getitem__, reverse=True):
        print(f"{1000 * small[name]:10.0f} {1000 * large[name]:10.0f} {large[name] / small[name]:6.1f}  {name}")


if __name__ == "__main__":
    with stage():
        main()
