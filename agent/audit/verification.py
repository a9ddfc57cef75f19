"""Checking the audit log, in one pass and constant memory."""

import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from agent.audit import checkpoint, vouchers
from agent.audit.chain import storable
from agent.models import ALSO_ASKED, ALSO_ENDED, ASKED, ENDED, Record, Status, Walk
from knowledge.database import snapshot
from knowledge.errors import Refused

MOST_FAULTS = 100
BATCH = 500
_DEFAULTS = Walk().columns(ALSO_ASKED + ALSO_ENDED)


@dataclass(frozen=True)
class Verification:
    records: int
    faults: list[str]


def verify() -> Verification:
    try:
        mark = checkpoint.read()
    except (OSError, ValueError) as error:
        raise Refused(_("The audit checkpoint cannot be read: %s") % error) from error
    with snapshot(), closing(vouchers.latest()) as erasures:  # Walks, purges and erasures go on meanwhile.
        faults = list(islice(chain(_chain_faults(*mark, erasures), _unrecorded_walks()), MOST_FAULTS))
        return Verification(Record.objects.count(), faults)


def _chain_faults(marked: int, marked_seal: str, erasures: Iterator[tuple[int, str]]) -> Iterator[str]:
    gaps = purged()
    number, previous = 0, ""
    erased, voucher = 0, ""
    records = Record.objects.iterator(BATCH)
    while batch := list(islice(records, BATCH)):
        walks = Walk.objects.in_bulk({record.walk_id for record in batch if record.kind in ("asked", "ended")})
        for record in batch:
            while record.number > number + 1 and number + 1 in gaps:
                number, previous = gaps.pop(number + 1)
            while erased < record.number:
                erased, voucher = next(erasures, (sys.maxsize, ""))
            if record.number > number + 1:
                yield _removed(number + 1, record.number - 1)
            elif not vouchers.intact(record, previous, voucher if erased == record.number else None):
                yield _("Record %d has been edited, inserted or moved.") % record.number
            elif record.number == marked and record.seal != marked_seal:
                yield _("Record %d is not the one in the checkpoint: the log was cut and continued.") % marked
            elif record.kind in ("asked", "ended") and not agrees(walks.get(record.walk_id), record):
                yield _("Walk %(walk)s no longer agrees with record %(number)d.") % {
                    "walk": record.walk_id,
                    "number": record.number,
                }
            number, previous = record.number, record.seal
    if marked > number:
        yield _removed(number + 1, marked)


def purged() -> dict[int, tuple[int, str]]:
    """By each gap's first number, its last number and seal. A forged purge fails its own seal when its turn comes."""
    gaps = {}
    for purge in Record.objects.filter(kind="log.purged").values_list("data", flat=True):
        with suppress(KeyError, TypeError, ValueError):
            gaps.update({int(first): (int(last), str(last_seal)) for first, last, last_seal in purge["gaps"]})
    return gaps


def _removed(first: int, last: int) -> str:
    if first == last:
        return _("Record %d has been removed.") % first
    return _("Records %(first)d to %(last)d have been removed.") % {"first": first, "last": last}


def agrees(walk: Walk | None, record: Record) -> bool:
    if walk is None:
        return False
    names, later = (ASKED, ALSO_ASKED) if record.kind == "asked" else (ENDED, ALSO_ENDED)
    # A record from before a column existed stands for its default.
    recorded: dict[str, Any] = _DEFAULTS | record.data
    return storable(walk.columns(names + later)).items() <= recorded.items()


def _unrecorded_walks() -> Iterator[str]:
    for kind, walks in (("asked", Walk.objects.all()), ("ended", Walk.objects.exclude(status=Status.RUNNING))):
        recorded = Exists(Record.objects.filter(walk=OuterRef("pk"), kind=kind))
        for walk in walks.filter(~recorded).values_list("pk", flat=True)[:MOST_FAULTS]:
            yield _("Walk %(walk)s has no “%(kind)s” record.") % {"walk": walk, "kind": kind}
