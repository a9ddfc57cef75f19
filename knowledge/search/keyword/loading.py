"""This process's copy of the index, kept in step with Postgres one changed document at a time."""

import threading
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import islice
from typing import Any
from uuid import UUID

from django.utils import timezone

from knowledge.access import Reader
from knowledge.models import Document, Revision, Section
from knowledge.search.keyword.index import Index, IndexedSection
from knowledge.search.keyword.query import names_of

BATCH = 20_000
PLACE = ("pk", "revision__document", "revision__document__folder", "revision__effective", "revision__until")
CONTENT = ("terms", "revision__document__key", "key", "revision__title", "label", "number")


@dataclass(frozen=True)
class Copy:
    epoch: UUID | None = None
    since: date = date.max  # Wordings that had ended by this day are left out until someone asks about the past.
    version: int = -1
    index: Index = field(default_factory=Index)

    def covers(self, reader: Reader) -> bool:
        return self.epoch == reader.epoch and self.since <= reader.reached


_copy = Copy()
_lock = threading.Lock()


def current(reader: Reader) -> Index:
    """An index that holds all that the reader may read, and other people's folders too: mask it before use."""
    return _with_outlook(reader) if reader.outlook.documents else _stored(reader)


@lru_cache(2)
def _with_outlook(reader: Reader) -> Index:
    """It shares the stored index's arrays, and nobody else searches it."""
    index = _stored(reader).without(reader.outlook.documents)
    rows = Section.objects.filter(revision__any=reader.outlook.wordings).values_list(*PLACE, *CONTENT)
    entries = [_entry(row)._replace(effective=date.min, until=date.max) for row in rows]
    return index.plus(entries) if entries else index


def _stored(reader: Reader) -> Index:
    global _copy
    with _lock:
        if not _copy.covers(reader) or _copy.version < reader.version:
            _copy = _refreshed(_copy, reader)
        return _copy.index


def _refreshed(copy: Copy, reader: Reader) -> Copy:
    index, since = copy.index, copy.since
    if not copy.covers(reader):
        since = reader.reached if reader.day >= timezone.localdate() else date.min
    wanted = Section.objects.filter(revision__in=Revision.objects.published(date.max).filter(until__gt=since))
    if copy.covers(reader) and not index.mostly_replaced():
        # A write that lands between the two queries has a later version than the reader's, so it is read again.
        changed = list(Document.objects.filter(version__gt=copy.version).values_list("pk", flat=True))
        index, wanted = index.without(changed), wanted.filter(revision__document__any=changed)
    else:
        index = Index()
    rows = wanted.values_list(*PLACE, *CONTENT).iterator()
    while batch := list(map(_entry, islice(rows, BATCH))):
        index = index.plus(batch)
    return Copy(reader.epoch, since, reader.version, index)


def _entry(row: tuple[Any, ...]) -> IndexedSection:
    section, document, folder, effective, until, terms, document_id, section_id, title, label, number = row
    heading = title if label in title else label
    return IndexedSection(
        section, document, folder, effective, until, terms, heading, names_of(document_id, section_id, title, number)
    )
