"""Looking at a stored walk. What it took from folders that the viewer may not read now is masked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from django.contrib.auth.models import User
from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.db.models import BigIntegerField, Exists, Func, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from agent.models import Ending, Record, Status, Walk
from knowledge.access import folder_ids
from knowledge.database import array
from knowledge.errors import NotFound
from knowledge.models import ContentMove, Document, Folder


def is_reviewer(user: User) -> bool:
    """Asked afresh, where `has_perm` would remember its answer for the length of a stream or an export."""
    return User.objects.with_perm("agent.review_walks").filter(pk=user.pk).exists()


def own_walks(user: User) -> QuerySet[Walk]:
    return Walk.objects.filter(user=user)


def reviewable_walks(user: User) -> QuerySet[Walk]:
    if not is_reviewer(user):
        raise NotFound
    return Walk.objects.all()


def readable_by(user: User) -> Q:
    """The walks whose answers a reviewer may see: `WalkVisibility.sees_answer`, as a filter."""
    folders = folder_ids(user)
    since = ContentMove.objects.filter(at__gt=OuterRef("started"), ancestor_folders__overlap=OuterRef("folders"))
    return Q(_sources_readable(folders), ~Exists(since.exclude(_sources_readable(folders))))


def unreadable(documents: Iterable[int], folders: frozenset[int]) -> QuerySet[Document]:
    """Those of the documents that are withdrawn, or lie outside these folders."""
    return Document.objects.filter(Q(withdrawn=True) | ~Q(folder__any=folders), pk__any=documents)


def _sources_readable(folders: frozenset[int]) -> Q:
    """For a walk or a move: all that it holds is in these folders now, wherever it was then."""
    moved = ContentMove.objects.filter(folders=[]).values(key=Func("documents", function="unnest"))
    elsewhere = Document.objects.filter(pk__in=moved).exclude(folder__any=folders).values("pk")
    keys = Cast(Value(array(folders)), ArrayField(BigIntegerField()))  # A list would be compiled item by item.
    return Q(folders__contained_by=keys) & ~Q(documents__overlap=ArraySubquery(elsewhere))


def _masked_folders(folders: frozenset[int], walks: list[Walk]) -> dict[UUID, set[int]]:
    """For each walk, the folders whose guides then told of content that has since left these folders."""
    masked: dict[UUID, set[int]] = defaultdict(set)
    later = ContentMove.objects.filter(at__gt=min(walk.started for walk in walks))
    for move in later.exclude(_sources_readable(folders)).only("at", "ancestor_folders") if later.exists() else ():
        for walk in walks:
            masked[walk.pk].update(move.ancestor_folders if move.at > walk.started else ())
    return masked


@dataclass(frozen=True)
class WalkVisibility:
    """What one viewer may see of some walks."""

    reviewer: bool
    folders: frozenset[int]
    forbidden: frozenset[int]  # Those of the walks' documents that are now in other folders.
    withdrawn: frozenset[int]  # Gone for employees. Reviewers must still see what people were told.
    masked_folders: dict[UUID, set[int]]  # By walk.

    @classmethod
    def of(cls, viewer: User, walks: list[Walk], *, for_model: bool = False) -> Self:
        """A model is given only what the viewer could read afresh."""
        reviewer, own = not for_model and is_reviewer(viewer), all(walk.user_id == viewer.pk for walk in walks)
        if not (reviewer or own):
            raise NotFound
        folders, documents = folder_ids(viewer), {key for walk in walks for key in walk.documents}
        gone = dict(unreadable(documents, folders).values_list("pk", "folder"))
        others = {key for walk in walks for key in walk.folders} - folders
        if others and not for_model and (viewer.is_superuser or own):
            # Only an empty folder can be deleted, which leaves nothing to hide from those who had it.
            folders |= others - Folder.objects.only("pk").in_bulk(others).keys()
        forbidden = frozenset(key for key, folder in gone.items() if folder not in folders)
        masking = walks and (for_model or not viewer.is_superuser)
        masked = _masked_folders(folders, walks) if masking else defaultdict(set)
        return cls(reviewer, folders, forbidden, frozenset(() if reviewer else gone), masked)

    def allows(self, folder: int | None, document: int | None) -> bool:
        in_folder = folder is None or folder in self.folders
        return in_folder and document not in self.forbidden and document not in self.withdrawn

    def sees_all(self, walk: Walk) -> bool:
        """Whether the viewer may also see every title that the walk had listed."""
        return self.sees_answer(walk) and self.withdrawn.isdisjoint(walk.documents)

    def sees_answer(self, walk: Walk) -> bool:
        """Whether the viewer may see what the navigator wrote, which can derive from anything that it was shown."""
        return (
            self.folders.issuperset(walk.folders)
            and self.masked_folders[walk.pk].isdisjoint(walk.folders)
            and self.forbidden.isdisjoint(walk.documents)
            and self.withdrawn.isdisjoint(walk.documents_read)
        )

    def view(self, walk: Walk) -> "WalkView":
        return WalkView(walk, not self.sees_answer(walk))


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
