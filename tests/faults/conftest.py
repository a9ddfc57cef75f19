"""A production deployment of real processes, shared by the tests that break parts of it."""

import json
import re
import signal
from threading import Event, Semaphore

import pytest

from tests.agent.walking import citing, seen
from tests.messages_api import MessagesAPI
from tests.processes import SECRETS, eventually, own_servers
from tests.visitor import Visitor

SETUP = """
from django.contrib.auth.models import User
from django.core.management import call_command
from portal.accounts.tokens import issue
call_command("import_documents", "parking.md", "--folder=Site", "--readers=Staff")
user = User.objects.create_superuser("aoi", password="a password")
print(issue(user, "tests", may_write=True))
"""


def parking(place):
    return (
        f"## Article 1 (Bicycles)\n\nBicycles are parked in the {place}.\n\n## Article 2 (Cars)\n\nCars stay outside.\n"
    )


class Gate:
    """Holds the model's replies, so that a fault strikes in the middle of a call."""

    def __init__(self):
        self.opened, self.arrivals = Event(), Semaphore(0)
        self.opened.set()

    def __enter__(self):
        self.arrivals = Semaphore(0)
        self.opened.clear()
        return self

    def __exit__(self, *exception):
        self.opened.set()

    def enter(self):
        self.arrivals.release()
        self.opened.wait()

    def wait_for_a_call(self):
        assert self.arrivals.acquire(timeout=60), "The model was never called."


class Deployment:
    def __init__(self, tadoru, model):
        self.tadoru, self.guides, self.answers = tadoru, Gate(), Gate()
        model.respond = self.respond
        (tadoru.directory / "parking.md").write_text(f"# Parking\n\n{parking('yard')}")
        self.token = tadoru.run("shell", "-v0", "-c", SETUP).split()[-1]
        self.worker, self.scheduler = self.start_worker(), tadoru.start("scheduler")
        self.web = self.start_web()
        self.visitor = Visitor(f"http://127.0.0.1:{self.web.port}").sign_in("aoi", "a password")
        self.wait_until_compiled("yard")

    def start_worker(self, **environment):
        # Each process has a home of its own, as on separate machines.
        return self.tadoru.start("worker", TADORU_HOME=f"home-{len(self.tadoru.services)}", **environment)

    def replace_worker(self, **environment):
        self.worker.signal(signal.SIGKILL)
        self.worker = self.start_worker(**environment)

    def start_web(self, port=0, **environment):
        return self.tadoru.serve(port, TADORU_HOME=f"home-{len(self.tadoru.services)}", **environment)

    def respond(self, request):
        if "tools" in request:
            self.answers.enter()
            rule = re.search(r"\] ?(Bicycles are parked in the \w+)", seen(request))[1]
            return citing(rule, f"The rules say where: {rule}")(request)
        if "system" not in request:
            return "Hello, doctor."
        self.guides.enter()
        items = json.loads(request["messages"][0]["content"])["items"]
        texts = [item.get("text") or item["summary"] for item in items]
        cards = {item["n"]: {"line": "A rule", "words": []} for item in items}
        return json.dumps({"label": "Parking", "guide": " ".join(texts), "cards": cards})

    def save(self, place):
        wording, headers = {"title": "Parking", "text": parking(place)}, {"Authorization": f"Bearer {self.token}"}
        self.visitor.put("/api/documents/parking", json=wording, headers=headers).raise_for_status()

    def compiled(self, place):
        """Whether nothing is pending, and the model's guide to the folder speaks of this wording."""
        nodes = self.tadoru.sql("SELECT kind, stale, guide FROM knowledge_node")
        return not any(stale for _, stale, _ in nodes) and any(place in guide for *_, guide in nodes)

    def wait_until_compiled(self, place):
        eventually(lambda: self.compiled(place))

    def ask(self):
        return self.visitor.ask("Where do I leave my bicycle?")

    def ending(self, walk):
        return self.tadoru.sql("SELECT status, ending FROM agent_walk WHERE id = %s", walk.split("/")[2])[0]


@pytest.fixture(scope="package")
def deployment(tmp_path_factory):
    settings = SECRETS | {"TADORU_URL": "http://localhost", "TADORU_COMPILE_DELAY": "0", "TADORU_SWEEP_SECONDS": "1"}
    with MessagesAPI() as model:
        settings |= {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": model.url}
        with own_servers(tmp_path_factory.mktemp("deployment"), **settings) as tadoru:
            deployment = Deployment(tadoru, model)
            yield deployment
            deployment.visitor.close()
            tadoru.run("verify_audit")
            assert not model.refused
