"""Announcing changes, and seeing who has confirmed."""

from hashlib import sha256
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Exists, Max, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.access import changes_for, editable_documents, folder_ids
from knowledge.changes import announced, announcing
from knowledge.errors import Conflict
from knowledge.models import Change, Level, Revision
from knowledge.models.announcements import Announcement
from knowledge.models.documents import Revisions
from portal.admin.base import PAGE, errors_on, number_in, paged, render
from portal.admin.changes import change_set_of
from portal.admin.editable import EditableFolders
from portal.admin.revisions import revision_of
from portal.guard import SignedIn
from portal.pages.spreadsheets import BYTE_ORDER_MARK, csv_lines
from portal.templatetags.wording import full_name

IS_ANNOUNCED = Exists(announced.STANDING.filter(revisions=OuterRef("pk")))


class AnnounceForm(forms.Form):
    message = forms.CharField(
        label=gettext_lazy("Message to readers"),
        max_length=announcing.LONGEST_MESSAGE,
        required=False,
        widget=forms.Textarea({"rows": 4}),
    )
    shown = forms.CharField()  # A digest of the wordings that the page listed.


def listing(request: SignedIn) -> HttpResponse:
    revisions = Revision.objects.filter(document__in=editable_documents(request.user), announcements__isnull=False)
    revisions = revisions.annotate(announced=Max("announcements__created"), stands=IS_ANNOUNCED)
    page = paged(request, revisions.select_related("document").defer("text").order_by("-announced", "pk"))
    progress = announced.progress(list(page))
    return render(
        request,
        "announcements/list",
        _("Announcements"),
        page=page,
        rows=[(revision, *progress[revision.pk]) for revision in page],
        corrections=announced.unannounced_corrections(request.user).defer("text").order_by("pk")[:PAGE],
    )


def for_change_set(request: SignedIn, pk: int) -> HttpResponse:
    changes = changes_for(request.user).filter(change_set=change_set_of(request.user, pk))
    dated = changes.filter(kind__in=(Change.Kind.WORDING, Change.Kind.REDATE), change_set__applied__isnull=False)
    revisions = announced.announceable(request.user).filter(pk__in=dated.values("revision"))
    places, paths = set(revisions.values_list("document__folder", flat=True)), EditableFolders(request.user).paths
    if chosen := request.GET.get("folder"):
        revisions = revisions.filter(document__folder=number_in(chosen))
    return _announce(request, revisions, folders=[path for key, path in paths.items() if key in places], chosen=chosen)


def for_revision(request: SignedIn, pk: int, number: int) -> HttpResponse:
    revision = revision_of(request.user, pk, number)
    if request.method != "POST" and announced.STANDING.filter(revisions=revision).exists():
        return redirect("admin:knowledge_document_confirmations", pk, number)
    return _announce(request, announced.announceable(request.user).filter(pk=revision.pk), document=revision.document)


def _announce(request: SignedIn, revisions: Revisions, **context: Any) -> HttpResponse:
    keys, form = sorted(revisions.values_list("pk", flat=True)), AnnounceForm(request.POST or None)
    digest = sha256(str(keys).encode()).hexdigest()
    if keys and form.is_valid():
        with errors_on(form):
            if form.cleaned_data["shown"] != digest:
                raise Conflict(_("The wordings to announce have changed since you opened this page. Check them."))
            announcing.announce(request.user, keys, form.cleaned_data["message"])
            messages.success(request, _("It is announced. Readers see it on their home page until they confirm."))
            return redirect("admin:knowledge_announcement_changelist")
    hidden = announced.announceable(request.user).filter(effective__gt=timezone.localdate()).exclude(pk__any=keys)
    before = hidden.filter(document=OuterRef("document"), effective__lt=OuterRef("effective"))
    shown = revisions.annotate(follows_unannounced=Exists(before)).defer("text").order_by("pk")[:PAGE]
    context |= {"form": form, "digest": digest, "revisions": shown, "more": max(len(keys) - PAGE, 0)}
    return render(request, "announcements/announce", _("Announce"), **context)


def confirmations(request: SignedIn, pk: int, number: int) -> HttpResponse:
    user, revision = request.user, revision_of(request.user, pk, number)
    if "retract" in request.POST:
        announcing.retract(user, get_object_or_404(revision.announcements, pk=number_in(request.POST["retract"])))
        messages.success(request, _("The announcement was retracted."))
        return redirect("admin:knowledge_announcement_changelist")
    latest = get_object_or_404(revision.announcements.order_by("-pk")[:1])
    if "export" in request.POST:
        return _export(revision)
    return render(
        request,
        "announcements/confirmations",
        revision.title,
        document=revision.document,
        revision=revision,
        announcement=latest,
        message=_message(user, latest),
        together=latest.revisions.filter(document__in=editable_documents(user)).count(),
        corrections=announced.unannounced_corrections(user).filter(document=pk).defer("text"),
        progress=announced.progress([revision])[revision.pk],
        page=paged(request, announced.people(revision)),
    )


def _message(user: User, announcement: Announcement) -> str:
    """It may speak of any of the wordings, so it is for those who edit them all."""
    foreign = announcement.revisions.exclude(document__folder__any=folder_ids(user, Level.EDIT))
    return "" if foreign.exists() else announcement.message


def _export(revision: Revision) -> HttpResponse:
    about = [revision.document.key, revision.title, revision.number, revision.effective]
    rows: list[list[object]] = [
        ["document", "title", "revision", "effective", "username", "name", "confirmed", "confirmed_at"]
    ]
    for person in announced.people(revision):
        at = f"{timezone.localtime(person.confirmed):%Y-%m-%d %H:%M:%S}" if person.confirmed else ""
        rows.append([*about, person.username, full_name(person), bool(at), at])
    name = f"confirmations-{revision.document_id}-{revision.number}.csv"
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(BYTE_ORDER_MARK + csv_lines(rows), headers=headers)
