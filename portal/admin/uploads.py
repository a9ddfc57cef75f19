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

from agent.audit.chain import storable_text
from knowledge.access import changes_for, editable_documents, folder_ids, grants_on
from knowledge.changes import checks
from knowledge.changes.questions import choices_in, day_in
from knowledge.changes.reports import Report
from knowledge.errors import NotFound, Refused
from knowledge.models import Change, Level
from knowledge.models.folders import with_setting
from knowledge.models.uploads import Outcome, Upload
from knowledge.parsing import formats
from knowledge.parsing.formats.limits import MAX_FILE_BYTES
from knowledge.sources import uploading
from portal.admin import proposing, references
from portal.admin.base import ScopedAdmin, ScopedForm, number_in, paged, render
from portal.admin.editable import EditableFolders
from portal.admin.previews import previews
from portal.files import MOST_BYTES, contents
from portal.guard import SignedIn

DOCUMENTS = 10  # Of one file, on a page.
# Each status's label after an import, its label in a preview, and its badge's colour.
STATUSES = {
    "imported": (_("Imported"), _("New"), "success"),
    "revised": (_("Revised"), _("Revision"), "success"),
    "unchanged": (_("Unchanged"), _("Unchanged"), ""),
    "failed": (_("Not imported"), _("Cannot be imported"), "error"),
    "question": (_("Waits for your answer"), _("Waits for your answer"), "warning"),
}


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(ScopedForm[Upload]):
    chosen = forms.Field(widget=ManyFiles, error_messages={"required": _("Choose at least one file.")})
    effective = proposing.effective_field()
    ends = proposing.ends_field()
    revises = forms.CharField(required=False, widget=forms.HiddenInput)
    preview = forms.BooleanField(
        label=_("Let me check how the files are split before they are published"), required=False, initial=True
    )

    class Meta:
        model = Upload
        fields = ("folder", "preview")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["folder"] = EditableFolders(self.request.user).field(label=_("Into folder"))
        self.revised = (
            editable_documents(self.request.user).filter(key=storable_text(self["revises"].value() or "")).first()
        )
        proposing.offer_change_sets(self.request, self)


def uploads_of(user: User) -> QuerySet[Any]:
    """With `troubled`, whether any file failed, and `asking`, whether one waits for an answer."""
    failures = Outcome.objects.filter(upload=OuterRef("pk"), report__status="failed")
    asking = Exists(failures.filter(report__has_key="options"))
    return uploading.uploads_for(user).annotate(troubled=Exists(failures) | Q(state=Upload.State.FAILED), asking=asking)


@admin.register(Upload)
class UploadAdmin(ScopedAdmin[Upload]):
    list_display = ("files", "folder", "total", "created", "progress")
    list_select_related = ("folder", "change_set")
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
        data = form.cleaned_data
        files, change_set = contents(data["chosen"]), data.get("change_set")
        preview = obj.preview or bool(change_set or with_setting("needs_approval", [obj.folder_id]))
        obj.pk = uploading.submit(request.user, obj.folder, files, choices_in(data), preview, change_set).pk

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
        _decide(request, upload)
        return redirect(request.path)
    change_set = upload.change_set if upload.state == Upload.State.PREVIEWED else None
    changes = checks.load(change_set.changes.all()) if change_set else []
    visible = set(changes_for(request.user).filter(upload=upload).values_list("pk", flat=True))
    previewed = upload.state != Upload.State.DONE and (upload.preview or bool(change_set))
    rows = [_row(index, report, previewed) for index, report in enumerate(uploading.reports(request.user, upload))]
    return render(
        request,
        "uploads/detail",
        _("Upload to %s") % upload.folder.name,
        upload=upload,
        page=paged(request, sorted(rows, key=lambda row: not row["error"])),
        asking=not upload.active and any("options" in row for row in rows),
        change_set=change_set,
        publishable=any(not row["error"] for row in rows),
        # Its own page asks for a reason, and shows what else the set holds.
        through_set=change_set and (checks.unapproved(change_set, changes) or any(c.upload_id != pk for c in changes)),
        conflicts=[cause for change, cause in checks.conflicts(changes).items() if change.pk in visible][:10],
        redirects=references.redirects(request.user, change_set) if change_set else [],
        tally=Counter((row["label"], row["tone"]) for row in rows).most_common(),
        stalled=upload.state == Upload.State.WAITING and timezone.now() - upload.created > uploading.LONGEST_WAIT,
        unread=not grants_on([upload.folder_id])[upload.folder_id],
        managed=upload.folder_id in folder_ids(request.user, Level.MANAGE),
    )


def _row(index: int, report: Report, previewed: bool) -> dict[str, Any]:
    done, planned, tone = STATUSES["question" if "options" in report else report["status"]]
    return {
        **report,
        "index": index,
        "day": day_in(report["documents"][0].get("effective")) if report["documents"] else None,
        "label": planned if previewed else done,
        "tone": tone,
        "sections": sum(len(document["sections"]) for document in report["documents"]),
    }


def _decide(request: SignedIn, upload: Upload) -> None:
    sent = request.POST
    if "publish" in sent:
        uploading.confirm(request.user, upload, number_in(sent["publish"]) if sent["publish"] else None)
    elif "again" in sent:
        uploading.preview_again(request.user, upload)
    elif "answer" in sent:
        picks = {number_in(name[5:]): number_in(sent[name]) for name in sent if name.startswith("file-")}
        if not picks:
            raise Refused(_("Choose an answer first."))
        uploading.answer(request.user, upload, picks)
    else:
        uploading.discard(request.user, upload)


def file(request: SignedIn, pk: int, index: int) -> HttpResponse:
    upload = get_object_or_404(uploading.uploads_for(request.user), pk=pk)
    reports = uploading.reports(request.user, upload)
    if index >= len(reports):
        raise NotFound
    changes = changes_for(request.user).filter(upload=upload, file=index).order_by("pk").values_list("pk", flat=True)
    if changes:
        page = paged(request, changes, DOCUMENTS)
        shown = previews(request.user, Change.objects.filter(pk__any=page))
        return render(request, "uploads/file", reports[index]["path"], upload=upload, page=page, previews=shown)
    page = paged(request, reports[index]["documents"], DOCUMENTS)
    stored = editable_documents(request.user).filter(key__in=[document["id"] for document in page])
    keys = dict(stored.values_list("key", "pk"))
    for document in page:
        document["pk"] = keys.get(document["id"])
    return render(request, "uploads/file", reports[index]["path"], upload=upload, page=page)
