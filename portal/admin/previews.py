"""Changes as their authors and approvers see them."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from knowledge.access import Reader, folder_ids
from knowledge.changes import checks, comparison
from knowledge.models import Change, Level, Revision, Section
from knowledge.references import resolving


def sections_of(revision: Revision) -> QuerySet[Section]:
    return revision.sections.defer("terms").order_by("position")


def differences(user: User, old: Iterable[Section], new: Iterable[Section]) -> dict[str, Any]:
    """The `rows` that differ, each with the sections that refer to its old wording, and how many are `unchanged`."""
    rows = comparison.compare(old, new)
    changed = [row for row in rows if row.status != "same"]
    incoming = resolving.referrers(Reader.of(user), [row.old for row in changed if row.old])
    listed = [(row, incoming[row.old.pk] if row.old else []) for row in changed]
    return {"rows": listed, "unchanged": len(rows) - len(changed)}


def old_wording(user: User, change: Change) -> Revision | None:
    """What a new wording is compared with. Someone who only reads the document must not see a scheduled one."""
    if change.document.folder_id in folder_ids(user, Level.EDIT):
        return change.base
    return Reader.of(user).revisions().filter(document=change.document).first()


def previews(user: User, changes: QuerySet[Change]) -> list[dict[str, Any]]:
    """For `admin/changes/change.html`. The changes are among those of `access.changes_for`."""
    loaded, editable, readable = checks.load(changes), folder_ids(user, Level.EDIT), folder_ids(user)
    conflicts = checks.conflicts([change for change in loaded if change.change_set.is_open])
    shown = []
    for change in loaded:
        each: dict[str, Any] = {"change": change, "conflict": conflicts.get(change)}
        each |= {"editable": change.document.folder_id in editable, "sees_folder": change.folder_id in readable}
        if change.kind == Change.Kind.WORDING and change.revision:
            each["sections"] = new = list(sections_of(change.revision))
            if old := old_wording(user, change):
                each |= {"old": old, "differences": differences(user, sections_of(old), new)}
        shown.append(each)
    return shown
