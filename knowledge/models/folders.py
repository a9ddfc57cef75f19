from collections.abc import Collection, Iterable
from typing import Self, TypeVar

from django.contrib.auth.models import Group
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext_lazy as _

from knowledge.database import array

MAX_DEPTH = 20
Row = TypeVar("Row", bound=models.Model)


class Level(models.IntegerChoices):
    """Each level includes those below it."""

    READ = 1, _("read")
    EDIT = 2, _("edit")
    MANAGE = 3, _("manage")


class Hierarchy(models.QuerySet[Row]):
    """Rows that each name their parent, in the column `link`."""

    def above(self, keys: Iterable[int], link: str = "parent_id") -> Self:
        """These rows and their ancestors."""
        return self._traverse(keys, "id", link)

    def below(self, keys: Iterable[int], link: str = "parent_id") -> Self:
        """These rows and their descendants."""
        return self._traverse(keys, link, "id")

    def _traverse(self, keys: Iterable[int], match: str, take: str) -> Self:
        # The arrays make Postgres look each row up in an index, where a join might read the whole table.
        step = f"SELECT unnest(ARRAY(SELECT {take} FROM {self.model._meta.db_table} WHERE {match} = key)) FROM found"
        found = f"WITH RECURSIVE found(key) AS (SELECT unnest(%s::bigint[]) UNION {step}) SELECT key FROM found"
        return self.filter(pk__in=RawSQL(f"SELECT unnest(ARRAY({found}))", [array(keys)]))


class Folders(Hierarchy["Folder"]):
    def paths(self, keys: Collection[int], link: str = "parent_id") -> dict[int, list["Folder"]]:
        """For each key, the folders from the top down to it. A path stops short of any folder outside this query."""
        folders = self.above(keys, link).in_bulk()

        def path(key: int) -> list[Folder]:
            return [*path(getattr(folders[key], link)), folders[key]] if key in folders else []

        return {key: path(key) for key in keys}

    def inheritance(self, keys: Collection[int]) -> dict[int, list["Folder"]]:
        """For each key, the folders whose grants apply to it, from the top down to itself."""
        return self.paths(keys, "inherits_from")


class Folder(models.Model):
    name = models.CharField(_("name"), max_length=255)
    parent = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="subfolders", verbose_name=_("parent folder")
    )
    restricted = models.BooleanField(
        _("restricted"), default=False, help_text=_("Only this folder's own grants apply, not those of its parent.")
    )
    contact = models.CharField(
        _("contact"), max_length=255, blank=True, help_text=_("Whom employees should ask when no answer is found.")
    )
    search_only = models.BooleanField(
        _("search only"), default=False, help_text=_("For minutes or chat logs: searchable, but no guides are written.")
    )
    needs_approval = models.BooleanField(
        _("changes need approval"),
        default=False,
        help_text=_("Here and in subfolders, a manager other than the author must approve each change."),
    )
    share_originals = models.BooleanField(_("readers may download the original files"), default=False)
    max_children = models.PositiveSmallIntegerField(
        _("most children of a node"), null=True, blank=True, validators=[MinValueValidator(3)]
    )
    max_top = models.PositiveSmallIntegerField(
        _("most top topics"), null=True, blank=True, validators=[MinValueValidator(2)]
    )
    compact = models.BooleanField(_("fold leaf listings into their parent"), default=False)
    # The rule of inheritance: a folder has its parent's grants too, unless it is restricted.
    inherits_from = models.GeneratedField(
        expression=models.Case(models.When(restricted=False, then="parent")),
        output_field=models.BigIntegerField(null=True),
        db_persist=True,
        db_index=True,
    )

    objects = Folders.as_manager()

    class Meta:
        verbose_name = _("folder")
        verbose_name_plural = _("folders")
        constraints = (models.UniqueConstraint(fields=("parent", "name"), name="folder_name", nulls_distinct=False),)

    def __str__(self) -> str:
        return self.name

    def subtree(self, link: str = "parent_id") -> list[int]:
        """The keys of this folder and of those below it."""
        return list(Folder.objects.below([self.pk], link).values_list("pk", flat=True))


class Grant(models.Model):
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="grants", verbose_name=_("folder"))
    group = models.ForeignKey(Group, models.CASCADE, related_name="grants", verbose_name=_("group"))
    level = models.PositiveSmallIntegerField(_("level"), choices=Level.choices, default=Level.READ)

    class Meta:
        verbose_name = _("grant")
        verbose_name_plural = _("grants")
        constraints = (models.UniqueConstraint(fields=("folder", "group"), name="one_grant_a_group"),)

    def __str__(self) -> str:
        return f"{self.group}: {self.get_level_display()}"


def with_setting(setting: str, folders: Collection[int]) -> set[int]:
    """Those of the folders that have a setting such as `search_only` on, or lie in one that has."""
    paths = Folder.objects.paths(folders)
    return {key for key, path in paths.items() if any(getattr(folder, setting) for folder in path)}
