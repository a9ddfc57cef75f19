"""Every way out of the product. Each function yields the (address, text) of all that one person can get there."""

import json
import re
from contextlib import suppress
from datetime import timedelta
from io import BytesIO
from unittest.mock import patch
from zipfile import ZipFile

from asgiref.sync import async_to_sync
from django.test import Client, TestCase
from django.utils import timezone

from agent.evaluation.trials import run
from agent.history.steps import walk_record
from agent.models import Origin, SavedQuestion, TrialResult, Walk
from agent.walk import asking
from knowledge.access import Reader, folder_ids
from knowledge.errors import Refused
from knowledge.models import Change, Document, Folder, Level, Revision, Section
from knowledge.models.tree import Node
from knowledge.tree.export import output
from portal.accounts import tokens
from tests.company import group
from tests.guarantees.facts import MANAGE
from tests.guarantees.histories import WORDS
from tests.guarantees.world import CONVERSATION, MISSING_KEY, WHAT_CHANGES, Leak, ahead, check, folder, scratch

NOWHERE = "00000000-0000-4000-8000-000000000000"
_NOISE = re.compile(r'name=\\?"csrfmiddlewaretoken\\?" value=\\?"\w+\\?"')
_OWN_GUESSES = re.compile(r'ids(?:"|&quot;): \[[^\]]*\]')  # The IDs that the model asked for, shown back in its steps.


class Visit:
    def __init__(self, world, person, markers=None):
        self.world, self.person, self.user = world, person, world.people[person]
        self.markers = markers or world.facts.markers()  # All that this person tries, whether it exists or not.
        self.browser = world.browsers[person]
        self.program = Client(headers={"Authorization": f"Bearer {tokens.issue(self.user, 'test', may_write=True)}"})
        self.past = timezone.localdate() - timedelta(40)
        self.keys = [(key, key) for key in self.markers if key.startswith("zqk")]
        self.ids = [key for key, _ in self.keys]
        if not markers:  # Twins share no numbers.
            self.ids += [*_listings(), *(f"s{pk}" for pk in Section.objects.values_list("pk", flat=True))]
        self.question = " ".join([*WORDS[:5], *(word.upper() for word in self.markers if word.startswith("zqw"))])

    def get(self, address):
        return address, self._text(self._client(address).get(address))

    def post(self, address, data, **options):
        editing = address.startswith("/admin/")
        with self.world.listening(self.person, editing), TestCase.captureOnCommitCallbacks(execute=True):
            response = self._client(address).post(address, data, **options)
        return address, self._text(response)

    def send(self, address, body):
        accept = {"Accept": "application/json, text/event-stream"}
        return self.post(address, json.dumps(body, default=str), content_type="application/json", headers=accept)

    def probe(self, things, *templates, missing=MISSING_KEY):
        """Try each (key, marker). Any reply but that for a missing key shows that the marked thing exists."""
        for template in templates:
            nothing = self.get(template.format(missing))[1].replace(str(missing), "KEY")
            for key, marker in things:
                address, reply = self.get(template.format(key))
                if reply.replace(str(key), "KEY") != nothing:
                    yield address, f"{marker} {reply}"

    def _client(self, address):
        return self.program if address.startswith(("/api/", "/mcp")) else self.browser

    def _text(self, response):
        self.browser.cookies.pop("messages", None)
        body = async_to_sync(_drained)(response) if getattr(response, "is_async", False) else b"".join(response)
        text = _unzipped(body) if body.startswith(b"PK") else "" if body.startswith(b"%PDF") else body.decode()
        headers = [response.get(name, "") for name in ("Location", "Content-Disposition")]
        return _OWN_GUESSES.sub("", _NOISE.sub("", f"{response.status_code} {headers} {text}"))


def model(visit):
    """A follow-up and a question about the past, in which the model asks for every ID."""
    visit.world.gossip.ids = visit.ids
    try:
        for options in ({"conversation": CONVERSATION}, {"as_of": visit.past}):
            with visit.world.listening(visit.person):
                walk = asking.ask(visit.user, visit.question, origin=Origin.COMMAND, **options)
            assert walk.ending == "complete"
            yield f"ask {list(options)}", _OWN_GUESSES.sub("", json.dumps(walk_record(visit.user, walk)))
    finally:
        visit.world.gossip.ids = []


def coming(visit):
    """What is changing, and how things will stand then, with the model and without."""
    yield from visit.probe(visit.keys, f"/api/documents/{{}}?as_of={ahead()}")
    for question, day in ((WHAT_CHANGES, None), (visit.question, ahead())):
        for use_model in (True, False):
            with suppress(Refused):
                with visit.world.listening(visit.person, editing=bool(day)):
                    walk = asking.ask(visit.user, question, origin=Origin.COMMAND, as_of=day, use_model=use_model)
                yield f"coming {day} {use_model}", json.dumps(walk_record(visit.user, walk))


def trials(visit):
    """Each open change set is tried, with a question and with saved ones, which are in their asker's words."""
    insider, papers = visit.world.people["insider"], visit.world.facts.documents
    known = " ".join(sorted(visit.world.facts.known("insider")))
    for key in papers:
        SavedQuestion.objects.create(question=f"The rule? {known.upper()}", asker=insider, gold=[key])
    for pk, version in Change.objects.filter(revision__state="draft").values_list("change_set", "change_set__version"):
        address = f"/admin/knowledge/changeset/{pk}/trial/"
        form = {"version": version, "day": ahead(), "question": "What is the rule on leave?"}
        with patch("agent.evaluation.saved.current_app"):
            yield from (visit.post(address, form | {button: ""}) for button in ("ask", "run"))
        with visit.world.listening(visit.person, editing=True):
            for result in TrialResult.objects.filter(after=None):
                run(result.pk)
        where, text = visit.get(address)
        yield where, text.lower()


def builtin(visit):
    for words in (visit.question, "rule on leave and travel", "Article 1"):
        walk = asking.ask(visit.user, words, origin=Origin.COMMAND, use_model=False)
        yield f"built-in {words}", json.dumps(walk_record(visit.user, walk))


def library(visit):
    yield from map(visit.get, ["/", "/regulations/", f"/regulations/?q={visit.question}", "/regulations/?q=bonus rule"])
    yield from visit.probe(_folders(), "/regulations/{}/")
    pages = "/documents/{}", "/documents/{}?revision=1", "/documents/{}?revision=2", "/changes/{}"
    yield from visit.probe(visit.keys, *pages, "/changes/{}?revision=1", "/changes/{}?revision=2")
    for key, section in Section.objects.filter(position=0).values_list("revision__document__key", "key").distinct():
        if "#" in section:
            yield from visit.probe([(key, key)], "/excerpts/{0}?section={0}%23" + section.partition("#")[2])


def sources(visit):
    files = Revision.objects.exclude(source=None).values_list("pk", "source__name")
    yield from visit.probe(list(files), "/sources/{}/")


def api(visit):
    yield from map(visit.get, ["/api/folders", "/api/documents", f"/api/documents?as_of={visit.past}"])
    yield from visit.probe(_folders(), "/api/documents?folder={}")
    yield from visit.probe(
        visit.keys, *(f"/api/documents/{{}}{q}" for q in ("", f"?as_of={visit.past}", f"?as_of={ahead()}"))
    )
    yield from visit.probe(visit.keys, "/api/sections/{}", "/api/sections/{}%231")
    yield visit.send("/api/ask/stream", {"question": visit.question, "conversation": CONVERSATION})


def mcp(visit):
    keys = [id for id in visit.ids if not id.startswith("s")]
    calls = [
        ("ask", {"question": visit.question}),
        ("search", {"queries": WORDS[:3]}),
        ("list_children", {"node_ids": []}),
    ]
    for start in range(0, len(keys), 12):
        calls += [("list_children", {"node_ids": keys[start:][:12]}), ("read_document", {"ids": keys[start:][:12]})]
    for name, arguments in calls:
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        _, text = visit.send("/mcp", body)
        assert '"isError":false' in text, text
        yield f"/mcp {name}", text


def skills(visit):
    yield "skills", _unzipped(output.archive(Reader.of(visit.user)))


def history(visit):
    """Everyone's walks, where an employee comes back to their own."""
    yield from map(visit.get, ["/conversations/", f"/conversations/{CONVERSATION}/", "/api/walks"])
    walks = Walk.objects.filter(origin=Origin.PORTAL).values_list("pk", "username")
    marked = [(pk, "" if name == visit.person else "zqwhos") for pk, name in walks]
    pages = ["/walks/{}/", "/walks/{}/events/", *(["/api/walks/{}"] if visit.person != "reviewer" else [])]
    yield from visit.probe(marked, *pages, missing=NOWHERE)


def review(visit):
    pages = "/review/", "/review/statistics/", "/review/revisions/", "/api/walks?everyone=true"
    pages += ("/review/?origin=trial",)
    yield from map(visit.get, pages)
    for pk in Walk.objects.filter(origin__in=(Origin.PORTAL, Origin.TRIAL)).values_list("pk", flat=True):
        yield from map(visit.get, [f"/review/walks/{pk}/", f"/api/walks/{pk}"])
    yield from (visit.post("/review/export/", {"format": kind}) for kind in ("csv", "jsonl"))
    yield visit.post("/review/export/?origin=trial", {"format": "jsonl"})


def review_filters(visit):
    """Whether a filter finds anything tells what the answers hold."""
    secrets = sorted(set(visit.markers) - visit.world.facts.known(visit.person, withdrawn=True))
    for name, kind in (("text", "zqf"), ("cited", "zqk")):  # Not titles, which readable text may refer to.
        yield from visit.probe([(word, word) for word in secrets if word.startswith(kind)], f"/review/?{name}={{}}")


def admin(visit):
    lists = "folder/", "folder/add/", "document/", "document/add/", "document/references/", "upload/", "upload/add/"
    lists += "reviewitem/", "document/references/?list=outdated", "changeset/announcements/"
    lists += "document/?q=Rules", "document/?state=withdrawn", "document/?state=scheduled", "node/", "node/queue/"
    lists += "changeset/", "changeset/?state=draft"
    yield from map(visit.get, ["/admin/", *(f"/admin/knowledge/{page}" for page in lists)])
    for name, field in (("document", "folder"), ("revision", "document"), ("node", "document"), ("folder", "parent")):
        yield visit.get(f"/admin/autocomplete/?app_label=knowledge&model_name={name}&field_name={field}")
    yield visit.post("/admin/knowledge/node/skills/", {"username": "insider"})
    pages = "folder/{}/", "folder/{}/change/", "folder/{}/people/", "folder/{}/delete/", "document/?folder={}"
    yield from visit.probe(_folders(), *(f"/admin/knowledge/{page}" for page in (*pages, "node/queue/{}/")))
    pages = "{}/", "{}/change/", "{}/history/", "{}/revisions/2/compare/", "{}/delete/"
    documents = list(Document.objects.values_list("pk", "key"))
    yield from visit.probe(documents, *(f"/admin/knowledge/document/{page}" for page in pages))
    yield from visit.probe(list(_listings().items()), "/admin/knowledge/node/{}/", missing=f"n{MISSING_KEY}")
    changes = Change.objects.values_list("change_set", "document__key", "revision__title", "revision__state")
    sets = [(pk, title if state == "draft" else key) for pk, key, title, state in changes]
    yield from visit.probe(sets, "/admin/knowledge/changeset/{}/", "/admin/knowledge/changeset/{}/trial/")


def forgery(visit):
    """A manager posts forms that no page offers. Nothing outside their folders may change, their own rights least."""
    facts, person = visit.world.facts, visit.person
    own = [folder(name) for name in facts.folders if facts.level(person, name) == MANAGE]
    [home] = [place for place in own if facts.folders[place.name].grants.get("Managers")]
    foreign = Folder.objects.exclude(pk__any=[place.pk for place in own])
    documents = Document.objects.filter(folder__in=foreign)
    grant = {"group": group("Managers").pk, "level": MANAGE, "new_group": "Board"}

    def state():
        rights = [folder_ids(visit.user, level) for level in Level]
        return rights, list(foreign.order_by("pk").values()), list(documents.order_by("pk").values())

    with scratch():
        before = state()
        forms = [(f"auth/user/{visit.user.pk}/change/", {"username": person, "is_active": 1, "is_superuser": 1})]
        for place in foreign:
            forms += [(f"knowledge/folder/{place.pk}/change/", {"name": "Mine", "parent": home.pk, **grant})]
            forms += [("knowledge/folder/add/", {"name": "Mine", "parent": place.pk, **grant})]
            forms += [(f"knowledge/folder/{home.pk}/change/", {"name": home.name, "parent": place.pk})]
        for document in documents.all():
            act = {"_selected_action": document.pk, "folder": home.pk, "confirmed": 1}
            forms += [("knowledge/document/", {"action": action, **act}) for action in ("move", "withdraw")]
        yield from (visit.post(f"/admin/{address}", form) for address, form in forms)
        if state() != before:
            raise Leak("The manager changed something outside their folders.")


def inspect(world, person, surface):
    """Raise Leak at the first word that the person may not know. Gives all the text that they got."""
    facts, found = world.facts, []
    # Reviewers must see what people were told, even if it has since been withdrawn.
    known = facts.known(
        person,
        withdrawn=surface in (review, review_filters),
        editing=surface in (admin, coming, forgery, sources, trials),
    )
    if (
        surface is history
    ):  # An old answer is hidden if a document that it read is withdrawn, not one that it saw listed.
        known |= {word for word in facts.known(person, withdrawn=True) if not word.startswith("zqk")}
    for where, text in surface(Visit(world, person)):
        check(f"{where}, to the {person},", text, known)
        found.append(text)
    return "\n".join(found)


async def _drained(response):
    return b"".join([part async for part in response])


def _folders():
    return list(Folder.objects.values_list("pk", "name"))


def _listings():
    return {f"n{pk}": name for pk, name in Node.objects.filter(section=None).values_list("pk", "folder__name")}


def _unzipped(data):
    with ZipFile(BytesIO(data)) as archive:
        return "\n".join(f"{name}\n{archive.read(name).decode()}" for name in archive.namelist())
