"""Sections by primary key. Loading a question's sections costs more than ranking them, so they are kept."""

from collections.abc import Iterable
from functools import lru_cache

from knowledge.access import Reader
from knowledge.models import Section

MOST_KEPT = 1000  # For each reader.


def sections(reader: Reader, keys: Iterable[int]) -> dict[int, Section]:
    """Those of these sections that the reader may read. They are shared among threads: do not change them."""
    kept, wanted = _kept(reader), set(keys)
    found = {key: kept[key] for key in wanted if key in kept}
    if missing := wanted - found.keys():
        found |= reader.sections().filter(pk__any=missing).in_bulk()
        if len(kept) < MOST_KEPT:
            kept.update(found)
    return found


@lru_cache(8)  # Any change to content or access makes another Reader.
def _kept(reader: Reader) -> dict[int, Section]:
    return {}
