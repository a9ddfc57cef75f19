"""Walks, newest first, a page at a time. A page costs the same however many there are before or after it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import QuerySet

from agent.models import Walk
from knowledge.errors import NotFound


@dataclass(frozen=True)
class Page:
    walks: list[Walk]
    older: str  # Where the next page starts, or "".


def page_of(walks: QuerySet[Walk], before: str = "", size: int = 50) -> Page:
    if before:
        try:
            time, key = before.split("_")
            started, pk = datetime.strptime(time, "%Y%m%dT%H%M%S.%f").replace(tzinfo=UTC), UUID(key)
        except ValueError:
            raise NotFound from None
        walks = walks.filter(started__lte=started).exclude(started=started, pk__gte=pk)
    found = list(walks.order_by("-started", "-pk")[: size + 1])
    last = found[size - 1] if len(found) > size else None
    return Page(found[:size], f"{last.started:%Y%m%dT%H%M%S.%f}_{last.pk}" if last else "")
