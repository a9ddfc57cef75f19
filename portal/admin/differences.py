"""What a new wording changes, and which other sections refer to what it changes."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth.models import User

from knowledge.access import Reader
from knowledge.changes.comparison import Row, compare
from knowledge.models import Section
from knowledge.references import resolving


@dataclass(frozen=True)
class Differences:
    rows: list[tuple[Row, list[resolving.Link]]]  # Each with the sections that refer to its old wording.
    unchanged: int


def differences(user: User, old: Iterable[Section], new: Iterable[Section]) -> Differences:
    rows = compare(old, new)
    changed = [row for row in rows if row.status != "same"]
    incoming = resolving.referrers(Reader.of(user), [row.old for row in changed if row.old])
    return Differences([(row, incoming[row.old.pk] if row.old else []) for row in changed], len(rows) - len(changed))
