"""Purging old records in such a way that the rest of the log still verifies."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from agent.audit import checkpoint, vouchers
from agent.models import Record, Status, Walk
from knowledge.database import fetch
from knowledge.transactions import write_transaction

BATCH = 5000
PERMANENT = ("log.purged", "log.erased", vouchers.KIND)  # They account for what is missing from the rest.


def purge() -> int:
    """Remove one batch of what is past retention, and say how many records went. A walk goes whole or not at all."""
    if not settings.RETENTION_DAYS:
        return 0
    cutoff = timezone.now() - timedelta(days=settings.RETENTION_DAYS)
    marked, _ = checkpoint.read()
    # Purges are made by the day, or each sweep would leave a purge record, and those are kept for ever.
    old = Q(at__lt=cutoff.replace(hour=0, minute=0, second=0, microsecond=0)) & ~Q(number=marked)
    with write_transaction(None) as write:  # Legal holds are set under the same lock.
        expired = Walk.objects.filter(~Exists(Record.objects.filter(~old, walk=OuterRef("pk"))), started__lt=cutoff)
        expired = expired.exclude(review__held=True).exclude(status=Status.RUNNING)
        walks = list(expired.values_list("pk", flat=True).order_by("started")[:BATCH])
        held = [str(walk) for walk in Walk.objects.filter(review__held=True).values_list("pk", flat=True)]
        about_held = Record.objects.filter(kind__startswith="walk.", data__walk__in=held)
        loose = Record.objects.filter(old, walk=None).exclude(kind__in=PERMANENT).exclude(pk__in=about_held)
        others = loose.values_list("pk", flat=True)[:BATCH]
        records = Record.objects.filter(Q(walk__in=walks) | Q(pk__in=list(others)))
        # Each gap keeps its last seal, by which the record after it can still be checked.
        gaps: list[list[Any]] = []
        for number, seal in records.values_list("number", "seal"):
            if gaps and gaps[-1][1] == number - 1:
                gaps[-1][1:] = number, seal
            else:
                gaps.append([number, number, seal])
        if not gaps:
            return 0
        fetch("SET LOCAL tadoru.allow = 'DELETE'")  # The append-only triggers look for this.
        count, _counts = records.delete()
        Walk.objects.filter(pk__in=walks).delete()
        fetch("SET LOCAL tadoru.allow TO DEFAULT")
        write.log("log.purged", days=settings.RETENTION_DAYS, walks=len(walks), records=count, gaps=gaps)
    return count
