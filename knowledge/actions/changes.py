"""The transaction that every write to knowledge runs in."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.dispatch import Signal

from knowledge.models import Clock, Folder
from knowledge.models.folders import Departure
from knowledge.sql import fetch

changed = Signal()  # Sent with `user` and `entries` just before commit, for the audit log.

_TICK = """
INSERT INTO knowledge_clock AS clock (id, epoch, stamp) VALUES (1, gen_random_uuid(), 1)
ON CONFLICT (id) DO UPDATE SET stamp = clock.stamp + 1 RETURNING stamp
"""


@dataclass
class Change:
    stamp: int
    entries: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    departures: list[Departure] = field(default_factory=list)
    derived: bool = False

    def log(self, action: str, **details: Any) -> None:
        self.entries.append((action, details))

    def depart(self, left: Folder, folders: list[int], documents: list[int]) -> None:
        """Note that these have left a folder, and so may come to have fewer readers than its old guides."""
        hosts = [left.pk]
        while left.parent and not left.restricted:
            hosts.append((left := left.parent).pk)
        self.departures.append(Departure(stamp=self.stamp, hosts=hosts, folders=folders, documents=documents))


_enclosing: ContextVar[Change | None] = ContextVar("enclosing", default=None)


@contextmanager
def changing(user: User | None) -> Iterator[Change]:
    """Run a write, alone and all or nothing. Check rights inside it, where nobody can be changing them.

    One that logs nothing is taken to have changed nothing that readers see, so their caches stay.
    """
    enclosing = _enclosing.get()
    with transaction.atomic():
        change = Change(enclosing.stamp if enclosing else _tick())
        token = _enclosing.set(change)
        try:
            yield change
        finally:
            _enclosing.reset(token)
        if enclosing:
            enclosing.entries += change.entries
            enclosing.departures += change.departures
            enclosing.derived |= change.derived
        elif change.entries:
            # Walks wait for the audit log from the signal until commit, so do the commit's slow part first.
            connection.check_constraints()
            changed.send(Change, user=user, entries=change.entries)
            Departure.objects.bulk_create(change.departures)  # Timed now, when no walk can begin until commit.
        elif not change.derived:
            Clock.objects.update(stamp=change.stamp - 1)


@contextmanager
def deriving() -> Iterator[Change]:
    """Run a write that readers see but that is nobody's act, and so is not logged: the compiler's or the calendar's."""
    with changing(None) as change:
        change.derived = True
        yield change


def _tick() -> int:
    """Advance the clock, and hold its row until commit."""
    [[stamp]] = fetch(_TICK)
    return int(stamp)
