"""The articles that announced wordings change."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Q
from django.urls import reverse

from knowledge.access import Reader
from knowledge.models import Revision, Section
from knowledge.models.documents import Revisions
from knowledge.parsing.headings import caption

RECENT = timedelta(days=60)


class Amendment(NamedTuple):
    """What an announced wording does to one section. It may add or remove it."""

    revision: Revision
    old: Section | None
    new: Section | None

    @property
    def section(self) -> Section:
        return next(filter(None, (self.new, self.old)))

    @property
    def day(self) -> date:
        return self.revision.effective

    @property
    def url(self) -> str:
        return announced_url(self.revision)


def recently_begun(reader: Reader) -> Revisions:
    """The announced wordings in force that people may still think of as the change."""
    told = Revision.objects.filter(announcements__retracted=False).values("pk")
    return reader.revisions().filter(effective__gte=reader.day - RECENT, pk__in=told)


def announced_url(revision: Revision) -> str:
    return reverse("changes", args=[revision.document.key], query={"revision": revision.number})


def amendments(reader: Reader, announced: Collection[Revision], keys: Collection[str] | None = None) -> list[Amendment]:
    """By day, for all sections or those with these IDs. The wordings are yet to come, or in force.

    Each wording is compared with the one before it that the reader may see, so none that is unannounced shows through.
    """
    if not announced:
        return []
    documents = {revision.document_id for revision in announced}
    begun = {revision.document_id: revision.effective for revision in announced if not revision.scheduled}
    bases = reader.revisions().filter(document__any=documents - begun.keys())
    for day in set(begun.values()):
        same_day = [document for document in begun if begun[document] == day]
        bases |= reader.history().in_force(day - timedelta(1)).filter(document__any=same_day)
    base = set(bases.values_list("pk", flat=True))
    wordings = Q(revision__any=base | {revision.pk for revision in announced})
    found = Section.objects.filter(wordings, Q(key__in=keys) if keys else Q())
    sections: dict[int, dict[str, Section]] = defaultdict(dict)
    chains: dict[int, list[Revision | None]] = {document: [None] for document in documents}
    for section in found.select_related("revision__document").defer("terms", "revision__text").order_by("position"):
        sections[section.revision_id][section.key] = section
        if section.revision_id in base:
            chains[section.revision.document_id] = [section.revision]
    for revision in sorted(announced, key=lambda revision: revision.effective):
        chains[revision.document_id].append(revision)
    changed = []
    for before, after in (pair for chain in chains.values() for pair in pairwise(chain)):
        if after:
            old, new = sections[before.pk] if before else {}, sections[after.pk]
            pairs = ((old.get(key), new.get(key)) for key in new | old)
            changed += [Amendment(after, *pair) for pair in pairs if _substance(pair[0]) != _substance(pair[1])]
    return sorted(changed, key=lambda each: (each.day, each.revision.pk))


def _substance(section: Section | None) -> object:
    """A new number alone changes no rule."""
    return section and (caption(section.label), section.paragraphs)
