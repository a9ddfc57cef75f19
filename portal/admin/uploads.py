"""Uploading files, following the job, and checking its split before it is published."""

from collections import Counter
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import User
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from knowledge.access import editable_documents, folder_ids, grants_on
from knowledge.errors import NotFound
from knowledge.models import Level, Section
from knowledge.models.uploads import Outcome, Upload
from knowledge.parsing import formats
from knowledge.parsing.formats.limits import MAX_FILE_BYTES
from knowledge.sources import uploading
from portal.admin.base import ScopedAdmin, ScopedForm, paged, render
from portal.admin.editable import EditableFolders
from portal.admin.revisions import differences, effective_field, revision_of, sections_of
from portal.files import MOST_BYTES, contents
from portal.guard import SignedIn

DOCUMENTS = 10  # Of one file, on a page.
# Each status's label after an import, its label in a preview, and its badge's colour.
STATUSES = {
    "imported": (_("Imported"), _("New"), "success"),
    "revised": (_("Revised"), _("Revision"), "success"),
    "unchanged": (_("Unchanged"), _("Unchanged"), ""),
    "failed": (_("Not imported"), _("Cannot be imported"), "error"),
}


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(ScopedForm[Upload]):
    chosen = forms.Field(widget=ManyFiles, error_messages={"required": _("Choose at least one file.")})
    effective = effective_field(_("Leave empty for the date that a file states, or else today."))
    preview = forms.BooleanField(
        label=_("Let me check how the files are split before they are published"), required=False, initial=True
    )

    class Meta:
        model = Upload
        fields = ("folder", "effective", "preview")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["folder"] = EditableFolders(self.request.user).field(label=_("Into folder"))


def uploads_of(user: User) -> QuerySet[Any]:
    """With `troubled`, whether any file failed."""
    failures = Outcome.objects.filter(upload=OuterRef("pk"), report__status="failed")
    return uploading.uploads_for(user).annotate(troubled=Exists(failures) | Q(state=Upload.State.FAILED))


@admin.register(Upload)
class UploadAdmin(ScopedAdmin[Upload]):
    list_display = ("files", "folder", "total", "created", "progress")
    list_select_related = ("folder",)
    sortable_by = ("created",)
    actions = None
    form = UploadForm
    add_form_template = "admin/uploads/form.html"
    change_list_template = "admin/uploads/list.html"
    suffixes = ",".join([*formats.READERS, ".zip"])
    limits = {"files": settings.DATA_UPLOAD_MAX_NUMBER_FILES, "each": MAX_FILE_BYTES, "total": MOST_BYTES}

    def get_queryset(self, request: Any) -> Any:
        return uploads_of(request.user).annotate(names=ArrayAgg("attachments__name", order_by="attachments__name"))

    def has_add_permission(self, request: Any) -> bool:
        return True

    def save_model(self, request: Any, obj: Upload, form: Any, change: bool) -> None:
        files = contents(form.cleaned_data["chosen"])
        obj.pk = uploading.submit(request.user, obj.folder, files, obj.effective, obj.preview).pk

    def response_add(self, request: Any, obj: Upload, post_url_continue: str | None = None) -> HttpResponse:
        return redirect("admin:knowledge_upload_detail", obj.pk)

    @admin.display(description=_("File names"))
    def files(self, upload: Any) -> str:
        names = ", ".join(upload.names[:3]) + " …" * (len(upload.names) > 3)
        address = reverse("admin:knowledge_upload_detail", args=[upload.pk])
        return format_html('<a class="title" href="{}">{}</a>', address, names)

    @admin.display(description=_("State"))
    def progress(self, upload: Upload) -> str:
        return render_to_string("admin/uploads/badge.html", {"upload": upload})


def detail(request: SignedIn, pk: int) -> HttpResponse:
    upload = get_object_or_404(uploading.uploads_for(request.user), pk=pk)
    if request.method == "POST":
        (uploading.confirm if "publish" in request.POST else uploading.discard)(request.user, upload)
        return redirect(request.path)
    rows: list[dict[str, Any]] = [
        {
            **report,
            "index": index,
            "label": STATUSES[report["status"]][upload.preview],
            "tone": STATUSES[report["status"]][2],
            "sections": sum(len(document["sections"]) for document in report["documents"]),
        }
        for index, report in enumerate(uploading.reports(request.user, upload))
    ]
    return render(
        request,
        "uploads/detail",
        _("Upload to %s") % upload.folder.name,
        upload=upload,
        page=paged(request, sorted(rows, key=lambda row: not row["error"])),
        tally=Counter((row["label"], row["tone"]) for row in rows).most_common(),
        stalled=upload.state == Upload.State.WAITING and timezone.now() - upload.created > uploading.LONGEST_WAIT,
        unread=not grants_on([upload.folder_id])[upload.folder_id],
        managed=upload.folder_id in folder_ids(request.user, Level.MANAGE),
    )


def file(request: SignedIn, pk: int, index: int) -> HttpResponse:
    upload = get_object_or_404(uploading.uploads_for(request.user), pk=pk)
    reports = uploading.reports(request.user, upload)
    if index >= len(reports):
        raise NotFound
    page = paged(request, reports[index]["documents"], DOCUMENTS)
    stored = editable_documents(request.user).filter(key__in=[document["id"] for document in page])
    keys = dict(stored.values_list("key", "pk"))
    for document in page:
        document["pk"] = keys.get(document["id"])
    if upload.preview and len(reports[index]["documents"]) == 1 and keys:
        old = sections_of(revision_of(request.user, page[0]["pk"]))
        page[0]["differences"] = differences(request.user, old, _unsaved(page[0]["sections"]))
    return render(request, "uploads/file", reports[index]["path"], upload=upload, page=page)


def _unsaved(sections: list[dict[str, Any]]) -> list[Section]:
    return [
        Section(key=each["id"], position=n, label=each["label"], number=each["number"], paragraphs=each["paragraphs"])
        for n, each in enumerate(sections)
    ]
