"""Announced wordings: what readers are told, and what owners know of who has confirmed."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from knowledge.access import Reader, folder_ids, grants_on
from knowledge.changes.erasing import ERASED
from knowledge.models import Change, Level, Revision
from knowledge.models.announcements import Announcement, Confirmation
from knowledge.models.documents import Revisions, State

STANDING = Announcement.objects.filter(retracted=False)
VALID = Confirmation.objects.filter(effective=F("revision__effective"))


def _lasting(folders: Collection[int]) -> Revisions:
    """Published wordings, less those that were corrected with effect from their own first day."""
    return Revision.objects.published(date.max).filter(document__folder__any=folders, until__gt=F("effective"))


def told(reader: Reader) -> QuerySet[Any]:
    """The wordings announced to this reader, newest first. Each has its `announcement`, and when it was `confirmed`."""
    confirmed = VALID.filter(revision=OuterRef("pk"), user=reader.user).values("at")
    wordings = _lasting(reader.folder_ids).filter(announcements__retracted=False)
    marked = wordings.annotate(announcement=F("announcements"), confirmed=Subquery(confirmed))
    return marked.select_related("document").defer("text").order_by("-announcement", "pk")


def with_messages(reader: Reader, wordings: Sequence[Any]) -> Sequence[Any]:
    """Give each wording from `told` its `message`. That may speak of any wording announced with it, so it is withheld
    unless the reader may see them all.
    """
    seen = _lasting(reader.folder_ids).filter(pk=OuterRef("pk"))
    unseen = Revision.objects.filter(~Exists(seen), announcements=OuterRef("pk"))
    whole = STANDING.filter(~Exists(unseen), pk__any={each.announcement for each in wordings})
    messages = dict(whole.exclude(message=ERASED).values_list("pk", "message"))
    for wording in wordings:
        wording.message = messages.get(wording.announcement, "")
    return wordings


def announceable(user: User) -> Revisions:
    """The present and coming wordings in the user's folders that are not announced."""
    live = _lasting(folder_ids(user, Level.EDIT)).filter(until__gt=timezone.localdate())
    return live.filter(~Exists(STANDING.filter(revisions=OuterRef("pk"))))


def unannounced_corrections(user: User) -> Revisions:
    """Wordings that have taken the place of an announced one, and of which readers know nothing yet."""
    announced = Revision.objects.filter(document=OuterRef("document"), announcements__retracted=False)
    newer = announced.filter(number__gt=OuterRef("number"))
    void = announced.filter(~Exists(newer), until=F("effective"), number__lt=OuterRef("number"))
    same_day = Exists(void.filter(state=State.PUBLISHED, effective=OuterRef("effective")))
    replaces = Exists(Change.objects.filter(revision=OuterRef("pk"), replaces__isnull=False))
    return announceable(user).filter(same_day | (replaces & Exists(void.filter(state=State.SUPERSEDED))))


def audiences(folders: Collection[int]) -> dict[int, QuerySet[User]]:
    """The active people who can read each folder now."""
    found = {}
    for folder, grants in grants_on(folders).items():
        members = User.objects.filter(groups__in=[grant.group_id for grant in grants])
        found[folder] = User.objects.filter(Q(pk__in=members) | Q(is_superuser=True), is_active=True)
    return found


def people(revision: Revision) -> QuerySet[Any]:
    """Its readers, each with when they `confirmed`. Those who have not come first."""
    folder, confirmed = revision.document.folder_id, VALID.filter(revision=revision, user=OuterRef("pk")).values("at")
    readers = audiences([folder])[folder].annotate(confirmed=Subquery(confirmed))
    return readers.order_by(F("confirmed").asc(nulls_first=True), "username")


def progress(revisions: Sequence[Revision]) -> dict[int, tuple[int, int]]:
    """For each revision, how many of its readers have confirmed, and how many it has."""
    readers, counted = audiences({each.document.folder_id for each in revisions}), Q(pk__in=[])
    for folder, users in readers.items():
        counted |= Q(revision__any=[each.pk for each in revisions if each.document.folder_id == folder], user__in=users)
    done = dict(VALID.filter(counted).values_list("revision").annotate(Count("pk")))
    totals = User.objects.aggregate(**{f"in{key}": Count("pk", filter=Q(pk__in=readers[key])) for key in readers})
    return {each.pk: (done.get(each.pk, 0), totals[f"in{each.document.folder_id}"]) for each in revisions}
