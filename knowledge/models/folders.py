from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import Group
from django.contrib.postgres.fields import ArrayField
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

MAX_DEPTH = 20


class Level(models.IntegerChoices):
    """Each level includes those below it."""

    READ = 1, _("read")
    EDIT = 2, _("edit")
    MANAGE = 3, _("manage")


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
    max_children = models.PositiveSmallIntegerField(
        _("most children of a node"), null=True, blank=True, validators=[MinValueValidator(3)]
    )
    max_top = models.PositiveSmallIntegerField(
        _("most top topics"), null=True, blank=True, validators=[MinValueValidator(2)]
    )
    compact = models.BooleanField(_("fold leaf listings into their parent"), default=False)

    class Meta:
        verbose_name = _("folder")
        verbose_name_plural = _("folders")
        constraints = (models.UniqueConstraint(fields=("parent", "name"), name="folder_name", nulls_distinct=False),)

    def __str__(self) -> str:
        return self.name

    def levels(self, **conditions: Any) -> list[list[int]]:
        """The keys of this folder and of each level below. A subfolder that fails the conditions ends its branch."""
        found, folders = [[self.pk]], Folder.objects.filter(**conditions).values_list("pk", flat=True)
        while level := list(folders.filter(parent__any=found[-1])):
            found.append(level)
        return found

    def subtree(self, **conditions: Any) -> list[int]:
        return [key for level in self.levels(**conditions) for key in level]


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


class ContentMove(models.Model):
    """Content left some folders, by a move or a restriction. Their guides in earlier walks may still tell of it."""

    at = models.DateTimeField(auto_now_add=True, db_index=True)
    version = models.BigIntegerField(db_index=True)
    ancestor_folders = ArrayField(
        models.BigIntegerField()
    )  # The folder that was left, and those above that drew on it.
    folders = ArrayField(models.BigIntegerField())  # Empty if documents were moved on their own.
    documents = ArrayField(models.BigIntegerField())

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.at)

    @classmethod
    def moved_documents(cls) -> models.QuerySet[Any, Any]:
        """The keys of the documents that have ever changed folder, for a subquery."""
        return cls.objects.filter(folders=[]).values(key=models.Func("documents", function="unnest"))


def search_only(folders: Iterable[int | None]) -> set[int]:
    """Those of the folders that are search-only, or lie in one that is."""
    if not (keys := {key for key in folders if key}):
        return set()
    rows = list(Folder.objects.filter(pk__any=keys).values_list("pk", "parent", "search_only"))
    above = search_only(parent for _, parent, marked in rows if not marked)
    return {key for key, parent, marked in rows if marked or parent in above}
