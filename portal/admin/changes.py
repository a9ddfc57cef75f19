"""Change sets: the list, and the page on which one is checked, submitted, approved and published."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from knowledge.access import change_sets_for, changes_for, folders_for
from knowledge.changes import approval, checks, planning
from knowledge.errors import Refused
from knowledge.models import Change, ChangeSet, Level
from portal.admin import references
from portal.admin.base import ScopedAdmin, errors_on, paged, render
from portal.admin.previews import previews
from portal.guard import SignedIn

CHANGES_A_PAGE = 10
State = ChangeSet.State


class StateFilter(admin.SimpleListFilter):
    title, parameter_name = _("state"), "state"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, Any]]:
        return [(state, label.capitalize()) for state, label in State.choices]

    def queryset(self, request: Any, queryset: QuerySet[ChangeSet]) -> QuerySet[ChangeSet]:
        return queryset.filter(state=self.value()) if self.value() in State.values else queryset


@admin.register(ChangeSet)
class ChangeSetAdmin(ScopedAdmin[ChangeSet]):
    introduction = _(
        "The changes in a set are checked, approved and published together. Drafts stay until they are discarded."
    )
    list_display = ("name", "reference", "author", "created", "progress")
    list_filter = (StateFilter,)
    search_fields = ("reason", "reference", "author")
    sortable_by = ("created",)
    actions = None
    change_list_template = "admin/changes/list.html"

    def get_queryset(self, request: Any) -> QuerySet[ChangeSet]:
        visible = changes_for(request.user).filter(change_set=OuterRef("pk"))
        first = Subquery(visible.order_by("pk").values(title=Coalesce("revision__title", "document__title"))[:1])
        return change_sets_for(request.user).annotate(first=first).order_by(F("applied").desc(nulls_first=True), "-pk")

    def has_add_permission(self, request: Any) -> bool:
        return False  # One starts with its first change.

    @admin.display(description=_("Change set"))
    def name(self, change_set: Any) -> str:
        address = reverse("admin:knowledge_changeset_detail", args=[change_set.pk])
        about = Truncator(change_set.reason or change_set.first or "").chars(60)
        return format_html('<a class="title" href="{}">{}: {}</a>', address, change_set.pk, about)

    @admin.display(description=_("State"))
    def progress(self, change_set: ChangeSet) -> str:
        return render_to_string("admin/changes/badge.html", {"change_set": change_set})


class DecisionForm(forms.Form):
    version = forms.IntegerField(min_value=0)
    reason = forms.CharField(label=_("Reason"), max_length=2000, required=False, widget=forms.Textarea({"rows": 2}))
    reference = forms.CharField(label=_("Reference number"), max_length=100, required=False)
    text = forms.CharField(label=_("Comment"), max_length=2000, required=False, widget=forms.Textarea({"rows": 2}))
    remove = forms.IntegerField(required=False)


def change_set_of(user: User, pk: int) -> ChangeSet:
    return get_object_or_404(change_sets_for(user), pk=pk)


def waiting_for(user: User) -> list[ChangeSet]:
    submitted = change_sets_for(user).filter(state=State.SUBMITTED).exclude(user=user)
    return [each for each in submitted if approval.approvable(user, each, checks.load(each.changes.all()))]


def detail(request: SignedIn, pk: int) -> HttpResponse:
    user, change_set = request.user, change_set_of(request.user, pk)
    form = DecisionForm(request.POST or None, initial={"reason": change_set.reason, "reference": change_set.reference})
    if form.is_valid():
        with errors_on(form):
            return _decide(request, change_set, form.cleaned_data)
        change_set = change_set_of(user, pk)
    visible = changes_for(user).filter(change_set=change_set)
    page = paged(request, visible.order_by("pk").values_list("pk", flat=True), CHANGES_A_PAGE)
    changes = checks.load(change_set.changes.all()) if change_set.is_open else []
    unapproved, seen = checks.unapproved(change_set, changes), set(visible.values_list("pk", flat=True))
    # A correction may be in the part that an approver cannot see.
    sees_all = all(change.pk in seen for change in changes if change.kind != Change.Kind.ORIGIN)
    return render(
        request,
        "changes/detail",
        change_set,
        change_set=change_set,
        form=form,
        own=change_set.is_open and change_set.user == user,
        page=page,
        previews=previews(user, visible.filter(pk__any=page)),
        conflicts=[cause for change, cause in checks.conflicts(changes).items() if change.pk in seen][:10],
        unapproved=bool(unapproved),
        unapproved_folders=folders_for(user, Level.READ).filter(pk__any=unapproved),
        decides=approval.approvable(user, change_set, changes),
        discards=change_set.is_open and approval.may_discard(user, change_set),
        uploads=change_set.uploads.filter(user=user),
        redirects=references.redirects(user, change_set) if change_set.is_open and sees_all else [],
    )


def _decide(request: SignedIn, change_set: ChangeSet, data: dict[str, Any]) -> HttpResponse:
    user, change_set.version = request.user, data["version"]
    if "discard" in request.POST:
        approval.discard(user, change_set)
        messages.success(request, _("The change set was discarded."))
        return redirect("admin:knowledge_changeset_changelist")
    if "approve" in request.POST:
        approval.approve(user, change_set, data["text"])
    elif "return" in request.POST:
        approval.send_back(user, change_set, data["text"])
    elif "comment" in request.POST:
        approval.comment(user, change_set, data["text"])
    elif data["remove"]:
        with planning.altering(user, change_set):
            planning.remove(changes_for(user).filter(change_set=change_set, pk=data["remove"]))
    elif change_set.is_open:
        change_set = _send(request, change_set, data["reason"], data["reference"])
    if not change_set.is_open and "comment" not in request.POST:
        messages.success(request, _("The change set is published. Each wording takes effect on its day."))
    if not ChangeSet.objects.filter(pk=change_set.pk).exists():  # It had nothing in it.
        return redirect("admin:knowledge_changeset_changelist")
    return redirect("admin:knowledge_changeset_detail", change_set.pk)


@transaction.atomic
def _send(request: SignedIn, change_set: ChangeSet, reason: str, reference: str) -> ChangeSet:
    if change_set.state == State.SUBMITTED and checks.unapproved(change_set, checks.load(change_set.changes.all())):
        return change_set
    change_set.reason, change_set.reference = reason, reference
    change_set = approval.send(request.user, change_set)
    if change_set.is_open and not reason:
        raise Refused(_("Give the approvers a reason for the change."))
    return change_set
