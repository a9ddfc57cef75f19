"""What an editor needs to know of cross-references: which are broken, and which a change would touch."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import QuerySet

from knowledge import links
from knowledge.access import Reader, folder_ids
from knowledge.comparison import Row, compare
from knowledge.models import Level, Section
from knowledge.models.references import Mention


@dataclass(frozen=True)
class Differences:
    rows: list[tuple[Row, list[links.Link]]]  # Each with the sections that refer to its old wording.
    unchanged: int


def broken_references(user: User) -> QuerySet[Mention]:
    """Those that this editor can mend."""
    return links.broken(Reader.of(user)).filter(section__revision__document__folder__any=folder_ids(user, Level.EDIT))


def differences(user: User, old: Iterable[Section], new: Iterable[Section]) -> Differences:
    rows = compare(old, new)
    changed = [row for row in rows if row.status != "same"]
    incoming = links.referrers(Reader.of(user), [row.old for row in changed if row.old])
    return Differences([(row, incoming[row.old.pk] if row.old else []) for row in changed], len(rows) - len(changed))
