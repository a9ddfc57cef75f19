"""Following a walk as it is logged, from any web process."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import cache, partial
from threading import Thread
from typing import TypeVar

import psycopg
from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.db import connection

from agent.audit.chain import CHANNEL
from agent.history.steps import StepView, steps
from agent.models import Walk
from knowledge.database import release_connection

T = TypeVar("T")
QUIET_SECONDS = 5  # Without news, look anyway: a notification is lost when Postgres restarts.

_followers: dict[str, set[Callable[[], object]]] = defaultdict(set)


@sync_to_async
def with_database(work: Callable[[], T]) -> T:
    """Use the database from a stream. Django would keep the connection until its end, and for good if it broke."""
    try:
        return work()
    finally:
        release_connection()


async def follow(user: User, walk: Walk, after: int = 0) -> AsyncIterator[StepView | None]:
    """Each step after the given number, up to the last. None means that nothing has happened for a while."""
    news, key = asyncio.Event(), str(walk.pk)
    wake = partial(asyncio.get_running_loop().call_soon_threadsafe, news.set)
    _followers[key].add(wake)
    _start_listening()
    try:
        while True:
            news.clear()
            found, ended = await with_database(partial(_new_steps, user, walk, after))
            for step in found:
                after = step.number
                yield step
            if ended:
                return
            try:
                await asyncio.wait_for(news.wait(), QUIET_SECONDS)
            except TimeoutError:
                yield None
    finally:
        _followers[key].discard(wake)
        if not _followers[key]:
            del _followers[key]


def _new_steps(user: User, walk: Walk, after: int) -> tuple[list[StepView], bool]:
    if found := steps(user, walk, after, brief=True):
        return found, found[-1].kind == "ended"
    return [], walk.steps.filter(kind="ended", number__lte=after).exists()


@cache
def _start_listening() -> None:
    Thread(target=_listen, daemon=True).start()


def _listen() -> None:
    """One connection for the whole process, outside the pool, wakes all its followers."""
    while True:
        try:
            with psycopg.connect(**connection.get_connection_params(), autocommit=True) as listener:
                listener.execute(f"LISTEN {CHANNEL}")
                _wake(*_followers)
                for notification in listener.notifies():
                    _wake(notification.payload)
        except psycopg.Error:
            time.sleep(1)


def _wake(*walks: str) -> None:
    for wake in [wake for walk in walks for wake in list(_followers.get(walk, ()))]:
        with suppress(RuntimeError):  # Its event loop has just closed.
            wake()
