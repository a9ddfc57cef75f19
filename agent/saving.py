"""Storing walks' progress. The audit log takes one writer at a time, so walks that save at once share one commit."""

import json
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Lock

from django.db import InterfaceError, OperationalError, connection, transaction

from agent.audit import chain
from agent.models import ENDED, Record, Walk
from knowledge.database import fetch

_UPDATE = f"""
UPDATE agent_walk walk SET {", ".join(f"{column} = saved.{column}" for column in ENDED)}
FROM jsonb_populate_recordset(NULL::agent_walk, %(rows)s) saved
WHERE walk.id = saved.id AND walk.id = ANY(%(keys)s) AND walk.status = 'running' RETURNING walk.id
"""


@dataclass
class _Save:
    walk: Walk
    records: list[Record]
    accepted: Future[bool] = field(default_factory=Future)


_waiting: list[_Save] = []
_turn = Lock()


def save(walk: Walk, records: list[Record]) -> bool:
    """Store a walk as it now stands, and its new steps. False if it was ended from outside."""
    own = _Save(walk, records)
    if connection.in_atomic_block:  # Nobody else's steps may hang on the caller's transaction.
        _store([own])
    else:
        connection.ensure_connection()  # Now, since those who wait behind us may hold the rest of the pool.
        _waiting.append(own)
        with _turn:
            if not own.accepted.done():
                _store([_waiting.pop(0) for _ in range(len(_waiting))])
    return own.accepted.result()


def _store(saves: list[_Save]) -> None:
    try:
        rows = json.dumps([each.walk.columns(("id", *ENDED)) for each in saves], default=str)
        with transaction.atomic():
            running = {key for [key] in fetch(_UPDATE, rows=rows, keys=[each.walk.pk for each in saves])}
            chain.extend([record for each in saves if each.walk.pk in running for record in each.records])
    except BaseException as error:
        # One walk's fault must not end the others. But a connection may be lost after its commit: never repeat that.
        retry = saves[1:] and isinstance(error, Exception) and not isinstance(error, OperationalError | InterfaceError)
        for each in saves:
            if retry:
                _store([each])
            else:
                each.accepted.set_exception(error)
    else:
        for each in saves:
            each.accepted.set_result(each.walk.pk in running)
