"""Folders, and who can reach each and why."""

from collections import Counter
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from knowledge.access import editable_documents, folder_ids, folders_for, grants_on, require
from knowledge.actions.folders import delete_folder
from knowledge.database import array
from knowledge.models import Folder, Level
from portal.admin.base import ScopedAdmin, paged, render
from portal.admin.documents import with_dates
from portal.admin.editable import EditableFolders
from portal.admin.folder_form import LEVELS, FolderForm
from portal.guard import SignedIn

SHOWN_DOCUMENTS = 20


@admin.register(Folder)
class FolderAdmin(ScopedAdmin[Folder]):
    introduction = _(
        "Folders decide who reads what. A folder has its parent's readers, unless it is restricted. "
        "Superusers can read every folder."
    )
    list_display = ("folder", "total", "readers")
    search_fields = ("name",)
    actions = None
    form = FolderForm
    change_form_template = "admin/folders/form.html"
    delete_confirmation_template = "admin/folders/delete.html"

    def get_queryset(self, request: Any) -> QuerySet[Folder]:
        position = RawSQL("array_position(%s::bigint[], id)", [array(EditableFolders(request.user).paths)])
        return folders_for(request.user, Level.EDIT).order_by(position)  # Each before its subfolders.

    def has_add_permission(self, request: Any) -> bool:
        return bool(request.user.is_superuser or folder_ids(request.user, Level.EDIT))

    def has_change_permission(self, request: Any, obj: Folder | None = None) -> bool:
        return obj is not None and obj.pk in folder_ids(request.user, Level.MANAGE)

    has_delete_permission = has_change_permission

    def get_changelist_instance(self, request: Any) -> Any:
        listing = super().get_changelist_instance(request)
        _summarise(request.user, EditableFolders(request.user), listing.result_list)
        return listing

    def get_changeform_initial_data(self, request: Any) -> dict[str, Any]:
        return {"parent": EditableFolders(request.user).get(key).pk} if (key := request.GET.get("parent")) else {}

    def render_change_form(self, request: Any, context: dict[str, Any], *args: Any, **kwargs: Any) -> HttpResponse:
        form, folder = context["adminform"].form, context["original"]
        crumbs = form.folders.paths.get(folder.pk if folder else form.initial.get("parent"))
        inherited = [row for row in _access(form.folders, folder) if not row["own"]] if folder else []
        context |= {"form": form, "crumbs": crumbs, "inherited": inherited, "subtitle": None}
        context["title"] = _("Access and settings") if folder else _("New folder")
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: Any, obj: Folder, form: Any, change: bool) -> None:
        saved = form.apply()
        obj.pk, obj.name = saved.pk, saved.name  # For Django's message.

    def response_post_save_change(self, request: Any, obj: Folder) -> Any:
        return redirect("admin:knowledge_folder_detail", obj.pk)

    response_post_save_add = response_post_save_change

    def get_deleted_objects(self, objs: Any, request: Any) -> Any:
        return [], {}, set(), []  # Django would name what the folder holds, hidden subfolders included.

    def delete_model(self, request: Any, obj: Folder) -> None:
        delete_folder(request.user, obj)

    @admin.display(description=_("Folder"))
    def folder(self, folder: Any) -> str:
        return render_to_string("admin/folders/name.html", {"folder": folder})

    @admin.display(description=_("Documents"))
    def total(self, folder: Any) -> str:
        return f"{folder.total:,}"

    @admin.display(description=_("Read by"))
    def readers(self, folder: Any) -> str:
        return render_to_string("admin/folders/readers.html", {"folder": folder})


def detail(request: SignedIn, pk: int) -> HttpResponse:
    folders = EditableFolders(request.user)
    folder = folders.get(pk)
    subfolders = paged(request, [path[-1] for path in folders.paths.values() if path[-2:-1] == [folder]])
    _summarise(request.user, folders, [folder, *subfolders])
    return render(
        request,
        "folders/detail",
        folder.name,
        folder=folder,
        crumbs=folders.paths[pk][:-1],
        page=subfolders,
        documents=with_dates(folder.documents.order_by("pk"))[:SHOWN_DOCUMENTS],
        access=_access(folders, folder),
        managed=pk in folder_ids(request.user, Level.MANAGE),
    )


def people(request: SignedIn, pk: int) -> HttpResponse:
    require(request.user, Level.MANAGE, pk)
    folders = EditableFolders(request.user)
    access = _access(folders, folders.get(pk))
    granted = Q(groups__in=[row["group"] for row in access])
    readers = User.objects.filter(is_active=True, pk__in=User.objects.filter(granted | Q(is_superuser=True)))
    readers = readers.annotate(through=ArrayAgg("groups", filter=granted, default=[])).order_by("username")
    page = paged(request, readers.filter(username__icontains=request.GET.get("q", "").replace("\0", "").strip()))
    rows = [(person, [row for row in access if row["group"].pk in person.through]) for person in page]
    title = _("Who can read this folder")
    return render(request, "folders/people", title, crumbs=folders.paths[pk], page=page, rows=rows)


def _summarise(user: User, folders: EditableFolders, shown: Any) -> None:
    """Give each folder the folders `above` it, the `groups` that read it, and its `total` of documents."""
    paths, grants = folders.paths, grants_on([folder.pk for folder in shown])
    totals: Counter[Folder] = Counter()
    for key, count in editable_documents(user).values_list("folder").annotate(Count("pk")):
        totals.update(dict.fromkeys(paths.get(key, ()), count))
    for folder in shown:
        folder.above, folder.total = paths.get(folder.pk, [])[:-1], totals[folder]
        folder.groups = sorted({grant.group.name for grant in grants[folder.pk]})


def _access(folders: EditableFolders, folder: Folder) -> list[dict[str, Any]]:
    """A row for each grant that applies. `source` is None where it comes from a folder that this admin cannot see."""
    grants = grants_on([folder.pk])[folder.pk]
    members = User.objects.filter(is_active=True, groups__in=[grant.group_id for grant in grants])
    sizes = dict(members.values_list("groups").annotate(Count("pk")))
    return [
        {
            "group": grant.group,
            "level": dict(LEVELS)[Level(grant.level)],
            "members": sizes.get(grant.group_id, 0),
            "own": grant.folder_id == folder.pk,
            "source": folders.paths.get(grant.folder_id, [None])[-1],
        }
        for grant in grants
    ]
