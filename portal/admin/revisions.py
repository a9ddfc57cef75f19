"""A document's revisions: comparing two, restoring an old one and cancelling a scheduled one."""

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

from knowledge.access import editable_documents
from knowledge.actions.documents import cancel
from knowledge.changes.publishing import restore
from knowledge.errors import NotFound
from knowledge.models import Document, Revision, Section
from portal.admin.base import ScopedAdmin, errors_on, number_in
from portal.admin.differences import differences
from portal.guard import SignedIn

TODAY = gettext_lazy("Leave empty for today.")


def history_of(document: Document) -> QuerySet[Revision]:
    return document.revisions.defer("text").annotate(file=F("source__name")).order_by("-number")


def sections_of(revision: Revision) -> QuerySet[Section]:
    return revision.sections.defer("terms").order_by("position")


def revision_of(user: User, document: int, number: int | str | None = None) -> Revision:
    """The revision with this number. Without one: the wording in force, or else the latest."""
    revisions = Revision.objects.filter(document__in=editable_documents(user).filter(pk=document))
    revisions, today = revisions.select_related("document").order_by("number"), timezone.localdate()
    if number is None:
        found = revisions.filter(effective__lte=today, until__gt=today).last() or revisions.last()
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


def announce(request: SignedIn, revision: Revision | None) -> None:
    """Say what publishing did, which is not always that employees now read this wording."""
    if revision is None:
        messages.info(request, _("This wording is already in force on that day, so nothing was changed."))
        return
    revision.refresh_from_db(fields=["until"])
    facts = {"number": revision.number, "day": formats.date_format(revision.effective)}
    if revision.document.withdrawn:
        messages.warning(request, _("Revision %(number)d was saved, but the document is still withdrawn.") % facts)
    elif revision.effective > timezone.localdate():
        messages.success(request, _("Revision %(number)d will take effect on %(day)s.") % facts)
    elif revision.in_force(timezone.localdate()):
        messages.success(request, _("Revision %(number)d is published and in force.") % facts)
    else:
        message = _("Revision %(number)d was saved as of %(day)s. A wording with a later date stays in force.")
        messages.warning(request, message % facts)


class RevisionPages(ScopedAdmin[Document]):
    def compare_page(self, request: SignedIn, pk: int, number: int) -> HttpResponse:
        new = revision_of(request.user, pk, number)
        history = list(history_of(new.document))
        earlier = next((each.number for each in history if each.number < number and not each.cancelled), number)
        old = revision_of(request.user, pk, request.GET.get("old", earlier))
        return self.render(
            request,
            "documents/compare",
            _("Old and new wording"),
            document=new.document,
            old=old,
            new=new,
            history=history,
            differences=differences(request.user, sections_of(old), sections_of(new)),
        )

    def restore_page(self, request: SignedIn, pk: int, number: int) -> HttpResponse:
        revision, current = revision_of(request.user, pk, number), revision_of(request.user, pk)
        form = forms.Form(request.POST or None)
        form.fields |= {"effective": effective_field(), "based_on": forms.IntegerField()}
        if form.is_valid():
            with errors_on(form):
                announce(request, restore(request.user, revision, **form.cleaned_data))
                return redirect("admin:knowledge_document_detail", pk)
        return self.render(
            request,
            "documents/restore",
            _("Restore revision %d") % number,
            document=revision.document,
            form=form,
            latest=history_of(revision.document)[0],
            differences=differences(request.user, sections_of(current), sections_of(revision)),
        )

    def cancel_page(self, request: SignedIn, pk: int, number: int) -> HttpResponse:
        revision = revision_of(request.user, pk, number)
        if request.method == "POST":
            cancel(request.user, revision)
            messages.success(request, _("Revision %d was cancelled. You can still restore its wording.") % number)
        return redirect("admin:knowledge_document_detail", pk)
