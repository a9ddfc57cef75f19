"""What stands between a change set and its being applied: conflicts, and approvals that are missing."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import folder_ids
from knowledge.changes import destinations
from knowledge.changes.origins import Place
from knowledge.models import Change, ChangeSet, Document, Folder, Level, Remark, Revision
from knowledge.models.documents import State
from knowledge.models.folders import with_setting

Kind = Change.Kind


def load(changes: QuerySet[Change]) -> list[Change]:
    """The changes in order, each bound for the deepest of its folders that exists by now."""
    loaded = list(changes.select_related("document", "revision").defer("revision__text").order_by("pk"))
    documents: dict[int, Document] = {}
    places = destinations.find(place_of(change) for change in loaded if change.folder_id)
    for change in loaded:
        change.document = documents.setdefault(change.document_id, change.document)
        if change.folder_id:
            change.folder_id, change.subfolders = places[place_of(change)]
            if change.document.draft_of_id:
                change.document.folder_id = change.folder_id
    return loaded


def place_of(change: Change) -> Place:
    return Place(change.folder_id or 0, tuple(change.subfolders))


def conflicts(changes: Sequence[Change]) -> dict[Change, str]:
    """The changes that would no longer do what they showed, each with the reason."""
    today, starts = timezone.localdate(), defaultdict(list)
    stored = [change.document_id for change in changes if not change.document.draft_of_id]
    published = Revision.objects.filter(document__any=stored, state=State.PUBLISHED, effective__lte=today)
    for pk, document, day in published.values_list("pk", "document", "effective"):
        starts[document].append((pk, day))
    found = _new_conflicts([change for change in changes if change.document.draft_of_id])
    found |= _restricted_since([change for change in changes if change.folder_id])
    for change in changes:
        started = {pk for pk, day in starts[change.document_id] if day > timezone.localdate(change.planned)}
        rescheduled = change.replaces_id if change.kind == Kind.WORDING else change.revision_id
        if change.kind == Kind.ORIGIN:
            continue
        if change.basis != change.document.edition:
            found[change] = _("Someone else has changed “%s” since this was planned.") % change.title
        elif rescheduled in started or (started and change.kind == Kind.WORDING and not change.effective):
            found[change] = _("A revision of “%s” has taken effect since this was planned.") % change.title
        elif change.kind == Kind.MOVE and not change.folder_id:
            found[change] = _("The folder that “%s” was to move to has been deleted.") % change.title
        elif change.revision and not change.effective and (change.revision.ends or today) < today:
            found[change] = _("The last day of “%s” has passed.") % change.title
    return found


def _restricted_since(changes: list[Change]) -> dict[Change, str]:
    """A subfolder that a change was to make may have been made meanwhile, for other people."""
    stored = Change.objects.filter(pk__any=[change.pk for change in changes]).exclude(subfolders=[])
    planned = dict(stored.values_list("pk", "folder"))
    paths = Folder.objects.inheritance({change.folder_id or 0 for change in changes if change.pk in planned})
    return {
        change: _("The folder for “%s” is no longer available.") % change.title
        for change in changes
        if change.pk in planned and planned[change.pk] not in [folder.pk for folder in paths[change.folder_id or 0]]
    }


def _new_conflicts(changes: list[Change]) -> dict[Change, str]:
    """A new document must not be published beside one that somebody else has added meanwhile."""
    if not changes:
        return {}
    keys = set(Document.objects.filter(key__in=[each.document.key for each in changes]).values_list("key", flat=True))
    added = Revision.objects.filter(number=1, document__folder__any={each.document.folder_id for each in changes})
    added = added.filter(change_set__applied__gt=min(change.planned for change in changes))
    titles = set(added.values_list("document__folder", "title"))
    message = _("Another document with the title or ID of “%s” has been published since this was planned.")
    return {
        change: message % document.title
        for change in changes
        if (document := change.document).key in keys
        or (not change.subfolders and (document.folder_id, document.title) in titles)
    }


def unapproved(change_set: ChangeSet, changes: Sequence[Change]) -> set[int]:
    """The folders whose managers have yet to approve: those that require it, and any that the author cannot edit."""
    changes = [change for change in changes if change.kind != Kind.ORIGIN]
    folders = {key for change in changes for key in (change.document.folder_id, change.folder_id) if key}
    needed = with_setting("needs_approval", folders)
    if change_set.author:
        user, left = change_set.user, {change.document.folder_id for change in changes if change.kind == Kind.MOVE}
        needed |= folders - folder_ids(user, Level.EDIT) if user else folders
        needed |= left - folder_ids(user, Level.MANAGE) if user and left else set()
    elif change_set.state == ChangeSet.State.SUBMITTED:
        needed = needed or folders  # Approval has been turned off since, and the operator is not there to publish it.
    approvals = change_set.remarks.filter(kind=Remark.Kind.APPROVED, version=change_set.version)
    return needed.difference(*approvals.values_list("folders", flat=True)) if needed else needed
