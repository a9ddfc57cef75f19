"""The form for a folder's name, place, access and tree settings."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from knowledge.access import folder_ids, require
from knowledge.actions.folders import save_folder, set_grant
from knowledge.errors import Refused
from knowledge.models import Folder, Level
from knowledge.transactions import write_transaction
from portal.admin.base import ScopedForm
from portal.admin.editable import EditableFolders

TREE = ("search_only", "max_children", "max_top", "compact")
LEVELS = ((Level.READ, _("Can read")), (Level.EDIT, _("Can edit")), (Level.MANAGE, _("Can manage")))


class FolderForm(ScopedForm[Folder]):
    """Saves only the fields that were changed on the page, so a page left open cannot undo another admin's change."""

    class Meta:
        model = Folder
        # Without the parent, which is added below, Django leaves it to `save_folder` to check that the name is free.
        fields = ("name", "contact", "needs_approval", "restricted", *TREE)
        help_texts = {
            "max_children": _("Wider nodes are grouped into topics. Leave empty for the default."),
            "max_top": _("Topics directly under this folder. Leave empty for the default."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user, folder = self.request.user, self.instance
        self.folders, self.managed = EditableFolders(self.user), folder_ids(self.user, Level.MANAGE)
        self.groups = Group.objects.order_by("name").in_bulk()
        places = self.managed - set(self.folders.within(folder)) if folder.pk else None
        blank = str(_("(top level)")) if self.user.is_superuser else ""
        self.fields["parent"] = self.folders.field(places, blank, label=_("Inside"))
        self.initial.setdefault("parent", folder.parent_id)
        if folder.pk and not (self.user.is_superuser or folder.parent_id in self.managed):
            del self.fields["parent"], self.fields["restricted"]
        if self.managed or self.user.is_superuser:
            self._add_grants()
        else:
            del self.fields["restricted"], self.fields["needs_approval"]
        for name, field in self.fields.items():
            field.show_hidden_initial = bool(folder.pk) and name in self.initial

    def _add_grants(self) -> None:
        granted = dict(self.instance.grants.values_list("group", "level")) if self.instance.pk else {}
        for pk, level in granted.items():
            self.initial[f"grant_{pk}"] = level
            self.fields[f"grant_{pk}"] = forms.TypedChoiceField(
                label=self.groups[pk].name, choices=[*LEVELS, (0, _("Remove"))], coerce=int, required=False
            )
        if others := [(pk, group.name) for pk, group in self.groups.items() if pk not in granted]:
            self.fields["group"] = forms.TypedChoiceField(
                label=_("Add a group"), choices=[("", "—"), *others], coerce=int, required=False
            )
        if self.user.is_superuser:
            self.fields["new_group"] = forms.CharField(
                label=_("Or create a group") if others else _("Create a group"),
                max_length=150,
                required=False,
                help_text=_("For example, Employees. You add people to it afterwards."),
            )
        if others or self.user.is_superuser:
            self.fields["level"] = forms.TypedChoiceField(
                label=_("What the added group may do"),
                choices=LEVELS,
                coerce=int,
                required=False,
                help_text=_("Editors also write documents. Managers also decide who has access."),
            )

    def parts(self) -> dict[str, list[forms.BoundField]]:
        names = {
            "about": ("name", "parent", "contact", "needs_approval"),
            "restricted": ("restricted",),
            "grants": [name for name in self.fields if name.startswith("grant_")],
            "adding": ("group", "new_group", "level"),
            "tree": TREE,
        }
        return {part: [self[name] for name in each if name in self.fields] for part, each in names.items()}

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        parent = data.get("parent")
        sets_access = any(map(data.get, ("restricted", "group", "needs_approval")))
        if sets_access and parent and not self.instance.pk and parent.pk not in self.managed:
            raise forms.ValidationError(_("Only a manager of the parent folder can set who has access."))

    def apply(self) -> Folder:
        with write_transaction(self.user):
            folder = get_object_or_404(Folder, pk=self.instance.pk) if self.instance.pk else Folder()
            for name in self.changed_data if folder.pk else self.fields:
                if hasattr(Folder, name):
                    setattr(folder, name, self.cleaned_data[name])
            grants = self._grants()
            if not (folder.pk or folder.restricted or grants):
                return save_folder(self.user, folder)
            # Rights are checked once, before the change: midway, the manager may for a moment hold no grant here.
            require(self.user, Level.MANAGE, folder.pk or folder.parent_id)
            save_folder(self.user, folder)
            for group, level in grants.items():
                set_grant(None, folder, group, level)  # The enclosing write names the user in the audit log.
            if folder.pk not in folder_ids(self.user, Level.MANAGE):
                raise Refused(_("That would lock you out of this folder: let one of your own groups manage it."))
        return folder

    def _grants(self) -> dict[Group, Level | None]:
        data = self.cleaned_data
        grants = {
            self.groups[int(name.removeprefix("grant_"))]: Level(data[name]) if data[name] else None
            for name in self.changed_data
            if name.startswith("grant_") and data[name] != ""
        }
        added = [self.groups[data["group"]]] if data.get("group") else []
        if name := data.get("new_group"):
            added.append(Group.objects.get_or_create(name=name)[0])
        return grants | dict.fromkeys(added, Level(data.get("level") or Level.READ))
