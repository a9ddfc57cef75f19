"""The folders that one editor may see, with their paths and readers, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Count
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from knowledge.access import editable_documents, folder_ids
from knowledge.errors import NotFound
from knowledge.models import Folder, Grant, Level

ROWS = 150  # A page of the tree goes one level deeper only while it stays within this many folders.


@dataclass
class Branch:
    folder: Folder
    documents: int  # Its subfolders' included.
    groups: list[str]
    subfolders: int
    branches: list["Branch"] = field(default_factory=list)


class Hierarchy:
    """A folder whose parent is hidden from the user stands at the top, and its path starts with itself."""

    def __init__(self, user: User) -> None:
        self.user = user
        self._all = {folder.pk: folder for folder in Folder.objects.order_by("pk")}
        editable = folder_ids(user, Level.EDIT)
        self.folders = {pk: folder for pk, folder in self._all.items() if pk in editable}
        self.children: dict[int | None, list[Folder]] = defaultdict(list)
        for folder in self.folders.values():
            self.children[folder.parent_id if folder.parent_id in self.folders else None].append(folder)

    @cached_property
    def managed(self) -> frozenset[int]:
        return folder_ids(self.user, Level.MANAGE)

    def get(self, pk: int | str) -> Folder:
        try:
            return self.folders[int(pk)]
        except (KeyError, ValueError):
            raise NotFound from None

    def trail(self, pk: int | None) -> list[Folder]:
        """The folder and those above it, outermost first."""
        folder = self.folders.get(pk or 0)
        return [*self.trail(folder.parent_id), folder] if folder else []

    def path(self, pk: int | None) -> str:
        return " / ".join(folder.name for folder in self.trail(pk))

    def below(self, pk: int | None) -> Iterator[Folder]:
        """Every folder under this one, each before its own subfolders."""
        for folder in self.children[pk]:
            yield folder
            yield from self.below(folder.pk)

    def within(self, pk: int) -> list[int]:
        return [pk, *(folder.pk for folder in self.below(pk))]

    def grants(self, pk: int) -> list[Grant]:
        """A folder's own grants, then those that it inherits."""
        folder = self._all[pk]
        inherited = [] if folder.restricted or folder.parent_id is None else self.grants(folder.parent_id)
        return self._grants[pk] + inherited

    def branches(self, pk: int | None) -> list[Branch]:
        """The tree under a folder, as deep as fits on a page."""
        counts = dict(editable_documents(self.user).values_list("folder").annotate(Count("pk")))

        def sprout(parent: int | None) -> list[Branch]:
            return [
                Branch(
                    folder,
                    sum(counts.get(inner, 0) for inner in self.within(folder.pk)),
                    sorted({grant.group.name for grant in self.grants(folder.pk)}),
                    len(self.children[folder.pk]),
                )
                for folder in self.children[parent]
            ]

        top = level = sprout(pk)
        shown = len(top)
        while level and (shown := shown + sum(branch.subfolders for branch in level)) <= ROWS:
            for branch in level:
                branch.branches = sprout(branch.folder.pk)
            level = [inner for branch in level for inner in branch.branches]
        return top

    @cached_property
    def _grants(self) -> dict[int, list[Grant]]:
        grants = defaultdict(list)
        for grant in Grant.objects.select_related("group").order_by("-level", "group__name"):
            grants[grant.folder_id].append(grant)
        return grants


class LongSelect(forms.Select):
    """Django renders a template for each option, which takes a second for a few thousand folders."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((key, " selected" * (str(key) == str(value)), label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt({**self.attrs, **(attrs or {})}), options)


def folder_field(hierarchy: Hierarchy, among: Any = None, blank: str = "", **options: Any) -> forms.TypedChoiceField:
    """A choice of the user's folders, or of those among some keys, that gives a Folder."""
    offered = [folder.pk for folder in hierarchy.below(None) if among is None or folder.pk in among]
    choices: list[tuple[int | str, str]] = [(pk, hierarchy.path(pk)) for pk in offered]
    if blank or len(choices) > 1:
        choices.insert(0, ("", blank or "—"))
    return forms.TypedChoiceField(
        choices=choices, coerce=hierarchy.get, empty_value=None, widget=LongSelect, required=not blank, **options
    )
