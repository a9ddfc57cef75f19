"""The transaction that every write to knowledge runs in."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.dispatch import Signal

from knowledge.database import fetch
from knowledge.models import ContentMove, ContentVersion, Folder

changed = Signal()  # Sent with `user` and `entries` just before commit, for the audit log.

_TICK = """
INSERT INTO knowledge_contentversion AS clock (id, epoch, version) VALUES (1, gen_random_uuid(), 1)
ON CONFLICT (id) DO UPDATE SET version = clock.version + 1 RETURNING version
"""


@dataclass
class Change:
    version: int
    entries: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    moves: list[ContentMove] = field(default_factory=list)
    derived: bool = False

    def log(self, action: str, **details: Any) -> None:
        self.entries.append((action, details))

    def record_move(self, left: Folder, folders: list[int], documents: list[int]) -> None:
        """Note that these have left a folder, and so may come to have fewer readers than its old guides."""
        ancestor_folders = [left.pk]
        while left.parent and not left.restricted:
            ancestor_folders.append((left := left.parent).pk)
        self.moves.append(
            ContentMove(version=self.version, ancestor_folders=ancestor_folders, folders=folders, documents=documents)
        )


_enclosing: ContextVar[Change | None] = ContextVar("enclosing", default=None)


@contextmanager
def write_transaction(user: User | None) -> Iterator[Change]:
    """Run a write, alone and all or nothing. Check rights inside it, where nobody can be changing them.

    One that logs nothing is taken to have changed nothing that readers see, so their caches stay.
    """
    enclosing = _enclosing.get()
    with transaction.atomic():
        change = Change(enclosing.version if enclosing else _tick())
        token = _enclosing.set(change)
        try:
            yield change
        finally:
            _enclosing.reset(token)
        if enclosing:
            enclosing.entries += change.entries
            enclosing.moves += change.moves
            enclosing.derived |= change.derived
        elif change.entries:
            # Walks wait for the audit log from the signal until commit, so do the commit's slow part first.
            connection.check_constraints()
            changed.send(Change, user=user, entries=change.entries)
            ContentMove.objects.bulk_create(change.moves)  # Timed now, when no walk can begin until commit.
        elif not change.derived:
            ContentVersion.objects.update(version=change.version - 1)


@contextmanager
def system_transaction() -> Iterator[Change]:
    """Run a write that readers see but that is nobody's act, and so is not logged: the compiler's or the calendar's."""
    with write_transaction(None) as change:
        change.derived = True
        yield change


def _tick() -> int:
    """Advance the clock, and hold its row until commit."""
    [[version]] = fetch(_TICK)
    return int(version)
