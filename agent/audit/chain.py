"""Appending to the audit log. Each record is sealed together with the one before, under a key kept elsewhere."""

import hmac
import json
import re
from collections.abc import Sequence
from datetime import UTC
from functools import cache
from typing import Any

import pgbulk
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agent.audit import checkpoint
from agent.models import Record, Walk
from knowledge.database import fetch
from knowledge.errors import Refused

CHANNEL = "tadoru_steps"  # Notified with a walk's ID when it has new records.
_LOCK = 0x7AD0_0001


def append(kind: str, actor: str, data: dict[str, Any], walk: Walk | None = None) -> Record:
    record = Record(kind=kind, actor=actor, data=data, walk=walk)
    extend([record])
    return record


def extend(records: Sequence[Record]) -> None:
    """Add records as part of the caller's transaction. Do it last: other writers wait from here until commit."""
    if not records:
        return
    for record in records:
        record.data = storable(record.data)
    walks = list({str(record.walk_id) for record in records if record.walk_id})
    with transaction.atomic(savepoint=False):
        fetch("SELECT pg_notify(%(channel)s, walk) FROM unnest(%(walks)s::text[]) walk", channel=CHANNEL, walks=walks)
        fetch("SELECT pg_advisory_xact_lock(%(lock)s)", lock=_LOCK)
        number, previous = Record.objects.values_list("number", "seal").last() or (0, "")
        _check_key(previous)
        for record in records:
            record.number = number = number + 1
            record.at = timezone.now()
            record.seal = previous = seal(record, previous)
        with connection.wrap_database_errors:  # COPY goes around Django's cursor.
            pgbulk.copy(Record, records)
        if not walks or any(record.kind == "ended" for record in records):
            transaction.on_commit(lambda: checkpoint.advance(records[-1]), robust=True)


def seal(record: Record, previous: str) -> str:
    fields = [previous, record.number, record.at.astimezone(UTC).isoformat(), record.kind, record.actor]
    content = json.dumps([*fields, str(record.walk_id), record.data], sort_keys=True, ensure_ascii=False)
    return _key_id(settings.AUDIT_KEY) + _mac(settings.AUDIT_KEY, content)[:56]


def storable(data: dict[str, Any]) -> dict[str, Any]:
    """The data as Postgres will give it back, which is what must be sealed. It holds no NUL, NaN or -0.0."""
    text = json.dumps(data, cls=DjangoJSONEncoder, ensure_ascii=False).encode(errors="replace").decode()
    if "\\u0000" in text:
        text = re.sub(r"\\u0000|\\.", lambda escape: "\ufffd" if escape[0] == "\\u0000" else escape[0], text)
    stored: dict[str, Any] = json.loads(text, parse_float=_number, parse_constant=str)
    return stored


def storable_text(text: str) -> str:
    """Without what Postgres cannot hold: NUL and halves of surrogate pairs."""
    return text.replace("\0", "").encode(errors="replace").decode()


def _number(text: str) -> float:
    value = float(text)
    return int(value) if value.is_integer() else value


def _mac(key: str, content: str) -> str:
    return hmac.digest(key.encode(), content.encode(), "sha256").hex()


@cache
def _key_id(key: str) -> str:
    return _mac(key, "key id")[:8]


def _check_key(last_seal: str) -> None:
    """A process with the wrong key would break the chain for good."""
    ours = _key_id(settings.AUDIT_KEY)
    if last_seal and not last_seal.startswith(ours) and not Record.objects.filter(seal__startswith=ours).exists():
        raise Refused(_("The audit log was written under another key: set TADORU_AUDIT_KEY to that one."))
