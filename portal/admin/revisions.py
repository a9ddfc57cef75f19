"""A document's revisions: reading one, comparing two, restoring an old one, correcting its dates or cancelling it."""

from contextlib import suppress

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import Reader, editable_documents, folder_ids
from knowledge.changes import planning
from knowledge.changes.dating import Wording, latest_on
from knowledge.errors import NotFound, Refused
from knowledge.models import Change, ChangeSet, Document, Level, Revision
from knowledge.models.documents import State
from knowledge.references import checking, resolving
from portal.admin import proposing
from portal.admin.base import errors_on, number_in, paged, render
from portal.admin.editable import EditableFolders
from portal.admin.previews import differences, previews, sections_of
from portal.guard import SignedIn
from portal.pages.passages import SECTIONS_A_PAGE
from portal.pages.sources import downloadable


def history_of(document: Document) -> QuerySet[Revision]:
    return document.revisions.applied().defer("text").annotate(file=F("source__name")).order_by("-number")


def revision_of(user: User, document: int, number: int | str | None = None) -> Revision:
    """The revision with this number. Without one: the wording in force, or else the latest."""
    revisions = Revision.objects.applied().filter(document__in=editable_documents(user).filter(pk=document))
    revisions = revisions.select_related("document").order_by("number")
    if number is None:
        found = revisions.in_force(timezone.localdate()).last() or revisions.filter(state=State.PUBLISHED).last()
        found = found or revisions.last()
    else:
        found = revisions.filter(number=number_in(number)).last()
    if found is None:
        raise NotFound
    return found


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
        open_sets=ChangeSet.objects.filter(changes__document=document).open().distinct(),
    )


def compare(request: SignedIn, pk: int, number: int) -> HttpResponse:
    new = revision_of(request.user, pk, number)
    history = list(history_of(new.document))
    before = [each for each in history if (each.effective, each.number) < (new.effective, new.number)]
    earlier = latest_on(new.effective, (each for each in before if each.state == State.PUBLISHED))
    old = revision_of(request.user, pk, request.GET.get("old", (earlier or new).number))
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
    """Publish an earlier wording again, as a new revision."""
    user, revision = request.user, revision_of(request.user, pk, number)
    wording = Wording(revision.document, revision.title, revision.text, source=revision.source)
    wording.effective = revision.effective if revision.effective > timezone.localdate() else None
    form = forms.Form(request.POST or None, initial={"effective": wording.effective})
    form.fields |= {"effective": proposing.effective_field(), "basis": forms.IntegerField()}
    if form.is_valid():
        wording.effective, wording.basis = form.cleaned_data["effective"], form.cleaned_data["basis"]
        with errors_on(form), proposing.one_at_a_time(user):
            [planned] = planning.add_wordings(user, change_set := planning.start(user), [wording])
            if not (response := proposing.publish_or_open(request, change_set)):
                proposing.report_wording(request, planned.change)
            return response or redirect("admin:knowledge_document_detail", pk)
    with planning.previewing():
        wording.basis, change_set = None, planning.start(user)
        with suppress(Refused):  # Sending the form gives the reason.
            planning.add_wordings(user, change_set, [wording])
        context = {"document": revision.document, "form": form, "previews": previews(user, change_set.changes.all())}
        return render(request, "documents/restore", _("Restore revision %d") % number, **context).render()


def dates(request: SignedIn, pk: int, number: int) -> HttpResponse:
    revision = revision_of(request.user, pk, number)
    form = forms.Form(request.POST or None, initial={"effective": revision.effective, "ends": revision.ends})
    form.fields["effective"] = proposing.date_field(_("Effective date"), required=True)
    form.fields |= {"ends": proposing.ends_field(), "basis": forms.IntegerField()}
    proposing.offer_change_sets(request, form)
    if form.is_valid():
        days = {name: form.cleaned_data[name] for name in ("effective", "ends")}
        with errors_on(form):
            if form.cleaned_data["basis"] != revision.document.edition and days != form.initial:
                raise Refused(_("Someone else has changed this document since you opened this page. Check the dates."))
            kind, documents = Change.Kind.REDATE, [revision.document]
            if not (response := proposing.propose(request, form, kind, documents, revision=revision, **days)):
                messages.success(request, _("The dates of revision %d were saved.") % number)
            return response or redirect("admin:knowledge_document_detail", pk)
    title = _("Correct the dates of revision %d") % number
    context = {"document": revision.document, "revision": revision, "history": history_of(revision.document)}
    return render(request, "documents/dates", title, form=form, **context)


def cancel(request: SignedIn, pk: int, number: int) -> HttpResponse:
    revision, form = revision_of(request.user, pk, number), forms.Form(request.POST)
    if request.method == "POST" and form.is_valid():
        if revision.state == State.SUPERSEDED:
            raise Refused(_("Revision %d has been replaced by another. Cancel that one.") % number)
        if response := proposing.propose(request, form, Change.Kind.CANCEL, [revision.document], revision=revision):
            return response
        messages.success(request, _("Revision %d was cancelled. You can still restore its wording.") % number)
        for note in revision.changes.filter(kind=Change.Kind.CANCEL).values_list("notes", flat=True).last() or ():
            messages.warning(request, note)
    return redirect("admin:knowledge_document_detail", pk)
