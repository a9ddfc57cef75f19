"""Comparisons as Word files, and originals for readers."""

from collections import defaultdict

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import changes_for, editable_documents
from knowledge.actions import originals
from knowledge.changes.comparison import compare
from knowledge.errors import Refused
from knowledge.models import Change, Section
from portal.admin.base import render
from portal.admin.changes import change_set_of
from portal.admin.editable import EditableFolders
from portal.admin.previews import old_wording, sections_of
from portal.admin.revisions import revision_of
from portal.admin.word import Amendment, comparison_table
from portal.guard import SignedIn

MOST_CHANGES = 100  # The file is made while the browser waits.


def change_set_as_word(request: SignedIn, pk: int) -> FileResponse:
    user, change_set = request.user, change_set_of(request.user, pk)
    visible = changes_for(user).filter(change_set=change_set).select_related("document", "revision", "base")
    changes = list(visible.defer("revision__text", "base__text").order_by("pk")[: MOST_CHANGES + 1])
    if len(changes) > MOST_CHANGES:
        raise Refused(_("One Word file holds up to %d changes. Use each document's Compare page.") % MOST_CHANGES)
    olds = {change: old_wording(user, change) for change in changes if change.kind == Change.Kind.WORDING}
    sections, keys = (
        defaultdict(list),
        [each.pk for change, old in olds.items() for each in (change.revision, old) if each],
    )
    for section in Section.objects.filter(revision__any=keys).defer("terms"):
        sections[section.revision_id].append(section)
    applied, amendments = change_set.applied and timezone.localtime(change_set.applied).date(), []
    for change in changes:
        new, old = change.revision, olds.get(change)
        if new and change in olds:
            rows = compare(sections[old.pk] if old else [], sections[new.pk])
            day = new.effective if applied else change.effective  # It may have been moved since it was published.
            amendments.append(Amendment(new.title, day, new.ends, old.title if old else "", rows))
        else:
            title, action = (new or change.document).title, Change.Kind(change.kind).label
            amendments.append(Amendment(title, change.effective or applied, change.ends, action=action))
    name, file = comparison_table(amendments, change_set.reason, change_set.reference)
    return FileResponse(file, as_attachment=True, filename=name)


def comparison_as_word(request: SignedIn, pk: int, number: int) -> FileResponse:
    new, old = (revision_of(request.user, pk, each) for each in (number, request.GET.get("old", "")))
    rows = compare(sections_of(old), sections_of(new))
    name, file = comparison_table([Amendment(new.title, new.effective, new.ends, old.title, rows)])
    return FileResponse(file, as_attachment=True, filename=name)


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
