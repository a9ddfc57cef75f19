"""A walk in progress: what it has read, and the record that it leaves as it goes."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from agent import saving
from agent.audit import chain
from agent.citations import citation
from agent.endings import Ending, Halt
from agent.excerpts import Excerpt, Passage
from agent.models import ENDED, Record, Status, Walk
from agent.viewing import any_gone
from knowledge.access import Reader
from knowledge.sql import fetch

OVERDUE = 1.5  # Times the time limit, before a walk that is still running counts as crashed.
_DEPARTED = """
SELECT folders, documents FROM knowledge_departure WHERE hosts && %(hosts)s AND (stamp > %(stamp)s OR at > %(at)s)
"""


@dataclass
class Trail:
    walk: Walk
    reader: Reader
    evidence: dict[str, Passage] = field(default_factory=dict)  # By marker.
    said: str = ""  # The answer so far, as the asker has been shown it.
    unsaved: list[Record] = field(default_factory=list)

    def log(self, kind: str, **data: Any) -> None:
        self.unsaved.append(Record(kind=kind, actor=self.walk.username, walk=self.walk, data=data))

    def take(self, kind: str, excerpt: Excerpt, **data: Any) -> None:
        """Log text exactly as the navigator gets it. From now on it may be cited."""
        for passage in excerpt.passages:
            known = self.evidence.get(passage.marker)
            if known and known.text not in passage.text:  # A very long paragraph comes in pieces.
                passage = known if passage.text in known.text else passage._replace(text=known.text + passage.text)
            self.evidence[passage.marker] = passage
        revisions = {passage.section.revision for passage in excerpt.passages}
        self.depend_on(
            folders={line.folder for line in excerpt.lines if line.folder},
            documents={line.document for line in excerpt.lines if line.document},
            documents_read={revision.document_id for revision in revisions},
        )
        read = sorted((revision.document.key, revision.number) for revision in revisions)
        self.log(kind, lines=excerpt.lines, places=excerpt.places, revisions=read, **data)

    def depend_on(self, **sources: set[int] | list[int]) -> None:
        for column, keys in sources.items():
            setattr(self.walk, column, sorted({*getattr(self.walk, column), *keys}))

    def depend_on_departed(self, hosts: list[int], *, stamp: int | None = None, at: datetime | None = None) -> None:
        """The guides of these folders drew on what has left them since that stamp or time."""
        for folders, documents in fetch(_DEPARTED, hosts=set(hosts), stamp=stamp, at=at):
            self.depend_on(folders=folders, documents=documents)

    def say(self, answer: str, cited: list[Passage]) -> None:
        """Log the answer as it now stands. The asker is shown only what is logged."""
        if not answer.startswith(self.said):
            self.restart("revised")
        if answer != self.said:
            self.log("text", text=answer.removeprefix(self.said), citations=[citation(passage) for passage in cited])
            self.said = answer

    def restart(self, reason: str, **data: Any) -> None:
        """Take back whatever has been said."""
        self.log("restart", reason=reason, **data)
        self.said = ""

    def check_access(self) -> None:
        """Look up the asker's access afresh, and halt if the walk holds anything that they have lost."""
        before, self.reader = self.reader, Reader.of(self.walk.user, self.walk.as_of)
        if self.reader.stamp != before.stamp:
            self.depend_on_departed(self.walk.folders, stamp=before.stamp)
        intact = self.reader.folder_ids.issuperset(self.walk.folders)
        if intact and self.reader.stamp != before.stamp:
            intact = not any_gone(set(self.walk.documents), self.reader.folder_ids, since=before.stamp)
        if not intact:
            raise Halt(Ending.ACCESS_CHANGED)

    def save(self) -> None:
        """Store the steps so far. Halts if the walk was ended from outside."""
        if not saving.save(self.walk, self.unsaved):
            raise Halt(Ending.STOPPED)
        self.unsaved = []

    def pause(self) -> None:
        """Save, and give the database connection back, before waiting for the model."""
        self.check_access()
        self.save()
        release_connection()

    def end(self, status: Status, ending: Ending, answer: str = "", cited: list[Passage] | None = None) -> None:
        if status != Status.FAILED:
            self.say(answer, cited or [])
        walk = self.walk
        walk.answer, walk.citations = answer, [citation(passage) for passage in cited or []]
        walk.cited = sorted({c[key] for c in walk.citations for key in ("document", "section")})
        self.unsaved.append(_last_record(walk, status, ending))
        self.save()


def cut_short(walks: QuerySet[Walk], ending: Ending) -> None:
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
    cut_short(Walk.objects.filter(started__lt=limit), Ending.CRASHED)


def release_connection() -> None:
    if not connection.in_atomic_block:
        connection.close()


def _last_record(walk: Walk, status: Status, ending: Ending) -> Record:
    walk.status, walk.ending, walk.seconds = status, ending, (timezone.now() - walk.started).total_seconds()
    return Record(kind="ended", actor=walk.username, walk=walk, data=walk.columns(ENDED))
