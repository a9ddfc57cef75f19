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

from agent.audit import chain
from agent.context import tools
from agent.context.opening import Opening
from agent.history.visibility import own_walks
from agent.models import ALSO_ASKED, ASKED, Ending, Origin, Status, Walk
from agent.navigators import builtin
from agent.state import Halt, Trial, WalkState, abort
from agent.walk import limits
from knowledge import claude
from knowledge.access import Reader
from knowledge.database import release_connection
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
    trial: Trial | None = None,
) -> Walk:
    """Walk to the end, and give the walk as it was stored."""
    state = _begin(user, question, origin, as_of, conversation, "claude" if use_model else "builtin", trial)
    _run(state)
    return Walk.objects.get(pk=state.walk.pk)


def start(
    user: User, question: str, *, origin: Origin, as_of: date | None = None, conversation: UUID | None = None
) -> Walk:
    """Return at once and walk in the background, so that the answer outlives the asker's connection."""
    state = _begin(user, question, origin, as_of, conversation, "claude")
    walk, language = copy(state.walk), translation.get_language()

    def run() -> None:
        try:
            with translation.override(language):
                _run(state)
        finally:
            release_connection()

    transaction.on_commit(Thread(target=run, daemon=True).start)
    return walk


def stop(user: User, walk: Walk) -> None:
    abort(own_walks(user).filter(pk=walk.pk), Ending.STOPPED)


def use_tool(user: User, name: str, arguments: dict[str, Any], *, origin: Origin) -> str:
    """One tool call by a client that does its own walking. It is logged as a walk of one step."""
    state = _begin(user, f"({name})", origin, None, None, "client")
    try:
        result = tools.call(state, name, arguments)
        state.end(Status.FAILED if result.failed else Status.ANSWERED, Ending.COMPLETE)
    finally:
        abort(Walk.objects.filter(pk=state.walk.pk), Ending.CRASHED)
    if result.failed:
        raise Refused(result.text)
    return result.text


def _begin(
    user: User,
    question: str,
    origin: Origin,
    as_of: date | None,
    conversation: UUID | None,
    navigator: str,
    trial: Trial | None = None,
) -> WalkState:
    key = uuid4()
    walk = Walk(
        id=key,
        user=user,
        username=user.username,
        conversation=conversation or key,
        question=limits.clean_question(question),
        as_of=as_of,
        origin=origin,
        navigator="builtin" if navigator == "claude" and not claude.configured() else navigator,
    )
    new_reader = trial.reader if trial else Reader.of
    reader = new_reader(user, as_of)
    if trial:
        trial.mark(walk)
    access = {"groups": sorted(user.groups.values_list("name", flat=True)), "folders": sorted(reader.folder_ids)}
    with transaction.atomic():
        limits.check(user, origin, tool_call=navigator == "client")
        walk.save(force_insert=True)
        chain.append("asked", user.username, {**walk.columns(ASKED + ALSO_ASKED), "access": access}, walk)
    return WalkState(walk, new_reader(user, as_of), trial)  # Afresh, since an erasure may have held up the log.


def _run(state: WalkState) -> None:
    try:
        try:
            _navigate(state)
        except Halt as halt:
            state.unsaved = [record for record in state.unsaved if record.kind != "text"]
            state.end(Status.FAILED, halt.ending)
    except Halt:
        pass  # It was stopped from outside, and that is on record.
    except BaseException as error:
        logger.exception("Walk %s crashed", state.walk.pk)
        release_connection()
        abort(Walk.objects.filter(pk=state.walk.pk), Ending.CRASHED)
        if not isinstance(error, Exception):
            raise


def _navigate(state: WalkState) -> None:
    # Take a connection first. A walk that held a cache's lock and then waited for the pool could deadlock.
    connection.ensure_connection()
    opening = Opening.of(state)
    ending = Ending.PASSAGES
    if state.walk.navigator == "claude":
        from agent.navigators import claude as model  # The SDK is slow to import.

        try:
            model.navigate(state, opening)
            return
        except Halt as halt:
            if halt.ending not in (Ending.MODEL_DOWN, Ending.LIMIT):
                raise
            state.restart(halt.ending, cause=halt.cause)
            state.walk.navigator, ending = "builtin", halt.ending
    answer, cited = builtin.navigate(state, opening)
    state.check_access()
    state.end(Status.ANSWERED if cited else Status.NOT_FOUND, ending, answer, cited)
