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
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.access import editable_documents
from knowledge.errors import NotFound
from knowledge.models import Section
from knowledge.models.uploads import Outcome, Upload
from knowledge.parsing import formats
from knowledge.parsing.formats.limits import MAX_FILE_BYTES
from knowledge.sources import uploading
from portal.admin.base import ScopedAdmin, errors_on, paged
from portal.admin.differences import differences
from portal.admin.hierarchy import Hierarchy, folder_field
from portal.admin.revisions import effective_field, revision_of, sections_of
from portal.files import MOST_BYTES, contents
from portal.guard import SignedIn

DOCUMENTS = 10  # Of one file, on a page.
# What became of a file, what would, and the badge's colour.
STATUSES = {
    "imported": (_("Imported"), _("New"), "success"),
    "revised": (_("Revised"), _("Revision"), "success"),
    "unchanged": (_("Unchanged"), _("Unchanged"), ""),
    "failed": (_("Not imported"), _("Cannot be imported"), "error"),
}


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(forms.Form):
    chosen = forms.Field(widget=ManyFiles, error_messages={"required": _("Choose at least one file.")})
    effective = effective_field(_("Leave empty for the date that a file states, or else today."))
    preview = forms.BooleanField(
        label=_("Let me check how the files are split before they are published"), required=False, initial=True
    )


def uploads_of(user: User) -> QuerySet[Any]:
    """With `troubled`, whether any file failed."""
    failures = Outcome.objects.filter(upload=OuterRef("pk"), report__status="failed")
    return uploading.uploads_for(user).annotate(troubled=Exists(failures) | Q(state=Upload.State.FAILED))


@admin.register(Upload)
class UploadAdmin(ScopedAdmin[Upload]):
    routes = {"": "changelist", "add/": "add", "<int:pk>/": "detail", "<int:pk>/files/<int:index>/": "file"}

    def changelist_page(self, request: SignedIn) -> HttpResponse:
        uploads = uploads_of(request.user).select_related("folder").order_by("-pk")
        page = paged(request, uploads.annotate(names=ArrayAgg("attachments__name", order_by="attachments__name")))
        return self.render(request, "uploads/list", _("Your uploads"), page=page)

    def add_page(self, request: SignedIn) -> HttpResponse:
        hierarchy = Hierarchy(request.user)
        form = UploadForm(request.POST or None, request.FILES or None, initial={"folder": request.GET.get("folder")})
        form.fields["folder"] = folder_field(hierarchy, label=_("Into folder"))
        if form.is_valid():
            with errors_on(form):
                files = contents(form.cleaned_data.pop("chosen"))
                upload = uploading.submit(request.user, files=files, **form.cleaned_data)
                return redirect("admin:knowledge_upload_detail", upload.pk)
        return self.render(
            request,
            "uploads/form",
            _("Upload files"),
            form=form,
            has_folders=bool(hierarchy.folders),
            suffixes=",".join([*formats.READERS, ".zip"]),
            limits={"files": settings.DATA_UPLOAD_MAX_NUMBER_FILES, "each": MAX_FILE_BYTES, "total": MOST_BYTES},
        )

    def detail_page(self, request: SignedIn, pk: int) -> HttpResponse:
        upload = _own(request, pk)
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
        hierarchy = Hierarchy(request.user)
        return self.render(
            request,
            "uploads/detail",
            _("Upload to %s") % upload.folder.name,
            upload=upload,
            page=paged(request, sorted(rows, key=lambda row: not row["error"])),
            tally=Counter((row["label"], row["tone"]) for row in rows).most_common(),
            stalled=upload.state == Upload.State.WAITING and timezone.now() - upload.created > uploading.LONGEST_WAIT,
            unread=not hierarchy.grants(upload.folder_id),
            managed=upload.folder_id in hierarchy.managed,
        )

    def file_page(self, request: SignedIn, pk: int, index: int) -> HttpResponse:
        upload = _own(request, pk)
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
        return self.render(request, "uploads/file", reports[index]["path"], upload=upload, page=page)


def _own(request: SignedIn, pk: int) -> Upload:
    if upload := uploading.uploads_for(request.user).select_related("folder").filter(pk=pk).first():
        return upload
    raise NotFound


def _unsaved(sections: list[dict[str, Any]]) -> list[Section]:
    return [
        Section(key=each["id"], position=n, label=each["label"], number=each["number"], paragraphs=each["paragraphs"])
        for n, each in enumerate(sections)
    ]
