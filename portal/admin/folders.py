"""The folder tree, and who can reach each folder and why."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from knowledge.access import editable_documents, require
from knowledge.actions.folders import delete_folder
from knowledge.errors import NotFound
from knowledge.models import Folder, Grant, Level
from portal.admin.base import ScopedAdmin, errors_on, paged
from portal.admin.documents import listed
from portal.admin.folder_form import LEVELS, FolderForm
from portal.admin.hierarchy import Hierarchy
from portal.guard import SignedIn

SHOWN_DOCUMENTS = 20


@admin.register(Folder)
class FolderAdmin(ScopedAdmin[Folder]):
    routes = {
        "": "changelist",
        "add/": "add",
        "<int:pk>/": "detail",
        "<int:pk>/change/": "change",
        "<int:pk>/people/": "people",
        "<int:pk>/delete/": "delete",
    }

    def changelist_page(self, request: SignedIn) -> HttpResponse:
        hierarchy = Hierarchy(request.user)
        return self.render(request, "folders/list", _("Folders"), branches=hierarchy.branches(None))

    def detail_page(self, request: SignedIn, pk: int) -> HttpResponse:
        hierarchy = Hierarchy(request.user)
        folder = hierarchy.get(pk)
        documents = editable_documents(request.user).filter(folder=folder)
        return self.render(
            request,
            "folders/detail",
            folder.name,
            folder=folder,
            trail=hierarchy.trail(folder.parent_id),
            branches=hierarchy.branches(pk),
            documents=listed(documents)[:SHOWN_DOCUMENTS],
            total=editable_documents(request.user).filter(folder__any=hierarchy.within(pk)).count(),
            access=_access(hierarchy, folder),
            managed=pk in hierarchy.managed,
        )

    def add_page(self, request: SignedIn) -> HttpResponse:
        hierarchy = Hierarchy(request.user)
        if not (hierarchy.folders or request.user.is_superuser):
            raise NotFound
        parent = hierarchy.get(request.GET["parent"]) if request.GET.get("parent") else None
        return self._edit(request, hierarchy, Folder(parent=parent), _("New folder"))

    def change_page(self, request: SignedIn, pk: int) -> HttpResponse:
        require(request.user, Level.MANAGE, pk)
        hierarchy = Hierarchy(request.user)
        return self._edit(request, hierarchy, hierarchy.get(pk), _("Access and settings"))

    def people_page(self, request: SignedIn, pk: int) -> HttpResponse:
        require(request.user, Level.MANAGE, pk)
        hierarchy = Hierarchy(request.user)
        access = _access(hierarchy, hierarchy.get(pk))
        granted = Q(groups__in=[row["group"] for row in access])
        people = User.objects.filter(is_active=True, pk__in=User.objects.filter(granted | Q(is_superuser=True)))
        people = people.annotate(through=ArrayAgg("groups", filter=granted, default=[])).order_by("username")
        if words := request.GET.get("q", "").replace("\0", "").strip():
            people = people.filter(username__icontains=words)
        page = paged(request, people)
        rows = [(person, [row for row in access if row["group"].pk in person.through]) for person in page]
        context = {"trail": hierarchy.trail(pk), "page": page, "rows": rows}
        return self.render(request, "folders/people", _("Who can read this folder"), **context)

    def delete_page(self, request: SignedIn, pk: int) -> HttpResponse:
        require(request.user, Level.MANAGE, pk)
        hierarchy = Hierarchy(request.user)
        folder = hierarchy.get(pk)
        if request.method != "POST":
            return self.render(request, "folders/delete", _("Delete this folder?"), trail=hierarchy.trail(pk))
        delete_folder(request.user, folder)
        messages.success(request, _("The folder “%s” was deleted.") % folder.name)
        return redirect("admin:knowledge_folder_changelist")

    def _edit(self, request: SignedIn, hierarchy: Hierarchy, folder: Folder, title: str) -> HttpResponse:
        form = FolderForm(hierarchy, folder, request.POST or None)
        if form.is_valid():
            with errors_on(form):
                saved = form.save()
                messages.success(request, _("The folder “%s” was saved.") % saved.name)
                return redirect("admin:knowledge_folder_detail", saved.pk)
        trail = hierarchy.trail(folder.pk or folder.parent_id)
        inherited = [row for row in _access(hierarchy, folder) if not row["own"]] if folder.pk else []
        return self.render(request, "folders/form", title, form=form, folder=folder, trail=trail, inherited=inherited)


def _access(hierarchy: Hierarchy, folder: Folder) -> list[dict[str, Any]]:
    """A row for each grant that applies. `source` is None where it comes from a folder that this admin cannot see."""
    grants: list[Grant] = hierarchy.grants(folder.pk)
    members = User.objects.filter(is_active=True, groups__in=[grant.group_id for grant in grants])
    sizes = dict(members.values_list("groups").annotate(Count("pk")))
    return [
        {
            "group": grant.group,
            "level": dict(LEVELS)[Level(grant.level)],
            "members": sizes.get(grant.group_id, 0),
            "own": grant.folder_id == folder.pk,
            "source": hierarchy.folders.get(grant.folder_id),
        }
        for grant in grants
    ]
