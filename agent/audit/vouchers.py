"""How an erased record still verifies: it keeps its seal, and a later sealed record vouches for what it now holds."""

from collections.abc import Generator

from django.db import connection

from agent.audit.chain import seal
from agent.models import Record

KIND = "log.vouched"

# A forged record may hold anything. It fails its own seal when its turn comes.
_LATEST = """
SELECT DISTINCT ON (1) key::bigint, value
FROM agent_record, jsonb_each_text(CASE jsonb_typeof(data -> 'vouchers') WHEN 'object' THEN data -> 'vouchers' END)
WHERE kind = %s AND key ~ '^[0-9]{1,18}$'
ORDER BY 1, number DESC
"""


def voucher(record: Record, previous: str) -> str:
    """It covers the record's old seal and the one before, so the chain is as tight as it was."""
    return seal(record, f"erased {previous} {record.seal}")[-32:]


def intact(record: Record, previous: str, vouched: str | None) -> bool:
    """Only the latest voucher counts: putting back what was erased is an edit too."""
    return record.seal == seal(record, previous) if vouched is None else vouched == voucher(record, previous)


def latest() -> Generator[tuple[int, str], None, None]:
    """Each erased record's number and voucher, in order."""
    with connection.chunked_cursor() as cursor:
        cursor.execute(_LATEST, [KIND])
        while rows := cursor.fetchmany(2000):
            yield from rows
