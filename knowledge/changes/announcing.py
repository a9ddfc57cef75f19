"""Announcing wordings (周知), retracting an announcement, and confirming one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import Reader, folder_ids
from knowledge.changes import announced
from knowledge.errors import Conflict, NotFound, Refused
from knowledge.models import Level, Revision
from knowledge.models.announcements import Announcement, Confirmation
from knowledge.transactions import Write, write_transaction

BATCH = 2000
LONGEST_MESSAGE = 2000


def announce(user: User, revisions: Collection[int], message: str = "") -> Announcement:
    """All of the revisions or none, since the message was written about them all."""
    if len(message) > LONGEST_MESSAGE or "\0" in message:
        raise Refused(_("A message can have up to 2,000 characters."))
    with write_transaction(user) as write:
        editable = Revision.objects.filter(pk__any=revisions, document__folder__any=folder_ids(user, Level.EDIT))
        if not revisions or editable.count() != len(revisions):
            raise NotFound
        if announced.announceable(user).filter(pk__any=revisions).count() != len(revisions):
            raise Conflict(_("Only a wording that is scheduled or in force, and not announced yet, can be announced."))
        announcement = _create(revisions, message=message, author=user.username)
        _log(write, "revisions.announced", announcement, revisions)
    return announcement


def retract(user: User, announcement: Announcement) -> None:
    """Wordings in folders that the user does not edit stay announced, without the message. Confirmations are kept."""
    with write_transaction(user) as write:
        editable = folder_ids(user, Level.EDIT)
        folders = dict(announcement.revisions.values_list("pk", "document__folder"))
        if not (own := {key for key, folder in folders.items() if folder in editable}):
            raise NotFound
        if announced.STANDING.filter(pk=announcement.pk).update(retracted=True):
            _log(write, "announcement.retracted", announcement, own)
            if others := folders.keys() - own:
                rest = _create(others, author=announcement.author)
                Announcement.objects.filter(pk=rest.pk).update(created=announcement.created)


def confirm(user: User, revision: int, effective: date) -> None:
    """`effective` is the day that the user was shown. A whole company may do this at once, so it takes no lock."""
    if not (wording := announced.told(Reader.of(user)).filter(pk=revision).first()):
        raise NotFound
    if wording.effective != effective:
        raise Conflict(_("Its effective date has changed since you opened this page. Please look at it again."))
    if not wording.confirmed:
        Confirmation.objects.update_or_create(
            revision=wording, user=user, defaults={"effective": effective, "at": timezone.now()}
        )


def _create(revisions: Iterable[int], **fields: str) -> Announcement:
    announcement, link = Announcement.objects.create(**fields), Announcement.revisions.through
    link.objects.bulk_create([link(announcement=announcement, revision_id=key) for key in revisions], BATCH)
    return announcement


def _log(write: Write, action: str, announcement: Announcement, revisions: Collection[int]) -> None:
    by_folder, rows = defaultdict(list), Revision.objects.filter(pk__any=revisions).order_by("pk")
    for folder, *revision in rows.values_list("document__folder", "document__key", "number"):
        by_folder[folder].append(revision)
    for folder, listed in by_folder.items():
        write.log(action, folder=folder, announcement=announcement.pk, revisions=listed)
