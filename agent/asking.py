"""Asking a question: the one way in for pages, commands, the API and MCP."""

import logging
from copy import copy
from datetime import date
from threading import Thread
from typing import Any
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import translation

from agent import allowance, tools
from agent.audit import chain
from agent.endings import Ending, Halt
from agent.models import ASKED, Origin, Status, Walk
from agent.navigators import builtin
from agent.opening import Opening
from agent.trail import Trail, cut_short, release_connection
from agent.viewing import own_walks
from knowledge import claude
from knowledge.access import Reader
from knowledge.errors import Refused

logger = logging.getLogger(__name__)


def ask(
    user: User,
    question: str,
    *,
    origin: Origin,
    as_of: date | None = None,
    conversation: UUID | None = None,
    use_model: bool = True,
) -> Walk:
    """Walk to the end, and give the walk as it was stored."""
    trail = _begin(user, question, origin, as_of, conversation, _navigator(use_model))
    _run(trail)
    return Walk.objects.get(pk=trail.walk.pk)


def start(
    user: User, question: str, *, origin: Origin, as_of: date | None = None, conversation: UUID | None = None
) -> Walk:
    """Return at once and walk in the background, so that the answer outlives the asker's connection."""
    trail = _begin(user, question, origin, as_of, conversation, _navigator(use_model=True))
    walk, language = copy(trail.walk), translation.get_language()

    def run() -> None:
        try:
            with translation.override(language):
                _run(trail)
        finally:
            release_connection()

    transaction.on_commit(Thread(target=run, daemon=True).start)
    return walk


def stop(user: User, walk: Walk) -> None:
    cut_short(own_walks(user).filter(pk=walk.pk), Ending.STOPPED)


def use_tool(user: User, name: str, arguments: dict[str, Any], *, origin: Origin) -> str:
    """One tool call by a client that does its own walking. It is logged as a walk of one step."""
    trail = _begin(user, f"({name})", origin, None, None, "client")
    try:
        result = tools.call(trail, name, arguments)
        trail.end(Status.FAILED if result.failed else Status.ANSWERED, Ending.COMPLETE)
    finally:
        cut_short(Walk.objects.filter(pk=trail.walk.pk), Ending.CRASHED)
    if result.failed:
        raise Refused(result.text)
    return result.text


def _navigator(use_model: bool) -> str:
    return "claude" if use_model and claude.configured() else "builtin"


def _begin(
    user: User, question: str, origin: Origin, as_of: date | None, conversation: UUID | None, navigator: str
) -> Trail:
    key = uuid4()
    walk = Walk(
        id=key,
        user=user,
        username=user.username,
        conversation=conversation or key,
        question=allowance.clean_question(question),
        as_of=as_of,
        origin=origin,
        navigator=navigator,
    )
    reader = Reader.of(user, as_of)
    access = {"groups": sorted(user.groups.values_list("name", flat=True)), "folders": sorted(reader.folder_ids)}
    with transaction.atomic():
        allowance.check(user, origin, tool_call=navigator == "client")
        walk.save(force_insert=True)
        chain.append("asked", user.username, {**walk.columns(ASKED), "access": access}, walk)
    return Trail(walk, reader)


def _run(trail: Trail) -> None:
    try:
        try:
            _navigate(trail)
        except Halt as halt:
            trail.unsaved = [record for record in trail.unsaved if record.kind != "text"]
            trail.end(Status.FAILED, halt.ending)
    except Halt:
        pass  # It was stopped from outside, and that is on record.
    except BaseException as error:
        logger.exception("Walk %s crashed", trail.walk.pk)
        release_connection()
        cut_short(Walk.objects.filter(pk=trail.walk.pk), Ending.CRASHED)
        if not isinstance(error, Exception):
            raise


def _navigate(trail: Trail) -> None:
    connection.ensure_connection()  # Before the locks of the map and the index, whose waiters may hold the whole pool.
    opening = Opening.of(trail)
    ending = Ending.PASSAGES
    if trail.walk.navigator == "claude":
        from agent.navigators import claude as model  # The SDK is slow to import.

        try:
            model.navigate(trail, opening)
            return
        except Halt as halt:
            if halt.ending not in (Ending.MODEL_DOWN, Ending.LIMIT):
                raise
            trail.restart(halt.ending, cause=halt.cause)
            trail.walk.navigator, ending = "builtin", halt.ending
    answer, cited = builtin.navigate(trail, opening)
    trail.check_access()
    trail.end(Status.ANSWERED if cited else Status.NOT_FOUND, ending, answer, cited)
