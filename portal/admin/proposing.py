"""What the pages that change documents share: choosing a change set, and publishing it or going on to its page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import formats
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from knowledge.changes import approval, checks, planning
from knowledge.database import fetch
from knowledge.models import Change, ChangeSet, Document, Revision
from portal.guard import SignedIn

LOCKS = 7302  # The class of the advisory locks on authors.


def date_field(label: StrOrPromise, help_text: StrOrPromise = "", required: bool = False) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(label=label, help_text=help_text, required=required, widget=widget)


def effective_field() -> forms.DateField:
    return date_field(
        gettext_lazy("Effective date"),
        gettext_lazy("Leave empty for the date that the document states, or else today."),
    )


def ends_field() -> forms.DateField:
    return date_field(gettext_lazy("Last day in force"), gettext_lazy("For a notice that is to stop answering."))


class ChangeSetField(forms.ModelChoiceField[ChangeSet]):
    def label_from_instance(self, change_set: ChangeSet) -> str:
        about = change_set.reason or next((change.title for change in change_set.changes.order_by("pk")[:1]), "")
        return f"{change_set}: {Truncator(about).chars(40)}"


def offer_change_sets(request: SignedIn, form: forms.BaseForm) -> None:
    """Let the form add to one of the user's open change sets, if they have any."""
    own = ChangeSet.objects.filter(user=request.user).open().order_by("-pk")
    if own.exists() or form.data.get("change_set"):
        form.fields["change_set"] = ChangeSetField(
            own,
            label=_("Add to a change set"),
            required=False,
            empty_label=_("(on its own)"),
            initial=request.GET.get("change_set"),
            help_text=_("The changes in a set are approved and published together."),
        )


@contextmanager
def one_at_a_time(user: User) -> Iterator[None]:
    """A transaction in which one person's requests take turns, so that the second of two clicks sees the first."""
    with transaction.atomic():
        fetch("SELECT pg_advisory_xact_lock(%(space)s, %(user)s)", space=LOCKS, user=user.pk)
        yield


def propose(
    request: SignedIn, form: forms.Form, kind: Change.Kind, documents: Sequence[Document], **fields: Any
) -> HttpResponse | None:
    """`publish_or_open` for anything but a wording."""
    with one_at_a_time(request.user):
        change_set = (chosen := form.cleaned_data.get("change_set")) or planning.start(request.user)
        planning.add_action(request.user, change_set, kind, documents, **fields)
        return publish_or_open(request, change_set, keep=bool(chosen))


def publish_or_open(request: SignedIn, change_set: ChangeSet, *, keep: bool = False) -> HttpResponse | None:
    """Publish it, unless it is to be kept as a draft or needs approval. Then the reply leads to its page."""
    changes = checks.load(change_set.changes.all())
    if not changes and not change_set.uploads.exists():
        approval.delete(change_set)
        return None
    if not (keep or checks.unapproved(change_set, changes)):
        approval.send(request.user, change_set)
        return None
    if not (change_set.remarks.exists() or change_set.uploads.exists()) and (
        twin := approval.twin_of(change_set, ChangeSet.State.DRAFT)
    ):
        approval.delete(change_set)
        change_set = twin
    messages.info(request, _("Saved as a draft. Nothing is published yet."))
    return redirect("admin:knowledge_changeset_detail", change_set.pk)


def report_wording(request: SignedIn, change: Change | None) -> None:
    """Say what publishing did, which is not always that employees now read this wording."""
    if change is None:
        messages.info(request, _("This wording is already in force on that day, so nothing was changed."))
        return
    revision = Revision.objects.select_related("document").get(changes=change)
    facts = {"number": revision.number, "day": formats.date_format(revision.effective)}
    if revision.document.withdrawn:
        messages.warning(request, _("Revision %(number)d was saved, but the document is still withdrawn.") % facts)
    elif revision.standing == "scheduled":
        messages.success(request, _("Revision %(number)d will take effect on %(day)s.") % facts)
    elif revision.standing == "in_force":
        messages.success(request, _("Revision %(number)d is published and in force.") % facts)
    else:
        messages.warning(request, _("Revision %(number)d was saved as of %(day)s.") % facts)
    for note in change.notes:
        messages.warning(request, note)
