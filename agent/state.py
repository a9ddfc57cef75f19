"""A walk in progress: what it has read, and how it can end."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agent.audit import chain
from agent.citations.passages import Passage, citation
from agent.history.steps import Line
from agent.history.visibility import unreadable
from agent.models import ALSO_ENDED, ENDED, Ending, Record, Status, Walk
from knowledge.access import Reader, changes_to_try, hidden_wordings
from knowledge.changes import checks
from knowledge.database import release_connection
from knowledge.errors import NotFound, Refused
from knowledge.models import Change, ChangeSet, ContentMove

OVERDUE = 1.5  # Times the time limit, before a walk that is still running counts as crashed.


class Halt(Exception):
    """Stops a navigator. The cause is for admins."""

    def __init__(self, ending: Ending, cause: str = "") -> None:
        super().__init__(cause)
        self.ending, self.cause = ending, cause


@dataclass(frozen=True)
class Trial:
    """A walk that tries one version of a change set."""

    change_set: ChangeSet
    applied: bool = True  # If not, it gives the answer to compare with.
    asker: User | None = None  # A saved question's. The walk reads only what both they and its user may.

    def changes(self, user: User) -> list[Change]:
        if not (changes := checks.load(changes_to_try(user, self.change_set))):
            raise NotFound
        return changes

    def reader(self, user: User, day: date | None) -> Reader:
        changes = self.changes(user)
        return Reader.of(user, day, changes if self.applied else (), self.asker)

    def mark(self, walk: Walk) -> None:
        tried, own = self.change_set, self.change_set.user_id == walk.user_id
        walk.trial = {"change_set": tried.pk, "version": tried.version, "applied": self.applied, "author": own}
        walk.trial_folders = sorted({change.document.folder_id for change in self.changes(walk.user)})


@dataclass
class WalkState:
    walk: Walk
    reader: Reader
    trial: Trial | None = None
    evidence: dict[str, Passage] = field(default_factory=dict)  # By marker.
    shown: str = ""  # The answer so far, as the asker has been shown it.
    unsaved: list[Record] = field(default_factory=list)

    def log(self, kind: str, **data: Any) -> None:
        self.unsaved.append(Record(kind=kind, actor=self.walk.username, walk=self.walk, data=data))

    def record_input(self, kind: str, lines: list[Line], passages: list[Passage], **data: Any) -> None:
        """Log text exactly as the navigator gets it. From now on it may be cited."""
        for passage in passages:
            known = self.evidence.get(passage.marker)
            if known and known.text not in passage.text:  # A very long paragraph comes in pieces.
                passage = known if passage.text in known.text else passage._replace(text=known.text + passage.text)
            self.evidence[passage.marker] = passage
        revisions = {passage.section.revision for passage in passages}
        self.depend_on(
            folders={line.folder for line in lines if line.folder},
            documents={line.document for line in lines if line.document},
            documents_read={revision.document_id for revision in revisions},
        )
        if foreseen := self.reader.outlook.documents.intersection(line.document for line in lines):
            wordings = self.reader.revisions().applied().filter(document__any=foreseen)
            self.depend_on(coming=[each.pk for each in wordings.only("state", "effective") if each.scheduled])
        read = sorted((revision.document.key, revision.number) for revision in revisions)
        self.log(kind, lines=lines, revisions=read, **data)

    def depend_on(self, **sources: set[int] | list[int]) -> None:
        for column, keys in sources.items():
            setattr(self.walk, column, sorted({*getattr(self.walk, column), *keys}))

    def depend_on_moves(self, folders: list[int], **since: object) -> None:
        """The guides of these folders were written from content that may have left them since."""
        for move in ContentMove.objects.filter(ancestor_folders__overlap=folders, **since):
            self.depend_on(folders=move.folders, documents=move.documents)

    def show(self, answer: str, cited: list[Passage]) -> None:
        """Log the answer as it now stands. The asker is shown only what is logged."""
        if not answer.startswith(self.shown):
            self.restart("revised")
        if answer != self.shown:
            self.log("text", text=answer.removeprefix(self.shown), citations=[citation(passage) for passage in cited])
            self.shown = answer

    def restart(self, reason: str, **data: Any) -> None:
        """Take back whatever has been shown."""
        self.log("restart", reason=reason, **data)
        self.shown = ""

    def check_access(self) -> None:
        """Look up the asker's access afresh, and halt if the walk holds anything that they have lost."""
        before, walk, gone = self.reader, self.walk, False
        try:
            self.reader = (self.trial.reader if self.trial else Reader.of)(walk.user, walk.as_of)
        except Refused:
            raise Halt(Ending.ACCESS_CHANGED) from None
        if walk.coming and hidden_wordings(walk.user).filter(pk__any=walk.coming).exists():
            raise Halt(Ending.ACCESS_CHANGED)
        if self.reader.version != before.version:
            self.depend_on_moves(walk.folders, version__gt=before.version)
            gone = unreadable(walk.documents, self.reader.folder_ids).filter(version__gt=before.version).exists()
        if gone or not self.reader.folder_ids.issuperset(walk.folders):
            raise Halt(Ending.ACCESS_CHANGED)

    def save(self) -> None:
        """Store the steps so far. Halts if the walk was ended from outside."""
        with transaction.atomic():
            running = Walk.objects.filter(pk=self.walk.pk, status=Status.RUNNING)
            if not running.update(**self.walk.columns(ENDED + ALSO_ENDED)):
                raise Halt(Ending.STOPPED)
            chain.extend(self.unsaved)
        self.unsaved = []

    def pause(self) -> None:
        """Save, and give the database connection back, before waiting for the model."""
        self.check_access()
        self.save()
        release_connection()

    def end(self, status: Status, ending: Ending, answer: str = "", cited: list[Passage] | None = None) -> None:
        if status != Status.FAILED:
            self.show(answer, cited or [])
        walk = self.walk
        walk.answer, walk.citations = answer, [citation(passage) for passage in cited or []]
        walk.cited = sorted({c[key] for c in walk.citations for key in ("document", "section")})
        self.unsaved.append(_last_record(walk, status, ending))
        self.save()


def abort(walks: QuerySet[Walk], ending: Ending) -> None:
    """End running walks from outside. If a navigator is still at work on one, it halts at its next step."""
    with transaction.atomic():
        ended = list(walks.filter(status=Status.RUNNING).select_for_update())
        records = [_last_record(walk, Status.FAILED, ending) for walk in ended]
        if records:
            Walk.objects.bulk_update(ended, ENDED)
            chain.extend(records)


def end_abandoned() -> None:
    """Close the walks whose process died."""
    limit = timezone.now() - timedelta(seconds=settings.WALK_SECONDS * OVERDUE)
    abort(Walk.objects.filter(started__lt=limit), Ending.CRASHED)


def _last_record(walk: Walk, status: Status, ending: Ending) -> Record:
    walk.status, walk.ending, walk.seconds = status, ending, (timezone.now() - walk.started).total_seconds()
    return Record(kind="ended", actor=walk.username, walk=walk, data=walk.columns(ENDED + ALSO_ENDED))
