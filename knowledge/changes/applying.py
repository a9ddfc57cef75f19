"""Applying a change set: the one place where what is in force changes."""

from collections import defaultdict
from datetime import date

import pgbulk
from django.apps import apps
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.actions.documents import update_dates_and_nodes
from knowledge.changes import checks, dependents, destinations
from knowledge.changes.origins import Origin, Place
from knowledge.changes.planning import BATCH
from knowledge.database import fetch
from knowledge.errors import Conflict, NotFound, Refused
from knowledge.models import Change, ChangeSet, Document, Folder, Revision, Section
from knowledge.models.documents import State
from knowledge.models.uploads import Upload
from knowledge.references import storing
from knowledge.transactions import Write, write_transaction

MANY_SECTIONS = 500  # After publishing this many, the query planner's statistics are updated.
Kind = Change.Kind


class Unapproved(Exception):
    """Some folder's managers have yet to approve the set."""


def lock(change_set: ChangeSet) -> None:
    """Hold an open change set until commit. Refuses if it is not the version that the caller has seen."""
    if not (stored := ChangeSet.objects.select_for_update(no_key=True).filter(pk=change_set.pk).first()):
        raise NotFound
    if not stored.is_open:
        raise Refused(_("This change set has already been published."))
    if stored.version != change_set.version:
        raise Conflict(_("This change set has been altered since you opened it. Look at it again."))
    if stored.uploads.filter(state__in=Upload.ACTIVE).exists():
        raise Refused(_("Files are still being read into this change set. Wait until they are ready."))
    change_set.state = stored.state


def apply(user: User | None, change_set: ChangeSet) -> None:
    """All of it or none. The user is its author or last approver: the rights that count are checked for the set."""
    with write_transaction(user) as write:
        lock(change_set)
        changes = checks.load(change_set.changes.all())
        if found := checks.conflicts(changes):
            raise Conflict(next(iter(found.values())))
        if checks.unapproved(change_set, changes):
            raise Unapproved
        real = [change for change in changes if change.kind != Kind.ORIGIN]
        folders = _make_folders(write, changes)
        _change_documents(write, real, folders)
        _change_revisions(write, real)
        _add_revisions(write, [change for change in real if change.kind == Kind.WORDING])
        _record_references(change_set)
        update_dates_and_nodes(write, list({change.document for change in real}))
        dependents.raise_review_items(real)
        for upload in change_set.uploads.filter(state=Upload.State.PREVIEWED):
            upload.end(Upload.State.DONE)
        if Section.objects.filter(revision__change_set=change_set)[MANY_SECTIONS:].exists():
            transaction.on_commit(_analyse, robust=True)
        change_set.state, change_set.applied = ChangeSet.State.APPLIED, timezone.now()
        if real:
            change_set.save(update_fields=["state", "applied", "reason", "reference"])
            write.log(
                "changes.applied", change_set=change_set.pk, author=change_set.author, reference=change_set.reference
            )
        else:
            ChangeSet.objects.filter(pk=change_set.pk).delete()


def _analyse() -> None:
    """A private server may stop before autovacuum runs."""
    tables = ", ".join(model._meta.db_table for model in apps.get_app_config("knowledge").get_models())
    fetch(f"ANALYZE (SKIP_LOCKED) {tables}")


def _make_folders(write: Write, changes: list[Change]) -> dict[Place, int]:
    """Make the folders that documents go to, and those that their files were in, and store the new origins."""
    origins = {change.document: Origin.from_json(change.origin) for change in changes if change.origin}
    existing = Folder.objects.only("pk").in_bulk({origin.place.folder for origin in origins.values()})
    origins = {document: origin for document, origin in origins.items() if origin.place.folder in existing}
    found = destinations.find(origin.place for origin in origins.values())
    places = [*(checks.place_of(change) for change in changes if change.folder_id), *found.values()]
    folders, made = destinations.make(dict.fromkeys(places))
    destinations.log_made(write, made)
    for document, origin in origins.items():
        document.origin = str(origin._replace(place=Place(folders[found[origin.place]])))
    pgbulk.update(Document.with_drafts.all(), list(origins), ["origin"])
    return folders


def _change_documents(write: Write, changes: list[Change], folders: dict[Place, int]) -> None:
    leaving = defaultdict(list)
    for change in changes:
        document, before = change.document, change.document.folder_id
        if change.folder_id:
            document.folder_id = folders[checks.place_of(change)]
        if change.kind == Kind.MOVE:
            write.log("document.moved", folder=document.folder_id, document=document.key, previous=before)
            leaving[before].append(document.pk)
        elif change.kind in (Kind.WITHDRAW, Kind.REINSTATE):
            document.withdrawn = change.kind == Kind.WITHDRAW
            action = "document.withdrawn" if document.withdrawn else "document.reinstated"
            write.log(action, folder=document.folder_id, document=document.key)
        document.draft_of, document.edition = None, change.basis + 1
    for source, documents in leaving.items():
        write.record_move(source, [], documents)
    changed = list({change.document for change in changes})
    pgbulk.update(Document.with_drafts.all(), changed, ["folder", "withdrawn", "draft_of", "edition"])


def _change_revisions(write: Write, changes: list[Change]) -> None:
    for change in changes:
        if change.revision and change.kind != Kind.WORDING:
            revision, stored = change.revision, Revision.objects.filter(pk=change.revision.pk)
            about = {"folder": change.document.folder_id, "document": change.document.key, "revision": revision.number}
            if change.kind == Kind.CANCEL:
                stored.update(state=State.CANCELLED)
                write.log("revision.cancelled", **about)
            else:
                quote = revision.dated_by if revision.effective == change.effective else ""
                stored.update(effective=change.effective, ends=change.ends, dated_by=quote)
                before, now = [revision.effective, revision.ends], [change.effective, change.ends]
                write.log("revision.redated", **about, before=before, now=now)
    replaced = [change.replaces_id for change in changes if change.replaces_id]
    Revision.objects.filter(pk__any=replaced).update(state=State.SUPERSEDED)


def _add_revisions(write: Write, changes: list[Change]) -> None:
    stored = Revision.objects.filter(document__any={change.document_id for change in changes})
    numbers = dict(stored.values("document").annotate(last=Max("number")).values_list("document", "last"))
    drafts = {change: change.revision for change in sorted(changes, key=lambda each: each.file or 0) if change.revision}
    by_folder = defaultdict(list)
    by_day: dict[tuple[Document, date], Revision] = {}
    for change, revision in drafts.items():
        document = revision.document = change.document
        revision.number = numbers[document.pk] = max(numbers[document.pk], document.erased_number) + 1
        revision.state, revision.created = State.PUBLISHED, timezone.now()
        revision.effective = change.effective or timezone.localdate()
        if earlier := by_day.get((document, revision.effective)):
            earlier.state = State.SUPERSEDED
        by_day[document, revision.effective] = revision
        by_folder[document.folder_id].append([document.key, revision.number, str(revision.effective), revision.digest])
    pgbulk.update(Revision, list(drafts.values()), ["number", "state", "created", "effective"])
    for folder, published in by_folder.items():
        write.log("documents.published", folder=folder, revisions=published)


def _record_references(change_set: ChangeSet) -> None:
    """Planning has done this for all but the documents whose folders did not exist."""
    keys = list(change_set.changes.filter(kind=Kind.WORDING).exclude(subfolders=[]).values_list("revision", flat=True))
    for first in range(0, len(keys), BATCH):
        sections = Section.objects.filter(revision__any=keys[first : first + BATCH]).defer("terms")
        storing.record(list(sections.prefetch_related("revision__document").order_by("revision", "position")))
