"""A document's revisions: reading one, comparing two, restoring an old one and cancelling a scheduled one."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import formats, timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from knowledge.access import Reader, editable_documents, folder_ids
from knowledge.actions import documents
from knowledge.changes import comparison, publishing
from knowledge.errors import NotFound
from knowledge.models import Document, Level, Revision, Section
from knowledge.references import checking, resolving
from portal.admin.base import errors_on, number_in, paged, render
from portal.admin.editable import EditableFolders
from portal.guard import SignedIn
from portal.pages.passages import SECTIONS_A_PAGE
from portal.pages.sources import downloadable

TODAY = gettext_lazy("Leave empty for today.")


def history_of(document: Document) -> QuerySet[Revision]:
    return document.revisions.defer("text").annotate(file=F("source__name")).order_by("-number")


def sections_of(revision: Revision) -> QuerySet[Section]:
    return revision.sections.defer("terms").order_by("position")


def revision_of(user: User, document: int, number: int | str | None = None) -> Revision:
    """The revision with this number. Without one: the wording in force, or else the latest."""
    revisions = Revision.objects.filter(document__in=editable_documents(user).filter(pk=document))
    revisions = revisions.select_related("document").order_by("number")
    if number is None:
        found = revisions.in_force(timezone.localdate()).last() or revisions.last()
    else:
        found = revisions.filter(number=number_in(number)).last()
    if found is None:
        raise NotFound
    return found


def effective_field(if_empty: StrOrPromise = TODAY) -> forms.DateField:
    return forms.DateField(
        label=gettext_lazy("Effective date"),
        required=False,
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text=format_lazy("{} {}", if_empty, gettext_lazy("Answers keep to the present wording until that day.")),
    )


def report_publishing(request: SignedIn, revision: Revision | None) -> None:
    """Say what publishing did, which is not always that employees now read this wording."""
    if revision is None:
        messages.info(request, _("This wording is already in force on that day, so nothing was changed."))
        return
    revision.refresh_from_db(fields=["until"])
    facts = {"number": revision.number, "day": formats.date_format(revision.effective)}
    if revision.document.withdrawn:
        messages.warning(request, _("Revision %(number)d was saved, but the document is still withdrawn.") % facts)
    elif revision.state == "scheduled":
        messages.success(request, _("Revision %(number)d will take effect on %(day)s.") % facts)
    elif revision.state == "in_force":
        messages.success(request, _("Revision %(number)d is published and in force.") % facts)
    else:
        message = _("Revision %(number)d was saved as of %(day)s. A wording with a later date stays in force.")
        messages.warning(request, message % facts)


def differences(user: User, old: Iterable[Section], new: Iterable[Section]) -> dict[str, Any]:
    """The `rows` that differ, each with the sections that refer to its old wording, and how many are `unchanged`."""
    rows = comparison.compare(old, new)
    changed = [row for row in rows if row.status != "same"]
    incoming = resolving.referrers(Reader.of(user), [row.old for row in changed if row.old])
    listed = [(row, incoming[row.old.pk] if row.old else []) for row in changed]
    return {"rows": listed, "unchanged": len(rows) - len(changed)}


def detail(request: SignedIn, pk: int, number: int | None = None) -> HttpResponse:
    revision = revision_of(request.user, pk, number)
    document, reader = revision.document, Reader.of(request.user)
    page = paged(request, sections_of(revision), SECTIONS_A_PAGE)
    incoming = resolving.referrers(reader, page)
    broken = checking.broken(reader).filter(section__any=[each.pk for each in page]).values_list("section", "text")
    for section in page:
        section.referrers = incoming[section.pk]
        section.broken = [text for source, text in broken if source == section.pk]
    return render(
        request,
        "documents/detail",
        revision.title,
        document=document,
        revision=revision,
        history=history_of(document),
        downloadable=set(downloadable(reader).filter(document=document).values_list("pk", flat=True)),
        page=page,
        crumbs=EditableFolders(request.user).paths.get(document.folder_id),
        managed=document.folder_id in folder_ids(request.user, Level.MANAGE),
        today=reader.day,
    )


def compare(request: SignedIn, pk: int, number: int) -> HttpResponse:
    new = revision_of(request.user, pk, number)
    history = list(history_of(new.document))
    earlier = next((each.number for each in history if each.number < number and not each.cancelled), number)
    old = revision_of(request.user, pk, request.GET.get("old", earlier))
    return render(
        request,
        "documents/compare",
        _("Old and new wording"),
        document=new.document,
        old=old,
        new=new,
        history=history,
        differences=differences(request.user, sections_of(old), sections_of(new)),
    )


def restore(request: SignedIn, pk: int, number: int) -> HttpResponse:
    revision, current = revision_of(request.user, pk, number), revision_of(request.user, pk)
    form = forms.Form(request.POST or None)
    form.fields |= {"effective": effective_field(), "based_on": forms.IntegerField()}
    if form.is_valid():
        with errors_on(form):
            report_publishing(request, publishing.restore(request.user, revision, **form.cleaned_data))
            return redirect("admin:knowledge_document_detail", pk)
    return render(
        request,
        "documents/restore",
        _("Restore revision %d") % number,
        document=revision.document,
        form=form,
        latest=history_of(revision.document)[0],
        differences=differences(request.user, sections_of(current), sections_of(revision)),
    )


def cancel(request: SignedIn, pk: int, number: int) -> HttpResponse:
    revision = revision_of(request.user, pk, number)
    if request.method == "POST":
        documents.cancel(request.user, revision)
        messages.success(request, _("Revision %d was cancelled. You can still restore its wording.") % number)
    return redirect("admin:knowledge_document_detail", pk)
