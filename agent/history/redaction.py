"""What is left of a walk's records when a document, or some of its revisions, is erased."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _

from agent.history.steps import Line
from agent.models import Record, Walk
from knowledge.changes.erasing import ERASED, Scope
from knowledge.models import Document, Section
from knowledge.models.tree import Kind, Node

HANDLE = re.compile(r"\b[sn]\d+\b", re.ASCII)
GUIDE = re.compile(r"(^Under .*?: | — ).*", re.DOTALL)  # What follows a label in a listing.
WORD = re.compile(r"[a-z0-9]+|(?=([^\W\da-z_]{2}))")  # Japanese is compared two characters at a time.

Data = dict[str, Any]


def documents_of(scope: Scope) -> set[int]:
    """The keys that walks know it by. A draft that was tried, discarded and uploaded again had another."""
    key = [scope.document.key]
    named = Q(steps__data__summary__read__contains=key) | Q(steps__data__summary__listed__contains=key)
    trials = Walk.objects.filter(named, trial_folders__contains=[scope.document.folder_id])
    shown = set[int]().union(*trials.values_list("documents", flat=True))
    discarded = shown.difference(Document.with_drafts.filter(pk__any=shown).values_list("pk", flat=True))
    return discarded | {each.document_id for each in scope.revisions}


class Redactor:
    """Make it before the document is deleted, and give it a conversation's walks in order."""

    def __init__(self, scope: Scope) -> None:
        self.key, self.documents = scope.document.key, documents_of(scope)
        self.kept_numbers = {each.number for each in scope.kept} - {0}
        self.titles = {each.title for each in scope.revisions} & scope.names
        self.since, self.folders, self.names = scope.since, scope.folders, scope.names
        self.folder_nodes = {node.handle for node in Node.objects.filter(kind=Kind.FOLDER, folder__any=self.folders)}
        kept = list(Section.objects.filter(revision__in=scope.kept).only("label", "trail"))
        self.kept_sections = {section.handle for section in kept}
        self.kept_labels = {each.title for each in scope.kept}.union(*([each.label, *each.trail] for each in kept))
        self.conversations: set[UUID] = set()  # Those with an erased answer, which later turns were given.

    def redact(self, walk: Walk, records: list[Record]) -> dict[Record, Data]:
        """The new data of the records that must change."""
        new, removed, given_text = {}, [], False
        for record in records:
            new[record] = data = dict(record.data)
            if "lines" in data and (record.at >= self.since or walk.trial):  # It may have tried an earlier draft.
                lines, own = self._erase_inputs(walk, record, data)
                removed += lines
                given_text |= own
        by_model = any(record.kind == "call" for record in records)
        # A navigator that saw only names and guides is taken to have used them if it wrote one of their words.
        tainted = (by_model and given_text) or bool(removed and _echoes(walk, list(new.values()), removed))
        cites = any(self._cites(walk, each) for data in new.values() for each in data.get("citations", ()))
        for record, data in new.items():
            if "input" in data and (tainted or self._names(data["input"])):
                del data["input"]
            if tainted or cites:
                self._erase_outputs(walk, record.kind, data, tainted)
        if tainted or cites:
            self.conversations.add(walk.conversation)
        return {record: data | {"erased": True} for record, data in new.items() if data != record.data}

    def _erase_inputs(self, walk: Walk, record: Record, data: Data) -> tuple[list[str], bool]:
        """Returns the lines that went, and whether they gave more of the document than its names."""
        lines, listing = [Line(*line) for line in data["lines"]], record.kind == "tool"
        own = [line.text for line in lines if line.document in self.documents and not line.guide]
        read = [each for each in data.get("revisions", ()) if not (own and self._is_erased(*each))]
        # Text is known to be of a revision that stays by its sections' handles.
        handles = {found[0] for text in own if (found := HANDLE.search(text))}
        innocent = bool(handles) and handles <= self.kept_sections and read == data.get("revisions", [])
        innocent &= not any(title in text for title in self.titles for text in own)
        left = [line._replace(text=self._line(walk, line, listing, innocent)) for line in lines]
        gone = [line for line, now in zip(lines, left, strict=True) if line != now]
        if gone:
            runs = ([line] if line.text == ERASED else run for line, run in groupby(left))  # No count is given away.
            data["lines"] = [list(line) for run in runs for line in run]
        if "revisions" in data:
            data["revisions"] = read
        if "places" in data:
            data["places"] = [*self._places(data["places"], innocent)]
        if "summary" in data:
            lists = {name: [k for k in data["summary"][name] if k not in self.names] for name in ("read", "listed")}
            data["summary"] = data["summary"] | lists
        told = any(line.derived or (line.document in self.documents and (listing or not line.guide)) for line in gone)
        return [line.text for line in gone], told

    def _line(self, walk: Walk, line: Line, listing: bool, innocent: bool) -> str:
        text = line.text
        if line.derived and walk.conversation in self.conversations:
            return text.partition("\nA: ")[0] + f"\nA: {ERASED}</earlier>"
        if line.document in self.documents:
            safe = not listing and text.strip().partition(" ")[2] in self.kept_labels if line.guide else innocent
            return text if safe else ERASED
        if not line.guide or line.folder not in self.folders:
            return text
        if not line.document and (handle := HANDLE.search(text)) and handle[0] not in self.folder_nodes:
            return ERASED  # A topic is named after what it holds.
        # Folders' guides, and the cards of its siblings, were written with it in view.
        return GUIDE.sub(rf"\1{ERASED}", text) if listing else text

    def _places(self, places: list[Data], innocent: bool) -> Iterator[Data]:
        def label(handle: str, text: str, folder: int, document: int | None) -> str:
            if document in self.documents:
                return text if text in self.kept_labels else ERASED
            return ERASED if not document and folder in self.folders and handle not in self.folder_nodes else text

        for place in places:
            if place["trail"][-1][3] not in self.documents or (innocent and place["section"]):
                yield place | {"trail": [[node[0], label(*node), *node[2:]] for node in place["trail"]]}

    def _erase_outputs(self, walk: Walk, kind: str, data: Data, tainted: bool) -> None:
        if "citations" in data:
            data["citations"] = [each for each in data["citations"] if not self._cites(walk, each)]
        if kind == "ended":
            data["cited"] = sorted({each[key] for each in data["citations"] for key in ("document", "section")})
            data["answer"] = data["answer"] and _notice(walk.question)
        for name in ("text", "cause"):
            if data.get(name) and (tainted or kind == "text"):
                data[name] = ERASED

    def _cites(self, walk: Walk, citation: Data) -> bool:
        return self._is_erased(citation["document"], citation["revision"]) and bool(self.documents & {*walk.documents})

    def _is_erased(self, key: str, number: int) -> bool:
        return number not in self.kept_numbers if key == self.key else key in self.names and not number

    def _names(self, value: object) -> bool:
        return not self.names.isdisjoint(_strings(value))


def _echoes(walk: Walk, records: list[Data], removed: list[str]) -> bool:
    """Whether the navigator wrote a word that it can only have had from the lines that went."""
    written = [text for data in records for text in _strings([data.get("text"), data.get("input")])]
    if not (shared := _words(written) & _words(removed)):
        return False
    left = _plain([walk.question, *(line[0] for data in records for line in data.get("lines", ()))])
    return any(word not in left for word in shared)


def _words(texts: list[str]) -> set[str]:
    return {found[1] or found[0] for found in WORD.finditer(_plain(texts))}


def _plain(texts: list[str]) -> str:
    return unicodedata.normalize("NFKC", "\n".join(texts)).casefold()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _notice(question: str) -> str:
    """It is stored in place of the answer, so that every way of reading the walk gives it."""
    with translation.override("ja" if re.search("[ぁ-ヿ一-鿿]", question) else settings.LANGUAGE_CODE):
        return _("This answer was erased, because it drew on a document that held personal data. Please ask again.")
