"""Storing new wordings as revisions, with their sections."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from hashlib import sha256
from itertools import chain

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import require
from knowledge.actions.documents import histories_of, update_dates_and_nodes
from knowledge.errors import Refused
from knowledge.models import Document, Level, Revision, Section, Source
from knowledge.parsing.section_ids import section_keys
from knowledge.parsing.splitting import split
from knowledge.references import storing
from knowledge.search.keyword.index import encode
from knowledge.transactions import Write, write_transaction

BATCH = 2000
KEY = re.compile(r"[^#\x00-\x1f]{1,200}")


@dataclass
class Wording:
    """A text to publish, for a stored document or for an unsaved one that has its key and folder."""

    document: Document
    title: str
    text: str
    effective: date | None = None  # Today, unless stated.
    source: Source | None = None  # Saved only if some wording from it is new.
    based_on: int | None = None  # The latest revision number that the editor saw.

    @cached_property
    def digest(self) -> str:
        return sha256(f"{self.title}\n{self.text}".encode()).hexdigest()


def publish(user: User | None, wordings: Sequence[Wording]) -> list[Revision | None]:
    """Store all the wordings or none. Returns each one's new revision, or None where it changes nothing."""
    with write_transaction(user) as write:
        _check(user, wordings)
        histories = histories_of(wording.document for wording in wordings)
        results = [_revise(user, wording, histories[wording.document.pk]) for wording in wordings]
        revisions = [revision for revision in results if revision]
        for start in range(0, len(revisions), BATCH):
            _store(write, revisions[start : start + BATCH], histories)
        by_folder = defaultdict(list)
        for revision in revisions:
            by_folder[revision.document.folder_id].append(
                [revision.document.key, revision.number, revision.effective.isoformat(), revision.digest]
            )
        for folder, published in by_folder.items():
            write.log("documents.published", folder=folder, revisions=published)
    return results


def restore(
    user: User | None, revision: Revision, effective: date | None = None, based_on: int | None = None
) -> Revision | None:
    """Publish an earlier wording again, as a new revision."""
    day = effective or timezone.localdate()
    return publish(user, [Wording(revision.document, revision.title, revision.text, day, revision.source, based_on)])[0]


def _check(user: User | None, wordings: Sequence[Wording]) -> None:
    keys = [wording.document.key for wording in wordings]
    stored = {key: rest for key, *rest in Document.objects.filter(key__in=keys).values_list("key", "pk", "folder")}
    seen = set()
    for wording in wordings:
        document = wording.document
        if document.pk:
            document.folder_id = stored[document.key][1]  # It may have moved since the caller read it.
        if not KEY.fullmatch(document.key) or document.key != document.key.strip():
            raise Refused(_("“%s” cannot be a document ID: use up to 200 characters, without “#”.") % document.key)
        if document.key in seen or (document.pk is None and document.key in stored):
            raise Refused(_("The document ID “%s” is not available: choose another.") % document.key)
        if not (wording.title.strip() and wording.text.strip()) or "\0" in wording.title + wording.text:
            raise Refused(_("The document “%s” needs a title and a text, without NUL characters.") % document.key)
        seen.add(document.key)
    require(user, Level.EDIT, *{wording.document.folder_id for wording in wordings})


def _revise(user: User | None, wording: Wording, history: list[Revision]) -> Revision | None:
    latest = history[-1].number if history else 0
    if wording.based_on not in (None, latest):
        raise Refused(_("Someone else saved “%s” while you were editing: compare their wording first.") % wording.title)
    day = wording.effective or timezone.localdate()
    known = [revision for revision in history if revision.in_force(day)]
    if wording.source and not wording.effective:
        # The same file again must neither undo a later edit nor bring a scheduled wording forward.
        known += [revision for revision in history if revision.effective > day]
        known += [revision for revision in history if revision.source_id][-1:]
    if any(revision.digest == wording.digest for revision in known):
        return None
    return Revision(
        document=wording.document,
        number=latest + 1,
        title=wording.title,
        text=wording.text,
        digest=wording.digest,
        source=wording.source,
        author=user.username if user else "",
        effective=day,
    )


def _store(write: Write, revisions: list[Revision], histories: dict[int, list[Revision]]) -> None:
    documents = [revision.document for revision in revisions]
    renamed = [r.document for r in revisions if r.document.pk and r.document.title != r.title]
    for revision in revisions:
        revision.document.title = revision.title
        if revision.source and revision.source.pk is None:
            revision.source.save()
    earlier = defaultdict(list)
    old = [revision.pk for document in documents for revision in histories[document.pk]]
    for section in Section.objects.filter(revision__any=old).defer("terms").order_by("position"):
        earlier[section.revision_id].append(section)
    pasts = [[earlier[revision.pk] for revision in histories[document.pk]] for document in documents]
    Document.objects.bulk_update(renamed, ["title"])
    Document.objects.bulk_create(document for document in documents if document.pk is None)
    Revision.objects.bulk_create(revisions)
    sections = [s for revision, past in zip(revisions, pasts, strict=True) for s in _sections(revision, past)]
    storing.record(Section.objects.bulk_create(sections, BATCH))
    update_dates_and_nodes(write, documents)


def _sections(revision: Revision, past: list[list[Section]]) -> list[Section]:
    parts = split(revision.text, revision.title)
    previous = past[-1] if past else []
    retired = {section.key for sections in past for section in sections} - {section.key for section in previous}
    keys = section_keys(revision.document.key, parts, previous, retired, chain.from_iterable(past))
    return [
        Section(
            revision=revision,
            key=key,
            position=position,
            label=part.label,
            number=part.number,
            trail=list(part.trail),
            paragraphs=list(part.paragraphs),
            page=part.page,
            terms=encode(revision.title, part.trail, part.label, part.paragraphs),
        )
        for position, (part, key) in enumerate(zip(parts, keys, strict=True))
    ]
