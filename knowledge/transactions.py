"""The transaction that every write to knowledge runs in."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from celery import current_app
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.dispatch import Signal
from kombu.exceptions import OperationalError

from knowledge.models import ContentMove, ContentVersion, Folder

logger = logging.getLogger(__name__)
committing = Signal()  # Sent with `user` and `records`, for the audit log.


@dataclass
class Write:
    version: int  # The content version that it will commit.
    records: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    moves: list[ContentMove] = field(default_factory=list)
    changes_content: bool = False  # If not, the version stays, and so do readers' caches.
    needs_compile: bool = False

    def log(self, action: str, **details: Any) -> None:
        self.records.append((action, details))

    def record_move(self, source: int, folders: list[int], documents: list[int]) -> None:
        """Note that these have left a folder, and so may have fewer readers now than its old guides had."""
        above = [folder.pk for folder in Folder.objects.inheritance([source])[source]]
        move = ContentMove(version=self.version, ancestor_folders=above, folders=folders, documents=documents)
        self.moves.append(move)


current_write: ContextVar[Write] = ContextVar("current_write")


@contextmanager
def write_transaction(user: User | None, *, changes_content: bool = False) -> Iterator[Write]:
    """Run one write at a time, all or nothing. Check rights inside it, where nobody can be changing them.

    A write that logs something changes content. One that changes it without logging, as a compile does, must say so.
    """
    outer = current_write.get(None)
    with transaction.atomic():
        write = Write(outer.version if outer else _lock_version() + 1, changes_content=changes_content)
        token = current_write.set(write)
        try:
            yield write
        finally:
            current_write.reset(token)
        if outer:
            outer.records += write.records
            outer.moves += write.moves
            outer.changes_content |= write.changes_content
            outer.needs_compile |= write.needs_compile
        else:
            _finish(user, write)


def _lock_version() -> int:
    return ContentVersion.objects.select_for_update().get_or_create(pk=1)[0].version


def _finish(user: User | None, write: Write) -> None:
    if write.needs_compile:
        wake_worker("knowledge.tasks.compile_pending", countdown=settings.COMPILE_DELAY)
    if write.records or write.changes_content:
        ContentVersion.objects.update(version=write.version)
    if write.records:
        # Walks wait for the audit log from the signal until commit, so do the commit's slow part first.
        connection.check_constraints()
        committing.send(Write, user=user, records=write.records)
        ContentMove.objects.bulk_create(write.moves)  # Under the log's lock, so no walk starts between `at` and commit.


def wake_worker(task: str, **options: Any) -> None:
    """Send a task after commit. Its work is stored in Postgres, so the next sweep makes up for a lost message."""

    def send() -> None:
        try:
            current_app.send_task(task, **options)
        except OperationalError:
            logger.warning("The broker is down, so %s waits for the next sweep.", task)

    transaction.on_commit(send)
