"""Erasing a mistaken upload: from the library, from the walks that were shown it, and from the rest of the log."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import timedelta
from itertools import islice
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agent.audit.rewriting import Rewriter
from agent.audit.verification import agrees
from agent.history.redaction import Data, Redactor, documents_of
from agent.models import Ending, Record, Review, SavedQuestion, Status, Walk
from agent.state import abort
from knowledge.changes import erasing
from knowledge.changes.erasing import ERASED, Scope
from knowledge.database import fetch
from knowledge.errors import Conflict, Refused
from knowledge.models.documents import State
from knowledge.transactions import write_transaction
from knowledge.tree.nodes.erasing import pins_about

BATCH = 200
LONGEST_REASON = 500
# These name accounts and folders, which may by chance be called what the document was.
OTHER_KINDS = r"^(log|user|group|membership|permission|folder|grant|skills)\."
OTHER_FIELDS = ("author", "person", "format")


@dataclass
class Extent:
    """How much an erasure takes. Before it is done, `walks` counts all that will be searched."""

    revisions: int
    drafts: int
    files: int
    uploads: int
    pins: int
    walks: int

    @classmethod
    def of(cls, scope: Scope) -> "Extent":
        drafts = sum(each.state == State.DRAFT for each in scope.revisions)
        pinned, kept = pins_about(scope.document, scope.folders)
        pins = len({*pinned.values_list("pk", flat=True), *kept.values_list("pk", flat=True)})
        walks = _exposed(scope).count()
        return cls(len(scope.revisions) - drafts, drafts, len(scope.sources), len(scope.uploads), pins, walks)

    def lines(self) -> list[tuple[str, int]]:
        return [
            (_("Revisions, with their sections, index entries and guides"), self.revisions),
            (_("Drafts"), self.drafts),
            (_("Original files"), self.files),
            (_("Uploads, with their reports"), self.uploads),
            (_("Pinned guides"), self.pins),
            (_("Walks that may hold a copy"), self.walks),
        ]


def check_holds(scope: Scope) -> None:
    """Refuse if erasing would change a walk that is under a legal hold."""
    exposed = _exposed(scope)
    held = set(exposed.filter(review__held=True).values_list("pk", flat=True))
    around = exposed.filter(conversation__in=Walk.objects.filter(pk__in=held).values("conversation"))
    found = [walk.pk for batch in _redacted(Redactor(scope), _keys(around)) for walk in batch if walk.pk in held]
    found += Walk.objects.filter(review__held=True, status=Status.RUNNING).values_list("pk", flat=True)
    if found:
        raise Refused(
            _("Nothing can be erased while these walks, which hold a copy, are under a legal hold: %s.")
            % (", ".join(map(str, found[:10])) + (" …" if found[10:] else ""))
        )


def erase(user: User, pk: int, reason: str, numbers: Collection[int] = (), basis: int | None = None) -> Extent:
    """A document's revisions with these numbers or, with none, all of it. `basis` is the edition that was shown."""
    with write_transaction(user) as write:  # Legal holds are set under the same lock.
        scope = Scope.of(user, pk, numbers)
        if basis not in (None, scope.document.edition):
            raise Conflict(_("This document has changed since you opened this page. Look at it again."))
        if not 0 < len(reason := reason.replace("\0", "").strip()) <= LONGEST_REASON:
            raise Refused(_("Give a reason, in up to %d characters.") % LONGEST_REASON)
        check_holds(scope)
        extent, redactor, rewriter, exposed = Extent.of(scope), Redactor(scope), Rewriter(write), _exposed(scope)
        erasing.erase(write, scope)
        ended = _keys(exposed.exclude(status=Status.RUNNING))
        answers = _erase_walks(redactor, rewriter, ended)
        # Questions have gone on until now. Those still running may have read what they have not yet stored.
        fetch("LOCK TABLE agent_walk IN SHARE ROW EXCLUSIVE MODE")
        abort(Walk.objects.all(), Ending.ACCESS_CHANGED)
        done = set(ended)
        answers |= _erase_walks(redactor, rewriter, [key for key in _keys(exposed) if key not in done])
        _erase_remarks(scope, rewriter, {key for key, erased in answers.items() if erased})
        _erase_from_tests(scope)
        extent.walks = len(answers)
        write.log(
            "log.erased",
            reason=scope.without_names(reason),
            folder=scope.document.folder_id,
            document=pk,
            numbers=sorted(set(numbers)),
            records=rewriter.count,
            **asdict(extent),
        )
    return extent


def _exposed(scope: Scope) -> QuerySet[Walk]:
    """The walks that were shown the document, or something of a folder whose guides drew on it."""
    shown = Q(documents__overlap=list(documents_of(scope)))
    # A walk that had already started can have come upon it, and a trial upon an earlier draft of it.
    recent = Walk.objects.filter(Q(started__gt=scope.since - timedelta(days=1)) | Q(shown, trial__isnull=False))
    return recent.filter(shown | Q(folders__overlap=list(scope.folders)))


def _keys(walks: QuerySet[Walk]) -> list[UUID]:
    return list(walks.order_by("started").values_list("pk", flat=True))


def _redacted(redactor: Redactor, keys: list[UUID]) -> Iterator[dict[Walk, dict[Record, Data]]]:
    """In batches, the walks that must change, with the new data of their records."""
    for first in range(0, len(keys), BATCH):
        batch, records = keys[first : first + BATCH], defaultdict(list)
        for record in Record.objects.filter(walk__in=batch):
            records[record.walk_id].append(record)
        walks = Walk.objects.filter(pk__in=batch).order_by("started")
        yield {walk: changed for walk in walks if (changed := redactor.redact(walk, records[walk.pk]))}


def _erase_walks(redactor: Redactor, rewriter: Rewriter, keys: list[UUID]) -> dict[UUID, bool]:
    """For each walk that was changed, whether its answer was."""
    answers: dict[UUID, bool] = {}
    for batch in _redacted(redactor, keys):
        endings = {walk: record for walk, changed in batch.items() for record in changed if record.kind == "ended"}
        doubted = [record for walk, record in endings.items() if not agrees(walk, record)]
        rewriter.rewrite({record: data for changed in batch.values() for record, data in changed.items()}, doubted)
        for walk, record in endings.items():
            walk.answer, walk.citations, walk.cited = (record.data[name] for name in ("answer", "citations", "cited"))
        rewriter.rewrite_answers(list(endings))
        answers |= {walk.pk: walk in endings for walk in batch}
    return answers


def _erase_remarks(scope: Scope, rewriter: Rewriter, walks: set[UUID]) -> None:
    """Erase its names from the rest of the log, and the comments and notes on erased answers, which may quote them."""
    for review in Review.objects.exclude(comment="", notes=[]).iterator():
        if review.pk in walks:
            notes = [note | {"text": ERASED} for note in review.notes]
            Review.objects.filter(pk=review.pk).update(comment=review.comment and ERASED, notes=notes)

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: each if name in OTHER_FIELDS else without(each) for name, each in value.items()}
        if isinstance(value, list):
            return [without(each) for each in value]
        return ERASED if isinstance(value, str) and value in scope.names else value

    keys = set(map(str, walks))
    records = Record.objects.filter(walk=None).exclude(kind__regex=OTHER_KINDS).exclude(kind="walk.viewed").iterator()
    while batch := list(islice(records, 10 * BATCH)):
        changed = {}
        for record in batch:
            data = without(record.data)
            if data.get("walk") in keys:
                data |= {name: ERASED for name in ("text", "comment") if data.get(name)}
            if data.get("change_set") in scope.change_sets and data.get("reference"):
                data["reference"] = scope.without_names(data["reference"])
            if data != record.data:
                changed[record] = data | {"erased": True}
        rewriter.rewrite(changed)


def _erase_from_tests(scope: Scope) -> None:
    """A test that expected nothing else goes: with no IDs left, it would expect to be declined."""
    for question in SavedQuestion.objects.filter(gold__overlap=list(scope.names)):
        question.gold = [key for key in question.gold if key not in scope.names]
        if question.gold:
            question.save()
        else:
            question.delete()
