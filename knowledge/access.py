"""Who may read what. Every query for content starts here."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Exists, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.database import fetch
from knowledge.errors import NotFound, Refused
from knowledge.models import Change, ChangeSet, Document, Folder, Grant, Level, Revision, Section
from knowledge.models.changes import ChangeSets
from knowledge.models.documents import Revisions, State
from knowledge.models.folders import Folders
from knowledge.models.outlook import Outlook

# The account is read afresh, so that deactivation takes effect in the middle of a walk.
_FOLDERS = """
WITH RECURSIVE account AS (SELECT id, is_superuser FROM auth_user WHERE id = %(user)s AND is_active),
granted AS (
    SELECT folder_id AS id FROM knowledge_grant JOIN auth_user_groups USING (group_id)
    WHERE user_id = (SELECT id FROM account) AND level >= %(level)s
    UNION
    SELECT child.id FROM knowledge_folder child JOIN granted ON child.inherits_from = granted.id
)
SELECT ARRAY(SELECT id FROM granted UNION SELECT id FROM knowledge_folder WHERE (SELECT is_superuser FROM account)),
    (SELECT epoch FROM knowledge_contentversion), (SELECT version FROM knowledge_contentversion)
"""


def folder_ids(user: User, level: Level = Level.READ) -> frozenset[int]:
    """The one access check: the folders where the user holds at least this level."""
    return _access(user, level)[0]


def _access(user: User, level: Level) -> tuple[frozenset[int], UUID, int]:
    """The folders, with the content's epoch and version at that moment."""
    [(folders, epoch, version)] = fetch(_FOLDERS, user=user.pk, level=level.value)
    return frozenset(folders), epoch or UUID(int=0), version or 0


def folders_for(user: User, level: Level) -> Folders:
    return Folder.objects.filter(pk__any=folder_ids(user, level))


def editable_documents(user: User) -> QuerySet[Document]:
    """What an editor sees, withdrawn documents and future revisions included."""
    return Document.objects.filter(folder__any=folder_ids(user, Level.EDIT))


def change_sets_for(user: User) -> ChangeSets:
    """The user's own, and those with a change that they may see."""
    return ChangeSet.objects.filter(Q(user=user) | Q(pk__in=changes_for(user).values("change_set")))


def changes_for(user: User) -> QuerySet[Change]:
    """Those in the folders that the user edits, and what they have themselves proposed in folders that they read."""
    editable = folder_ids(user, Level.EDIT)
    own = Q(change_set__user=user, document__folder__any=folder_ids(user))
    moving_in = Q(folder__any=editable, kind=Change.Kind.MOVE, change_set__state=ChangeSet.State.SUBMITTED)
    return Change.objects.filter(Q(document__folder__any=editable) | own | moving_in).exclude(kind=Change.Kind.ORIGIN)


def changes_to_try(user: User, change_set: ChangeSet) -> QuerySet[Change]:
    """The user's part of an open change set, as long as it is still this version."""
    same = ChangeSet.objects.filter(pk=change_set.pk, version=change_set.version).open()
    theirs = Q(document__folder__any=folder_ids(user, Level.EDIT)) | Q(change_set__user=user)
    return changes_for(user).filter(theirs, change_set__in=same)


def hidden_wordings(user: User) -> Revisions:
    """Those that have not taken effect, and that are neither announced to the user nor theirs to edit."""
    return Revision.objects.exclude(_known_to(user))


def _known_to(user: User) -> Q:
    took_effect = Q(state=State.PUBLISHED, effective__lte=timezone.localdate())
    return took_effect | Q(document__folder__any=folder_ids(user, Level.EDIT)) | Q(pk__in=Reader.of(user).announced())


def require(user: User | None, level: Level, *folders: int | None) -> None:
    """Refuse unless the user holds the level in every folder.

    No user means the operator at the command line. No folder means the top level, which only superusers hold.
    """
    if user is None:
        return
    held: set[int | None] = {*folder_ids(user, level), *([None] if user.is_active and user.is_superuser else [])}
    if not held.issuperset(folders):
        raise NotFound


def grants_on(folders: Collection[int]) -> dict[int, list[Grant]]:
    """Why people can reach each folder: its own grants, then those that it inherits."""
    paths, own = Folder.objects.inheritance(folders), defaultdict(list)
    grants = Grant.objects.filter(folder__any={folder.pk for path in paths.values() for folder in path})
    for grant in grants.select_related("group").order_by("-level", "group__name"):
        own[grant.folder_id].append(grant)
    return {key: [grant for folder in reversed(path) for grant in own[folder.pk]] for key, path in paths.items()}


def reading_more_than(user: User) -> QuerySet[User]:
    """The people who may read some folder that this user may not."""
    beyond = Folder.objects.exclude(pk__any=folder_ids(user))
    granted = Grant.objects.filter(folder__in=beyond).values("group__user")
    return User.objects.filter(Q(pk__in=granted) | Q(Exists(beyond), is_superuser=True))


def user_named(username: str) -> User:
    try:
        return User.objects.get(username=username, is_active=True)
    except User.DoesNotExist:
        raise NotFound(_("There is no active user named “%s”.") % username) from None


@dataclass(frozen=True)
class Reader:
    """What one user may read, as it stands on one day. Make a new one for each request or step."""

    user: User = field(compare=False)  # Readers with the same access are equal, and so share caches.
    folder_ids: frozenset[int]
    day: date
    epoch: UUID
    version: int
    outlook: Outlook = field(default_factory=Outlook)

    @classmethod
    def of(
        cls, user: User, as_of: date | None = None, changes: Sequence[Change] = (), asker: User | None = None
    ) -> Self:
        """`changes` count as applied. With `asker`, only what both may read is open."""
        today = timezone.localdate()
        folders, epoch, version = _access(user, Level.READ)
        reader = cls(user, folders & folder_ids(asker) if asker else folders, as_of or today, epoch, version)
        return replace(reader, outlook=reader._look_ahead(changes)) if changes or reader.day > today else reader

    def _look_ahead(self, changes: Sequence[Change]) -> Outlook:
        today, editable = timezone.localdate(), folder_ids(self.user, Level.EDIT)
        if self.day > today and not editable:
            raise Refused(_("Choose today or an earlier day: %s has not come yet.") % self.day)
        changes = [change for change in changes if change.document.folder_id in self.folder_ids]
        concerned = Q(document__any=[change.document_id for change in changes])
        if self.day > today:
            concerned |= Q(document__due__lte=self.day, document__withdrawn=False)
        published = Revision.objects.filter(concerned, state=State.PUBLISHED, document__folder__any=self.folder_ids)
        known = published.filter(_known_to(self.user)).only("document", "number", "effective", "ends")
        return Outlook.on(self.day, known, changes, self.folder_ids)

    @property
    def reached(self) -> date:
        """The reader's day, or today if that is still to come. Only the outlook goes further."""
        return min(self.day, timezone.localdate())

    def has_in_force(self, revision: Revision) -> bool:
        if revision.document_id in self.outlook.documents:
            return revision.pk in self.outlook.wordings
        return revision.in_force(self.reached)

    def folders(self) -> Folders:
        return Folder.objects.filter(pk__any=self.folder_ids)

    def history(self) -> Revisions:
        """Every wording whose date has come."""
        return Revision.objects.published(self.reached).filter(document__folder__any=self.folder_ids)

    def revisions(self) -> Revisions:
        """The wordings in force: one for each document."""
        stored = self.history().in_force(self.reached)
        if not self.outlook.documents:
            return stored
        instead = Revision.objects.filter(pk__any=self.outlook.wordings, document__folder__any=self.folder_ids)
        return stored.exclude(document__any=self.outlook.documents) | instead

    def first_wordings(self, documents: Collection[int]) -> dict[int, Revision]:
        """By document."""
        wordings = self.history().filter(document__any=documents).select_related("document").defer("text")
        return {revision.document_id: revision for revision in wordings.order_by("-effective", "number")}

    def announced(self) -> Revisions:
        """The wordings that are yet to take effect, and that the reader has been told of."""
        told = Revision.objects.filter(announcements__retracted=False).values("pk")
        coming = Revision.objects.published(date.max).filter(effective__gt=timezone.localdate(), pk__in=told)
        return coming.filter(document__folder__any=self.folder_ids)

    def past_sections(self) -> QuerySet[Section]:
        return _sections_of(self.history())

    def sections(self) -> QuerySet[Section]:
        return _sections_of(self.revisions())


def _sections_of(revisions: Revisions) -> QuerySet[Section]:
    sections = Section.objects.filter(revision__in=revisions)
    return sections.select_related("revision__document").defer("terms", "revision__text")
