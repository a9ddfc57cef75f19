"""Putting changes into a change set. Wordings are split and stored as drafts, without the lock that writes take."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import chain
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import require
from knowledge.changes.dating import Dating, Wording, check_end
from knowledge.errors import Conflict, NotFound, Refused
from knowledge.models import Change, ChangeSet, Document, Level, Revision, Section, Source
from knowledge.models.documents import State
from knowledge.parsing.section_ids import section_keys
from knowledge.parsing.splitting import split
from knowledge.references import storing
from knowledge.search.keyword.index import encode

BATCH = 2000
KEY = re.compile(r"[^#\x00-\x1f]{1,200}")
Kind = Change.Kind


@dataclass(frozen=True)
class Planned:
    revision: Revision  # The draft or, if there is nothing to change, the wording that says the same.
    change: Change | None


def start(user: User | None, reason: str = "", reference: str = "") -> ChangeSet:
    """An empty change set, by a user or (None) by the operator."""
    if len(reason) > 2000 or len(reference) > 100:
        raise Refused(_("A reason can have up to 2,000 characters, and a reference number up to 100."))
    return ChangeSet.objects.create(user=user, author=user.username if user else "", reason=reason, reference=reference)


@contextmanager
def altering(user: User | None, change_set: ChangeSet) -> Iterator[None]:
    """Only its author alters a change set. That takes it back from its approvers, and voids their approvals."""
    with transaction.atomic():
        own = ChangeSet.objects.filter(pk=change_set.pk, user=user).open()
        if not own.update(version=F("version") + 1, state=ChangeSet.State.DRAFT):
            raise NotFound(_("That change set has been published or discarded, or is somebody else's."))
        change_set.refresh_from_db()
        yield


@contextmanager
def previewing() -> Iterator[None]:
    """Whatever is planned within is undone afterwards."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def documents_with(change_set: ChangeSet) -> QuerySet[Document]:
    """All that exist, and those that this change set would add."""
    return Document.with_drafts.filter(Q(draft_of=None) | Q(draft_of=change_set))


def add_wordings(
    user: User | None,
    change_set: ChangeSet,
    wordings: Sequence[Wording],
    fields: Sequence[dict[str, Any]] = (),
    level: Level = Level.EDIT,
) -> list[Planned]:
    """Plan all the wordings or none. `fields` has more of each one's Change.

    At `Level.READ` a wording is a suggestion to another folder, and that folder's managers must approve it.
    """
    with altering(user, change_set):
        fields = fields or [{}] * len(wordings)
        _check_wordings(change_set, wordings)
        _reload(user, [wording.document for wording in wordings], level)
        histories = _histories(change_set, wordings)
        planned = []
        for wording, more in zip(wordings, fields, strict=True):
            (dating := Dating(wording, histories[wording.document.pk])).settle()
            planned.append(Planned(dating.same, None) if dating.same else _draft(change_set, dating, more))
        changes = [each.change for each in planned if each.change]
        _check_alone(change_set, changes)
        for first in range(0, len(changes), BATCH):
            _store(change_set, changes[first : first + BATCH], histories)
    return planned


def rewrite(user: User | None, change: Change, wording: Wording, level: Level = Level.EDIT) -> Planned:
    """Plan a wording in place of a draft."""
    with altering(user, change.change_set):
        if not (stored := Change.objects.filter(pk=change.pk)).exists():
            raise Conflict(_("This draft has been changed or removed since you opened it."))
        document, source = change.document, change.revision.source if change.revision else None
        if document.draft_of_id and document.revisions.count() == 1:
            wording.document = Document(key=document.key, folder_id=document.folder_id, origin=document.origin)
        if source and change.revision and change.revision.digest == wording.digest:
            wording.source = Source(name=source.name, data=source.data)
        kept = {name: getattr(change, name) for name in ("folder_id", "subfolders", "upload_id", "file", "origin")}
        remove(stored)
        return add_wordings(user, change.change_set, [wording], [kept], level)[0]


def add_action(
    user: User | None, change_set: ChangeSet, kind: Kind, documents: Sequence[Document], **fields: Any
) -> None:
    """Plan anything but a wording. A move changes who may read, so it takes a manager of the folder that is left."""
    with altering(user, change_set):
        _reload(user, documents, Level.MANAGE if kind == Kind.MOVE else Level.EDIT)
        changes = [
            Change(change_set=change_set, kind=kind, document=document, basis=document.edition, **fields)
            for document in documents
        ]
        require(user, Level.EDIT, *{change.folder_id for change in changes if change.folder_id})
        for change in changes:
            _check_action(change)
        _check_alone(change_set, changes)
        Change.objects.bulk_create([change for change in changes if _has_effect(change)], BATCH)


def remove(changes: QuerySet[Change]) -> None:
    """Take changes out of their sets, with their drafts and whatever only those needed."""
    rows = list(changes.values_list("pk", "revision", "document"))
    drafts = Revision.objects.filter(pk__any=[revision for _pk, revision, _doc in rows if revision], state=State.DRAFT)
    sources = set(drafts.exclude(source=None).values_list("source", flat=True))
    Change.objects.filter(pk__any=[pk for pk, _revision, _document in rows]).delete()
    Section.objects.filter(revision__in=drafts).only("pk").delete()
    drafts.only("pk").delete()
    Source.objects.filter(pk__any=sources, revisions=None).only("pk").delete()
    Document.with_drafts.filter(pk__any=[document for *_keys, document in rows], revisions=None).delete()


def _check_wordings(change_set: ChangeSet, wordings: Sequence[Wording]) -> None:
    new = [wording.document.key for wording in wordings if wording.document.pk is None]
    held = documents_with(change_set).filter(key__in=new)
    taken = set(held.values_list("key", flat=True))
    for wording in wordings:
        key = wording.document.key
        if not KEY.fullmatch(key) or key != key.strip():
            raise Refused(_("“%s” cannot be a document ID: use up to 200 characters, without “#”.") % key)
        if key in taken:
            raise Refused(_("The document ID “%s” is not available: choose another.") % key)
        if not (wording.title.strip() and wording.text.strip()) or "\0" in wording.title + wording.text:
            raise Refused(_("The document “%s” needs a title and a text, without NUL characters.") % key)
        taken.add(key)


def _reload(user: User | None, documents: Sequence[Document], level: Level) -> None:
    """Bring the documents up to date, since the caller read them, and require the level in their folders."""
    stored = Document.with_drafts.filter(pk__any=[document.pk for document in documents if document.pk])
    rows = {row[0]: row[1:] for row in stored.values_list("pk", "folder", "withdrawn", "edition")}
    for document in documents:
        if document.pk:
            if document.pk not in rows:
                raise NotFound
            document.folder_id, document.withdrawn, document.edition = rows[document.pk]
    require(user, level, *{document.folder_id for document in documents})


def _histories(change_set: ChangeSet, wordings: Sequence[Wording]) -> dict[int, list[Revision]]:
    revisions = Revision.objects.filter(document__any=[each.document.pk for each in wordings if each.document.pk])
    revisions = revisions.filter(~Q(state=State.DRAFT) | Q(change_set=change_set))
    histories: dict[int, list[Revision]] = defaultdict(list)
    corrections = Change.objects.filter(replaces=OuterRef("pk"), revision__number__gt=0).values("revision")
    revisions = revisions.annotate(file=F("source__name"), correction=Subquery(corrections[:1]))
    for revision in revisions.defer("text").order_by("pk"):
        histories[revision.document_id].append(revision)
    return histories


def _draft(change_set: ChangeSet, dating: Dating, fields: dict[str, Any]) -> Planned:
    wording, document, day = dating.wording, dating.wording.document, dating.day or timezone.localdate()
    if wording.basis not in (None, document.edition):
        raise Conflict(
            _("Someone else saved “%s” while you were editing: compare their wording first.") % wording.title
        )
    revision = Revision(
        document=document,
        change_set=change_set,
        title=wording.title,
        text=wording.text,
        digest=wording.digest,
        source=wording.source,
        author=change_set.author,
        effective=day,
        until=day,
        dated_by=dating.quote,
        ends=dating.ends,
    )
    if not wording.source and dating.replaces and dating.replaces.digest == wording.digest:
        revision.source_id = dating.replaces.source_id  # Only its day changes.
    change = Change(
        change_set=change_set,
        kind=Kind.WORDING,
        document=document,
        basis=document.edition,
        revision=revision,
        base=dating.base,
        replaces=dating.replaces,
        effective=dating.day,
        notes=dating.notes,
        **fields,
    )
    return Planned(revision, change)


def _check_action(change: Change) -> None:
    if not (revision := change.revision):
        return
    revision.refresh_from_db(fields=["state", "effective", "ends"])
    if change.kind == Kind.CANCEL and revision.state == State.PUBLISHED and not revision.scheduled:
        raise Refused(_("This revision has already taken effect: restore an earlier wording instead."))
    later = change.document.revisions.filter(state=State.PUBLISHED, effective__gt=revision.effective)
    for number in later.values_list("number", flat=True) if change.kind == Kind.CANCEL else ():
        change.notes.append(_("Revision %d is still scheduled, and may have the same changes.") % number)
    if change.kind == Kind.REDATE:
        _check_dates(revision, change.effective or date.min, change.ends)


def _check_dates(revision: Revision, day: date, ends: date | None) -> None:
    """Revisions keep their order, or correcting a date would bring an old wording back."""
    if revision.state != State.PUBLISHED:
        raise Refused(_("Revision %d is no longer scheduled.") % revision.number)
    check_end(day, ends)
    others = Revision.objects.filter(document=revision.document_id, state=State.PUBLISHED).exclude(pk=revision.pk)
    for other in others.values_list("effective", "number"):
        crosses = (other < (revision.effective, revision.number)) != (other < (day, revision.number))
        if crosses or other[0] == day > timezone.localdate():
            raise Refused(
                _("Revision %(number)d takes effect on %(day)s, and revisions keep their order. Correct it first.")
                % {"number": other[1], "day": other[0]}
            )


def _has_effect(change: Change) -> bool:
    if change.revision and change.kind == Kind.CANCEL:
        return change.revision.scheduled
    if change.revision:
        return (change.revision.effective, change.revision.ends) != (change.effective, change.ends)
    if change.kind == Kind.MOVE:
        return change.folder_id != change.document.folder_id or bool(change.subfolders)
    return change.document.withdrawn != (change.kind == Kind.WITHDRAW)


def _check_alone(change_set: ChangeSet, changes: list[Change]) -> None:
    """Two changes to one document, each made without the other in view, would undo each other."""
    others = change_set.changes.filter(document__any=[change.document.pk for change in changes if change.document.pk])
    if changes and changes[0].file is not None:  # An import looks for clashes among its own files.
        others = others.exclude(upload=changes[0].upload_id, file__isnull=False)
    if other := others.exclude(kind=Kind.ORIGIN).first():
        raise Refused(_("This change set already changes “%s”. Edit or remove that change.") % other.title)


def _store(change_set: ChangeSet, changes: list[Change], histories: dict[int, list[Revision]]) -> None:
    revisions = [change.revision for change in changes if change.revision]
    earlier: dict[int | None, list[Section]] = defaultdict(list)
    old = [revision.pk for change in changes for revision in histories[change.document.pk]]
    for section in Section.objects.filter(revision__any=old).defer("terms").order_by("position"):
        earlier[section.revision_id].append(section)
    sections = []
    for change, revision in zip(changes, revisions, strict=True):
        history = histories[change.document.pk]
        previous = change.replaces or change.base or next(iter(history), None)
        past = [earlier[each.pk] for each in history]
        sections += _sections(revision, earlier[previous.pk] if previous else [], past)
        if revision.document.pk is None:
            revision.document.title, revision.document.draft_of = revision.title, change_set
        if revision.source and revision.source.pk is None:
            revision.source.save()
    Document.with_drafts.bulk_create(change.document for change in changes if change.document.pk is None)
    Revision.objects.bulk_create(revisions)
    Change.objects.bulk_create(changes)
    Section.objects.bulk_create(sections, BATCH)
    # References depend on the folders around a document, so one whose folder is yet to be made gets them then.
    placed = {change.revision_id for change in changes if not change.subfolders}
    storing.record([section for section in sections if section.revision_id in placed])


def _sections(revision: Revision, previous: list[Section], past: list[list[Section]]) -> list[Section]:
    parts = split(revision.text, revision.title)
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
