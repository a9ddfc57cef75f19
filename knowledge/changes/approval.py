"""What people do with a planned change set: publish or submit it, approve, return, comment on or discard it."""

from contextlib import suppress

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from knowledge.access import change_sets_for, folder_ids, require
from knowledge.changes import checks, planning
from knowledge.changes.applying import Unapproved, apply, lock
from knowledge.errors import Conflict, NotFound, Refused
from knowledge.models import Change, ChangeSet, Level, Remark
from knowledge.models.uploads import Upload
from knowledge.transactions import write_transaction

State = ChangeSet.State


def send(user: User | None, change_set: ChangeSet) -> ChangeSet:
    """Publish one's own change set or, if it needs approval, submit it. Returns the set that stands for it."""
    with write_transaction(user):
        if change_set.user != user:
            raise NotFound
        require(user, Level.READ, *change_set.changes.values_list("document__folder", flat=True).distinct())
        with suppress(Unapproved):
            apply(user, change_set)
        if change_set.state in (State.DRAFT, State.RETURNED):
            if not change_set.uploads.exists() and (twin := twin_of(change_set, State.SUBMITTED, State.RETURNED)):
                delete(change_set)
                return twin
            change_set.version += 1  # Approvals from before it was returned do not count.
            _record(user, change_set, Remark.Kind.SUBMITTED, state=State.SUBMITTED)
    return change_set


def twin_of(change_set: ChangeSet, *states: str) -> ChangeSet | None:
    """Another set by the same author with the same changes, as a double click or a repeated request would leave."""

    def contents(each: ChangeSet) -> list[object]:
        columns = "kind", "document__key", "basis", "revision__digest", "revision__ends", "effective", "ends", "folder"
        return list(each.changes.order_by("pk").values_list(*columns))

    others = ChangeSet.objects.filter(author=change_set.author, state__in=states).exclude(pk=change_set.pk)
    own = contents(change_set)
    return next((other for other in others if contents(other) == own), None)


def approvable(user: User, change_set: ChangeSet, changes: list[Change]) -> set[int]:
    """The folders that wait for this user's decision. Nobody approves their own."""
    if change_set.state != State.SUBMITTED or change_set.user == user:
        return set()
    return checks.unapproved(change_set, changes) & folder_ids(user, Level.MANAGE)


def approve(user: User, change_set: ChangeSet, text: str = "") -> None:
    """For the folders that the user manages. The last approval publishes the set."""
    with write_transaction(user):
        changes, folders = _deciding(user, change_set)
        if checks.conflicts(changes):
            raise Conflict(_("A document has changed since this was submitted. Return it to its author."))
        _record(user, change_set, Remark.Kind.APPROVED, text, folders=sorted(folders))
        with suppress(Unapproved):
            apply(user, change_set)


def send_back(user: User, change_set: ChangeSet, text: str) -> None:
    with write_transaction(user):
        _deciding(user, change_set)
        if not text.strip():
            raise Refused(_("Say why you are returning it."))
        _record(user, change_set, Remark.Kind.RETURNED, text, state=State.RETURNED)


def comment(user: User, change_set: ChangeSet, text: str) -> None:
    with write_transaction(user):
        if not change_sets_for(user).filter(pk=change_set.pk).exists():
            raise NotFound
        if not text.strip():
            raise Refused(_("Write a comment first."))
        last = change_set.remarks.last()
        if not last or (last.author, last.text) != (user.username, text):
            _record(user, change_set, Remark.Kind.COMMENTED, text)


def may_discard(user: User, change_set: ChangeSet) -> bool:
    """Its author may, and so may a manager of all that it changes, since authors leave."""
    if change_set.user == user:
        return True
    if not change_set.author and change_set.state == State.DRAFT:
        return False  # The command is still at work on it.
    changes = change_set.changes.all()
    return changes.exists() and not changes.exclude(document__folder__any=folder_ids(user, Level.MANAGE)).exists()


def discard(user: User, change_set: ChangeSet) -> None:
    with write_transaction(user) as write:
        if not may_discard(user, change_set):
            raise NotFound
        lock(change_set)
        if change_set.remarks.exists():
            write.log("changes.discarded", change_set=change_set.pk, author=change_set.author)
        delete(change_set)


def delete(change_set: ChangeSet) -> None:
    for upload in change_set.uploads.filter(state=Upload.State.PREVIEWED):
        upload.end(Upload.State.DISCARDED)
    planning.remove(change_set.changes.all())
    ChangeSet.objects.filter(pk=change_set.pk).delete()


def _deciding(user: User, change_set: ChangeSet) -> tuple[list[Change], set[int]]:
    if not change_sets_for(user).filter(pk=change_set.pk).exists():
        raise NotFound
    lock(change_set)
    changes = checks.load(change_set.changes.all())
    if not (folders := approvable(user, change_set, changes)):
        raise Refused(
            _("Nothing here waits for your approval. It takes a manager of the folder other than the author.")
        )
    return changes, folders


def _record(
    user: User | None, change_set: ChangeSet, kind: str, text: str = "", *, state: str = "", **fields: list[int]
) -> None:
    """The log gets no free text, which may tell of any folder."""
    with write_transaction(user) as write:
        if state:
            change_set.state = state
            change_set.save(update_fields=["state", "version", "reason", "reference"])
        author = user.username if user else ""
        change_set.remarks.create(kind=kind, author=author, text=text, version=change_set.version, **fields)
        write.log(f"changes.{kind}", change_set=change_set.pk, reference=change_set.reference, **fields)
