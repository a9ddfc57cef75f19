"""Comparisons as Word files, and originals for readers."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from knowledge.access import editable_documents
from knowledge.actions import originals
from portal.admin.base import render
from portal.admin.editable import EditableFolders
from portal.guard import SignedIn


def share_document(request: SignedIn, pk: int) -> HttpResponse:
    document = get_object_or_404(editable_documents(request.user), pk=pk)
    if request.method == "POST":
        originals.share_document(request.user, document, "share" in request.POST)
        messages.success(request, _("The setting was saved."))
    return redirect("admin:knowledge_document_detail", pk)


def share_folder(request: SignedIn, pk: int) -> HttpResponse:
    folders = EditableFolders(request.user)
    folder = folders.get(pk)
    if request.method == "POST":
        originals.share_folder(request.user, folder, "share" in request.POST)
        messages.success(request, _("The setting was saved."))
        return redirect("admin:knowledge_folder_originals", pk)
    inherited = originals.sharing_folders().filter(pk=folder.inherits_from).exists()
    context = {"crumbs": folders.paths[pk], "shared": folder.share_originals, "inherited": inherited}
    return render(request, "folders/originals", _("Original files"), **context)


PAGES = [
    ("knowledge/document/<int:pk>/original/", share_document, "knowledge_document_original"),
    ("knowledge/folder/<int:pk>/originals/", share_folder, "knowledge_folder_originals"),
]
