"""Sections by key, for every question. Building the objects costs more than ranking them, so they are kept."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import F

from knowledge.access import Reader
from knowledge.database import fetch
from knowledge.models import Revision, Section

MOST_KEPT = 3000
_STAMPS = """
SELECT folder, section.id, document__version FROM ({in_force}) revision
JOIN knowledge_section section ON section.revision_id = revision.id WHERE section.id = ANY(%(wanted)s)
"""

_kept: dict[tuple[UUID | int, ...], Section] = {}  # By epoch, folder, key and the version of its document.


def sections(reader: Reader, keys: Iterable[int]) -> dict[int, Section]:
    """Those of these sections that the reader may read. They are shared among threads: do not change them."""
    readable = rows_in_force(reader, _STAMPS, set(keys))
    found = {row[1]: section for row in readable if (section := _kept.get((reader.epoch, *row)))}
    if missing := {key: folder for folder, key, _ in readable if key not in found}:
        if len(_kept) > MOST_KEPT:
            _kept.clear()
        # Postgres takes milliseconds to plan around thousands of folders, so name only those that matter.
        for section in replace(reader, folder_ids=frozenset(missing.values())).sections().filter(pk__any=missing):
            document = section.revision.document
            found[section.pk] = _kept[reader.epoch, document.folder_id, section.pk, document.version] = section
    return found


def rows_in_force(reader: Reader, query: str, wanted: set[int] | list[str]) -> list[tuple[Any, ...]]:
    """The rows, each led by its folder, that the reader may read. `{in_force}` stands for the day's revisions."""
    rows = fetch(query.format(in_force=_in_force()), day=reader.day, wanted=wanted) if wanted else []
    return [row for row in rows if row[0] in reader.folder_ids]


@cache
def _in_force() -> str:
    revisions = Revision.objects.in_force(date.min).values("id", "document__version", folder=F("document__folder"))
    return revisions.query.sql_with_params()[0].replace("%s", "%(day)s")
