"""Who may read what. Every query for content starts here."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self
from uuid import UUID

from django.contrib.auth.models import Group, User
from django.db.models import Field, ForeignObject, Lookup, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.database import array, fetch
from knowledge.errors import NotFound, Refused
from knowledge.models import Document, Folder, Grant, Level, Revision, Section

# The account is read afresh, so that deactivation takes effect in the middle of a walk.
_FOLDERS = """
WITH RECURSIVE account AS (SELECT id, is_superuser FROM auth_user WHERE id = %(user)s AND is_active),
granted AS (
    SELECT folder_id AS id FROM knowledge_grant JOIN auth_user_groups USING (group_id)
    WHERE user_id = (SELECT id FROM account) AND level >= %(level)s
    UNION
    SELECT child.id FROM knowledge_folder child JOIN granted ON child.parent_id = granted.id WHERE NOT child.restricted
)
SELECT ARRAY(SELECT id FROM granted UNION SELECT id FROM knowledge_folder WHERE (SELECT is_superuser FROM account)),
    (SELECT epoch FROM knowledge_contentversion), (SELECT version FROM knowledge_contentversion)
"""


def folder_ids(user: User, level: Level = Level.READ) -> frozenset[int]:
    """The one access check: the folders where the user holds at least this level."""
    return _access(user, level)[0]


def _access(user: User, level: Level) -> tuple[frozenset[int], UUID, int]:
    """The folders, and the clock's epoch and version at that moment."""
    [(folders, epoch, version)] = fetch(_FOLDERS, user=user.pk, level=level.value)
    return frozenset(folders), epoch or UUID(int=0), version or 0


def folders_for(user: User, level: Level) -> QuerySet[Folder]:
    return Folder.objects.filter(pk__any=folder_ids(user, level))


def editable_documents(user: User) -> QuerySet[Document]:
    """What an editor sees, withdrawn documents and future revisions included."""
    return Document.objects.filter(folder__any=folder_ids(user, Level.EDIT))


def require(user: User | None, level: Level, *folders: int | None) -> None:
    """Refuse unless the user holds the level in every folder.

    No user means the operator at the command line. No folder means the top level, which only superusers hold.
    """
    if user is None:
        return
    held: set[int | None] = {*folder_ids(user, level), *([None] if user.is_active and user.is_superuser else [])}
    if not held.issuperset(folders):
        raise NotFound


def grants_on(folder: Folder) -> list[Grant]:
    """Why people can reach a folder: its own grants, then those that it inherits."""
    grants = list(folder.grants.select_related("group", "folder"))
    return grants if folder.restricted or folder.parent is None else grants + grants_on(folder.parent)


def groups_on(folder: Folder) -> dict[Group, Level]:
    """The highest level that each group holds in a folder."""
    levels: dict[Group, Level] = defaultdict(lambda: Level.READ)
    for grant in grants_on(folder):
        levels[grant.group] = max(levels[grant.group], Level(grant.level))
    return dict(levels)


def user_named(username: str) -> User:
    try:
        return User.objects.get(username=username, is_active=True)
    except User.DoesNotExist:
        raise NotFound(_("There is no active user named “%s”.") % username) from None


@dataclass(frozen=True)
class Reader:
    """What one user may read, as it stood on one day. Make a new one for each request or step."""

    user: User = field(compare=False)  # Readers with the same access are equal, and so share caches.
    folder_ids: frozenset[int]
    day: date
    epoch: UUID
    version: int

    @classmethod
    def of(cls, user: User, as_of: date | None = None) -> Self:
        today = timezone.localdate()
        if as_of and as_of > today:
            raise Refused(_("Choose today or an earlier day: %s has not come yet.") % as_of)
        folders, epoch, version = _access(user, Level.READ)
        return cls(user, folders, as_of or today, epoch, version)

    def folders(self) -> QuerySet[Folder]:
        return Folder.objects.filter(pk__any=self.folder_ids)

    def history(self) -> QuerySet[Revision]:
        """Every wording whose date has come."""
        return Revision.objects.filter(**self._published(""))

    def revisions(self) -> QuerySet[Revision]:
        """The wordings in force: one for each document."""
        return self.history().filter(until__gt=self.day)

    def past_sections(self) -> QuerySet[Section]:
        """The sections of every wording whose date has come, each with its revision and document."""
        sections = Section.objects.filter(**self._published("revision__"))
        return sections.select_related("revision__document").defer("terms", "revision__text")

    def sections(self) -> QuerySet[Section]:
        """The sections in force, each with its revision and document."""
        return self.past_sections().filter(revision__until__gt=self.day)

    def _published(self, prefix: str) -> dict[str, object]:
        conditions = {
            "document__folder__any": self.folder_ids,
            "document__withdrawn": False,
            "effective__lte": self.day,
            "cancelled": False,
        }
        return {prefix + name: value for name, value in conditions.items()}


@ForeignObject.register_lookup
@Field.register_lookup
class AnyOf(Lookup[Any]):
    """`__in` for integer keys, sent as one array: thousands of folders then cost next to nothing to compile."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::bigint[])", (*params, array(self.rhs))
