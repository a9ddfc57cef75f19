"""Storing both ends of cross-references: a section's addresses, and what it mentions. `resolving` joins them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pgbulk
from django.db.models import QuerySet

from knowledge.models import Folder, Revision, Section
from knowledge.models.references import Anchor, Figure, Mention, OutdatedReferences
from knowledge.references import carrying
from knowledge.references.extracting.figures import figures
from knowledge.references.regulations import Regulation, addresses_of
from knowledge.transactions import write_transaction

BATCH = 200  # Documents that are recorded again under one lock.


def record(sections: Sequence[Section]) -> None:
    """Store the anchors, mentions and figures of newly saved sections, which come revision by revision."""
    anchors: list[Anchor] = []
    stated: list[Figure] = []
    found: dict[Revision, list[Mention]] = {}
    # Only the folders that share their readers: a restricted folder must not learn the names above it.
    paths = Folder.objects.inheritance({section.revision.document.folder_id for section in sections})
    for revision, group in groupby(sections, lambda section: section.revision):
        members = list(group)
        regulation = Regulation(revision, members, [folder.name for folder in paths[revision.document.folder_id]])
        found[revision] = []
        for section in members:
            addresses = addresses_of(section, regulation.folders, regulation.has_articles)
            anchors += regulation.anchors(section, addresses)
            found[revision] += (mention for mention, _reference in regulation.mentions(section, addresses))
            stated += (
                Figure(section_id=section.pk, key=each.key, text=each.text, subject=" ".join(each.subject))
                for each in figures(section.label, section.paragraphs)
            )
    carrying.carry(found)
    pgbulk.copy(Anchor, anchors, exclude=["id"])
    pgbulk.copy(Mention, [row for each in found.values() for mention in each for row in rows(mention)], exclude=["id"])
    pgbulk.copy(Figure, stated, exclude=["id"])


def record_again(revisions: QuerySet[Revision]) -> None:
    stored = Section.objects.filter(revision__in=revisions).defer("terms").order_by("revision", "position")
    sections = list(stored.prefetch_related("revision__document"))
    for model in (Anchor, Mention, Figure):
        model.objects.filter(section__any=[section.pk for section in sections]).delete()
    record(sections)


def record_outdated() -> None:
    """Bring what an earlier version recorded up to today's rules, a little at a time so that others can write."""
    while OutdatedReferences.objects.exists():
        with write_transaction(None, changes_content=True):
            documents = list(OutdatedReferences.objects.values_list("pk", flat=True)[:BATCH])
            record_again(Revision.objects.filter(document__any=documents))
            OutdatedReferences.objects.filter(document__any=documents).delete()


def rows(mention: Mention) -> Iterator[Mention]:
    columns = {field.attname: getattr(mention, field.attname) for field in Mention._meta.concrete_fields}
    for key in dict.fromkeys([*mention.keys, *(mention.written_keys or ()), *(mention.former_keys or ())]):
        yield Mention(**columns | {"key": key})
