"""Plays a history on the real product, inside a transaction that is rolled back."""

import re
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import connection, connections, transaction
from django.test import Client, override_settings
from django.urls import reverse
from django.utils import timezone

from agent.history import remarks
from agent.models import Origin
from agent.state import Trial
from agent.walk import asking
from knowledge.actions.folders import save_folder, set_grant
from knowledge.changes import approval, planning, publishing
from knowledge.changes.dating import Wording
from knowledge.changes.importing import Import
from knowledge.changes.publishing import publish
from knowledge.models import ChangeSet, ContentVersion, Document, Folder, Revision, Source
from knowledge.models.announcements import Announcement
from knowledge.models.tree import GROUPS, Kind, Node
from knowledge.parsing.drafts import File
from knowledge.tree.compiling import compile_now
from tests import company
from tests.guarantees.facts import MARKER, PEOPLE, Facts, title_of
from tests.guarantees.stand_in import Gossip, shown
from tests.knowledge.parsing.formats.samples import lines, pdf
from tests.messages_api import MessagesAPI

FIRST_KEY, MISSING_KEY = 700001, 799999  # Keys of one length cost the same share of a budget in any world.
CONVERSATION = uuid4()
EARLIER = re.compile(r"<earlier[^>]*>Q: .*?</earlier>", re.DOTALL)
WHAT_CHANGES = "What is changing?"


class Leak(AssertionError):
    pass


class Killed(BaseException):
    pass


@contextmanager
def scratch():
    with transaction.atomic():
        ContentVersion.objects.update(epoch=uuid4())  # What this process has cached is of another world.
        yield
        transaction.set_rollback(True)


@contextmanager
def new_world():
    """Every thread uses the test's connection, so that the model can cut in and a stream can see the walk."""
    shared, gossip = connections["default"], Gossip()
    shared.inc_thread_sharing()
    try:
        with (
            MessagesAPI(gossip) as api,
            override_settings(
                ANTHROPIC_API_KEY="test-key",
                ANTHROPIC_BASE_URL=api.url,
                MODEL_RETRIES=0,
                QUESTIONS_PER_MINUTE=10**6,
                DAILY_SPEND=10**6,
                WALK_TOKENS=10**7,
                WALK_TURNS=20,
            ),
            patch.object(connections, "_connections", SimpleNamespace(default=shared)),
            patch.object(asking, "Thread", lambda target, daemon: SimpleNamespace(start=target)),
            patch("tests.messages_api.DELTA_CHARACTERS", 1000),
            scratch(),
        ):
            with connection.cursor() as cursor:
                for table in (
                    "folder",
                    "document",
                    "revision",
                    "section",
                    "node",
                    "changeset",
                    "change",
                    "mention",
                    "reviewitem",
                ):
                    cursor.execute(f"ALTER TABLE knowledge_{table} ALTER id RESTART WITH {FIRST_KEY}")
                for table in ("user", "group"):
                    cursor.execute(f"ALTER TABLE auth_{table} ALTER id RESTART WITH {FIRST_KEY}")
            yield World(api, gossip)
        assert not api.refused
    finally:
        shared.dec_thread_sharing()


class World:
    def __init__(self, api, gossip):
        self.api, self.gossip, self.facts = api, gossip, Facts()
        self.people = {
            name: company.person(name, *groups, reviewer=name == "reviewer", is_staff=name == "manager")
            for name, groups in PEOPLE.items()
        }
        self.people["root"] = company.person("root", is_staff=True, is_superuser=True)
        self.browsers = {name: Client() for name in self.people}
        for name, browser in self.browsers.items():
            browser.force_login(self.people[name])
        self.requests = {name: [] for name in self.people}  # All that each person's model has been shown.
        self.interruptions = []
        gossip.on_request = lambda request: self._cut_in()

    def play(self, steps):
        for step in steps:
            self.do(step)
        return self

    def do(self, step):
        root = self.people["root"]
        self.facts.note(step)
        match step:
            case "folder", name, parent, restricted:
                form = {"name": name, "contact": name, "parent": folder(parent).pk if parent else "", "max_children": 3}
                self._post(reverse("admin:knowledge_folder_add"), form | ({"restricted": "on"} if restricted else {}))
            case "import", name, parent, group, key, word:
                text = f"---\nid: {key}\n---\n# {title_of(key)} Rules\n\nThe {word} leave, travel and bonus rule."
                [report] = Import(None, (*_names(parent), name), group).run([File(f"{word}.md", (), text.encode())])
                assert report["status"] == "imported", report
            case "grant", name, group, level:
                set_grant(root, folder(name), company.group(group), level)
            case "restrict", name, restricted:
                _save(folder(name), restricted=restricted)
            case "reparent", name, parent:
                _save(folder(name), parent=parent and folder(parent))
            case "join", person, group:
                self.people[person].groups.add(company.group(group))
            case "leave", person, group:
                self.people[person].groups.remove(company.group(group))
            case "deactivate", person:
                self.facts.groups[person].clear()
                User.objects.filter(username=person).update(is_active=False)
            case "write", *details:
                self._write(*details)
            case "move", key, place:
                publishing.move(root, [Document.objects.get(key=key)], folder(place))
            case "withdraw", key, withdrawn:
                publishing.set_withdrawn(root, [Document.objects.get(key=key)], withdrawn)
            case "pin", name:
                self._pin(name)
            case ("compile",):
                compile_now()
            case "half compile", batches:
                with suppress(Killed):
                    compile_now(_killed_after(batches))
            case "during", slow, change:
                self.interruptions.append(change)
                self.do(slow)
                self._cut_in()
            case "ask", person, words:
                self._ask(person, f"What of {words}?")
            case "ask what changes", person:
                self._ask(person, WHAT_CHANGES)
            case "ask ahead", person:
                self._ask(person, "What is the rule?", as_of=ahead())
            case "announce", key, word:
                Announcement.objects.create().revisions.add(Revision.objects.get(title=f"{word} Rules"))
            case "retract", key:
                Announcement.objects.filter(revisions__document__key=key).update(retracted=True)
            case "cancel", key:
                publishing.cancel(root, Revision.objects.in_force(ahead()).get(document__key=key))
            case "draft", key, place, word:
                document = Document.objects.filter(key=key).first() or Document(key=key, folder=folder(place))
                text = f"## Article 1 {word}\n\n1. The {word} rule on leave."
                planning.add_wordings(root, planning.start(root), [Wording(document, f"{word} Rules", text, ahead())])
            case "try", _, word:
                asking.ask(root, f"The {word} rule?", origin=Origin.TRIAL, as_of=ahead(), trial=Trial(_drafting(word)))
            case "discard", _, word:
                approval.discard(root, _drafting(word))
            case _:
                raise ValueError(step)

    @contextmanager
    def listening(self, person, editing=False):
        """Check each request that is made for a person, by their rights at that very moment."""
        heard, before = [], self.gossip.on_request

        def listen(request):
            text, facts = shown(request), self.facts
            # A follow-up carries what an editor was rightly told of a wording that has not taken effect.
            heard.append((text, facts.known(person, editing=True), facts.known(person, editing=editing)))
            before(request)

        self.api.cache.clear()
        with patch.object(self.gossip, "on_request", listen):
            yield
        for text, carried, known in heard:
            check(f"{person}'s model", text, carried)
            check(f"{person}'s model", EARLIER.sub("", text), known)
            self.requests[person].append(text)

    def _cut_in(self):
        while self.interruptions:
            self.do(self.interruptions.pop())

    def _ask(self, person, question, as_of=None):
        """Each question follows up on the one before, and people quote the answer in their remarks."""
        user = self.people[person]
        with self.listening(person, editing=bool(as_of)):
            walk = asking.ask(user, question, origin=Origin.PORTAL, conversation=CONVERSATION, as_of=as_of)
        assert walk.ending in ("complete", "access_changed"), walk.ending
        remarks.give_feedback(user, walk, False, walk.answer[:500])
        remarks.add_note(self.people["root"], walk, f"It said: {walk.answer[:500]}")

    def _write(self, key, place, word, days, articles, words, referred, suffix):
        text = "\n\n".join(
            f"## Article {n} {word} {words.split()[n % 4]}\n\n1. The {word} rule on {' '.join(words.split()[: n + 1])}."
            for n in range(1, articles + 1)
        )
        text += f"\n2. It applies. It is final. It overrides Article 1 of the {referred.upper()} Rules."
        # A list of rows may hold documents of any folder.
        data = {"pdf": pdf(lines(word)), "jsonl": " ".join(self.facts.markers()).encode()}.get(suffix, text.encode())
        source = Source(name=f"{word}.{suffix}", data=data) if suffix else None
        document = Document.objects.filter(key=key).first() or Document(key=key, folder=folder(place))
        title, effective = f"{word if days > 0 else title_of(key)} Rules", timezone.localdate() + timedelta(days)
        assert publish(self.people["root"], [Wording(document, title, text, effective, source)]).revisions.exists()

    def _pin(self, name):
        """Pin a document's guide, or a folder's and its topics', in the words that the admin's form offers."""
        nodes = Node.objects.filter(kind=Kind.DOCUMENT, document__key=name)
        nodes |= Node.objects.filter(kind__in=(Kind.FOLDER, *GROUPS), folder__name=name, document=None)
        for node in nodes.exclude(pin="withheld"):  # To pin those again is to vouch for them.
            id = f"s{node.section_id}" if node.section_id else f"n{node.pk}"
            address = reverse("admin:knowledge_node_detail", args=[id])
            page = self.browsers["root"].get(address).context_data
            text, guide = f"Pinned: {page['form']['text'].value() or ''}"[:1000], page["guide"]
            self._post(address, {"text": text, "version": guide.version, "seen": guide.text})

    def _post(self, address, form):
        response = self.browsers["root"].post(address, form)
        assert response.status_code == 302, response.context_data["form"].errors
        self.browsers["root"].cookies.pop("messages", None)


def check(where, text, known):
    for found in MARKER.finditer(text):
        if found[0] not in known:
            raise Leak(f"{where} gives away {found[0]}: …{text[max(found.start() - 200, 0) : found.end() + 100]}…")


def ahead():
    """A day on which all that is scheduled is in force."""
    return timezone.localdate() + timedelta(40)


def _drafting(word):
    return ChangeSet.objects.get(revisions__title=f"{word} Rules")


def folder(name):
    return Folder.objects.get(name=name)


def _names(name):
    return (*_names(getattr(folder(name).parent, "name", None)), name) if name else ()


def _save(place, **fields):
    for name, value in fields.items():
        setattr(place, name, value)
    save_folder(None, place)


def _killed_after(batches):
    done = count(1)

    def progress():
        if next(done) == batches:
            raise Killed

    return progress
