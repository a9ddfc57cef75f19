"""Erasing a mistaken upload: first choosing what, then seeing what will go and giving a reason."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agent.walk import erasing
from knowledge.access import require
from knowledge.changes.dating import latest_on
from knowledge.changes.erasing import Scope
from knowledge.errors import Refused
from knowledge.models import Document, Level
from knowledge.models.documents import State
from portal.admin.base import errors_on, number_in, render
from portal.admin.revisions import history_of
from portal.guard import SignedIn

TITLE = _("Erase personal data")


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        widget=forms.Textarea({"rows": 2}),
        max_length=erasing.LONGEST_REASON,
        help_text=_("The audit log keeps this for ever, and reviewers can read it. Leave personal data out of it."),
    )
    basis = forms.IntegerField()


def erase(request: SignedIn, pk: int) -> HttpResponse:
    require(request.user, Level.MANAGE, None)
    document = get_object_or_404(Document.with_drafts, pk=pk)
    history, whole = list(history_of(document)), "whole" in request.GET
    numbers = [] if whole else [number_in(each) for each in request.GET.getlist("revision")]
    if len(history) > 1 and not (whole or numbers):
        return render(request, "documents/erase", TITLE, document=document, history=history)
    try:
        scope = Scope.of(request.user, pk, numbers)
        erasing.check_holds(scope)
    except Refused as refusal:
        return render(request, "documents/erase", TITLE, document=document, refusal=refusal)
    form = ReasonForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            extent = erasing.erase(request.user, pk, numbers=numbers, **form.cleaned_data)
            done = _("Erased. Walks that held a copy: %d. Backups and exports made before now still hold it.")
            messages.success(request, done % extent.walks)
            if numbers:
                return redirect("admin:knowledge_document_detail", pk)
            return redirect("admin:knowledge_document_changelist")
    after = latest_on(timezone.localdate(), (each for each in scope.kept if each.state == State.PUBLISHED))
    context = {"scope": scope, "extent": erasing.Extent.of(scope), "numbers": sorted(set(numbers)), "after": after}
    return render(request, "documents/erase", TITLE, document=document, form=form, **context)
