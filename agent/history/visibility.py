"""Looking at a stored walk. What it took from folders that the viewer may not read now is masked."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from django.contrib.auth.models import User
from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from agent.models import Ending, Record, Status, Walk
from knowledge.access import folder_ids
from knowledge.database import array, fetch
from knowledge.errors import NotFound
from knowledge.models import ContentMove, Document, Folder

# Every page and every streamed step asks this, and Django's `has_perm` would build two slow queries for it.
_REVIEWER = """
SELECT 1 FROM auth_user, auth_permission permission
WHERE auth_user.id = %(user)s AND is_active AND codename = 'review_walks' AND (is_superuser OR permission.id IN (
    SELECT permission_id FROM auth_user_user_permissions WHERE user_id = %(user)s UNION ALL
    SELECT permission_id FROM auth_group_permissions JOIN auth_user_groups USING (group_id) WHERE user_id = %(user)s
))
"""
_GONE = """
SELECT id, folder_id FROM knowledge_document
WHERE id = ANY(%(documents)s) AND version > %(since)s AND (withdrawn OR folder_id != ALL(%(folders)s))
"""
_SIGHT = f"""
SELECT EXISTS({_REVIEWER}), ARRAY(SELECT ARRAY[id, folder_id] FROM ({_GONE}) gone),
    EXISTS(SELECT FROM knowledge_contentmove WHERE at > %(started)s)
"""


def is_reviewer(user: User) -> bool:
    return bool(fetch(_REVIEWER, user=user.pk))


def own_walks(user: User) -> QuerySet[Walk]:
    return Walk.objects.filter(user=user)


def reviewable_walks(user: User) -> QuerySet[Walk]:
    if not is_reviewer(user):
        raise NotFound
    return Walk.objects.all()


def readable_by(user: User) -> Q:
    """The walks whose answers a reviewer may see: `WalkVisibility.covers`, as a filter."""
    folders = folder_ids(user)
    since = ContentMove.objects.filter(at__gt=OuterRef("started"), ancestor_folders__overlap=OuterRef("folders"))
    return Q(_within(folders), ~Exists(since.exclude(_within(folders))))


def any_gone(documents: Set[int], folders: Set[int], since: int) -> bool:
    """Whether any of the documents has been withdrawn, or has left these folders, since that version."""
    return bool(fetch(_GONE, documents=documents, folders=folders, since=since))


def _within(folders: frozenset[int]) -> Q:
    """For a walk or a departure: all that it holds is in these folders now, wherever it was then."""
    elsewhere = Document.objects.filter(pk__in=ContentMove.moved_documents()).exclude(folder__any=folders).values("pk")
    keys = Cast(Value(array(folders)), ArrayField(BigIntegerField()))  # A list would be compiled item by item.
    return Q(folders__contained_by=keys) & ~Q(documents__overlap=ArraySubquery(elsewhere))


def _masked_folders(folders: frozenset[int], walks: list[Walk]) -> dict[UUID, set[int]]:
    later = ContentMove.objects.filter(at__gt=min(walk.started for walk in walks))
    lost = list(later.exclude(_within(folders)).values_list("at", "ancestor_folders"))
    return {
        walk.pk: {host for at, ancestor_folders in lost if at > walk.started for host in ancestor_folders}
        for walk in walks
    }


@dataclass(frozen=True)
class WalkVisibility:
    """What one viewer may see of some walks."""

    reviewer: bool
    folders: frozenset[int]
    forbidden: frozenset[int]  # Those of the walks' documents that are now in other folders.
    withdrawn: frozenset[int]  # Gone for employees. Reviewers must still see what people were told.
    masked_folders: dict[UUID, set[int]]  # For each walk, the folders whose guides then told of what is now forbidden.

    @classmethod
    def of(cls, viewer: User, walks: list[Walk], *, strict: bool = False) -> Self:
        """`strict` is for what goes to a model: only what the viewer could read afresh."""
        folders, documents = folder_ids(viewer), {key for walk in walks for key in walk.documents}
        started = min((walk.started for walk in walks), default=None)
        [(permitted, gone, departed)] = fetch(
            _SIGHT, user=viewer.pk, folders=folders, documents=documents, since=-1, started=started
        )
        reviewer, own = permitted and not strict, all(walk.user_id == viewer.pk for walk in walks)
        if not (reviewer or own):
            raise NotFound
        unread = {key for walk in walks for key in walk.folders} - folders
        if unread and not strict and (viewer.is_superuser or own):
            # Only an empty folder can be deleted, which leaves nothing to hide from those who had it.
            folders |= unread - Folder.objects.only("pk").in_bulk(unread).keys()
        forbidden = frozenset(key for key, folder in gone if folder not in folders)
        withdrawn = frozenset(() if reviewer else (key for key, _folder in gone))
        masked_folders = (
            _masked_folders(folders, walks) if departed and (strict or not viewer.is_superuser) else defaultdict(set)
        )
        return cls(reviewer, folders, forbidden, withdrawn, masked_folders)

    def allows(self, folder: int | None, document: int | None) -> bool:
        in_folder = folder is None or folder in self.folders
        return in_folder and document not in self.forbidden and document not in self.withdrawn

    def sees_all(self, walk: Walk) -> bool:
        return self.covers(walk) and self.withdrawn.isdisjoint(walk.documents)

    def covers(self, walk: Walk) -> bool:
        """Whether the viewer may see what the navigator wrote, which can derive from anything that it was shown."""
        return (
            self.folders.issuperset(walk.folders)
            and self.masked_folders[walk.pk].isdisjoint(walk.folders)
            and self.forbidden.isdisjoint(walk.documents)
            and self.withdrawn.isdisjoint(walk.documents_read)
        )

    def view(self, walk: Walk) -> "WalkView":
        return WalkView(walk, not self.covers(walk))


@dataclass(frozen=True)
class WalkView:
    walk: Walk
    masked: bool

    @property
    def answer(self) -> str:
        return "" if self.masked else self.walk.answer

    @property
    def citations(self) -> list[dict[str, Any]]:
        return [] if self.masked else self.walk.citations

    @property
    def notice(self) -> str:
        if self.masked:
            return _("This answer drew on documents that are not open to you, so it is hidden.")
        if self.walk.status == Status.NOT_FOUND and self.walk.ending == Ending.PASSAGES:
            return _("A keyword search found nothing on this in the regulations that you can read.")
        return str(Ending(self.walk.ending).label) if self.walk.ending else ""


def views(viewer: User, walks: Iterable[Walk]) -> list[WalkView]:
    listed = list(walks)
    return list(map(WalkVisibility.of(viewer, listed).view, listed))


def view(viewer: User, walk: Walk) -> WalkView:
    return views(viewer, [walk])[0]


def last_model_fault() -> Record | None:
    """Why the model last failed, unless it has answered since."""
    fault = Record.objects.filter(kind="restart", data__reason=Ending.MODEL_DOWN).last()
    since = Record.objects.filter(kind="model", number__gt=fault.number if fault else 0)
    return None if since.filter(data__stop_reason="end_turn").exists() else fault
