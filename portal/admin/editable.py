"""The folders that one editor may see, and a form field for choosing one."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.contrib.auth.models import User

from knowledge.access import folder_ids
from knowledge.errors import NotFound
from knowledge.models import Folder, Level
from portal.admin.base import number_in


class LongSelect(forms.Select):
    template_name = "admin/parts/select.html"  # Django's includes a template for each option, too slow for thousands.


class EditableFolders:
    """Each comes before its subfolders. One whose parent is hidden stands at the top, and its path starts there."""

    def __init__(self, user: User) -> None:
        keys = folder_ids(user, Level.EDIT)
        paths = Folder.objects.filter(pk__any=keys).paths(keys)
        self.paths = {key: paths[key] for key in sorted(paths, key=lambda key: [each.pk for each in paths[key]])}

    def get(self, pk: int | str) -> Folder:
        if not (path := self.paths.get(number_in(pk))):
            raise NotFound
        return path[-1]

    def name(self, pk: int) -> str:
        return " / ".join(folder.name for folder in self.paths[pk])

    def within(self, folder: Folder) -> list[int]:
        return [key for key, path in self.paths.items() if folder in path]

    def field(self, among: Collection[int] | None = None, blank: str = "", **options: Any) -> forms.Field:
        """A choice of these folders, or of some among them, that gives a Folder."""
        choices = [(str(pk), self.name(pk)) for pk in self.paths if among is None or pk in among]
        if blank or len(choices) > 1:
            choices.insert(0, ("", blank or "—"))
        return forms.TypedChoiceField(
            choices=choices, coerce=self.get, empty_value=None, widget=LongSelect, required=not blank, **options
        )
