"""The one way to change what the log holds, for erasing personal data."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pgbulk

from agent.audit import vouchers
from agent.audit.chain import storable
from agent.audit.verification import purged
from agent.models import Record, Walk
from knowledge.database import fetch
from knowledge.transactions import Write


class Rewriter:
    """Use it within one write, and give it each record once."""

    def __init__(self, write: Write) -> None:
        self.write, self.count = write, 0
        self.vouched, self.gaps = dict(vouchers.latest()), dict(purged().values()) | {0: ""}

    def rewrite(self, changed: Mapping[Record, dict[str, Any]], doubted: Collection[Record] = ()) -> None:
        """Give records new data. Nothing vouches for one that had been tampered with, so it is still reported."""
        before = Record.objects.filter(pk__any=[record.number - 1 for record in changed])
        seals, issued = dict(before.values_list("number", "seal")), {}
        for record, data in changed.items():
            previous = seals.get(record.number - 1) or self.gaps.get(record.number - 1, "")
            intact = record not in doubted and vouchers.intact(record, previous, self.vouched.get(record.number))
            record.data = storable(data)
            if intact:
                issued[record.number] = vouchers.voucher(record, previous)
        with _allowed():
            pgbulk.update(Record, list(changed), ["data"])
        if issued:
            self.write.log(vouchers.KIND, vouchers=issued)
        self.count += len(changed)

    def rewrite_answers(self, walks: list[Walk]) -> None:
        with _allowed():
            pgbulk.update(Walk, walks, ["answer", "citations", "cited"])


@contextmanager
def _allowed() -> Iterator[None]:
    fetch("SET LOCAL tadoru.allow = 'ERASE'")  # The append-only triggers look for this.
    yield
    fetch("SET LOCAL tadoru.allow TO DEFAULT")
