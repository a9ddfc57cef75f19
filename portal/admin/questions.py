"""Saved test questions. Each is asked with its asker's access, so they are for superusers."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.postgres.forms import SimpleArrayField
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import formats, timezone
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from agent.evaluation import saved
from agent.models import SavedQuestion, Walk
from knowledge.models import Document, Section
from portal.admin.base import SuperuserAdmin
from portal.guard import SignedIn

RESULTS = {
    "worse": (_("Got worse"), "error"),
    "fail": (_("Fails"), "warning"),
    "better": (_("Got better"), "success"),
    "pass": (_("Passes"), "success"),
    "new": (_("Not asked yet"), ""),
}


def results() -> dict[int, str]:
    questions = SavedQuestion.objects.select_related("latest", "previous")
    light = questions.only(
        "gold", "lost_score", "latest__status", "latest__cited", "previous__status", "previous__cited"
    )
    return {question.pk: saved.outcome(question) for question in light}


class ResultFilter(admin.SimpleListFilter):
    title = _("result")
    parameter_name = "result"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        tally = Counter(results().values())
        return [(result, f"{label} ({tally[result]})") for result, (label, _tone) in RESULTS.items()]

    def queryset(self, request: Any, queryset: QuerySet[SavedQuestion]) -> QuerySet[SavedQuestion]:
        if not self.value():
            return queryset
        return queryset.filter(pk__in=[pk for pk, result in results().items() if result == self.value()])


class QuestionForm(forms.ModelForm[SavedQuestion]):
    gold = SimpleArrayField(
        forms.CharField(required=False),
        delimiter="\n",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        label=_("Expected IDs"),
        help_text=_("The documents or sections that a right answer cites, one a line. None if it should be declined."),
    )

    class Meta:
        model = SavedQuestion
        fields = ("question", "asker", "gold")
        widgets = {"question": forms.Textarea({"rows": 3})}

    def clean_gold(self) -> list[str]:
        keys = [key for key in self.cleaned_data["gold"] if key]
        known = {*Document.objects.filter(key__in=keys).values_list("key", flat=True)}
        known |= {*Section.objects.filter(key__in=keys).values_list("key", flat=True)}
        if unknown := [key for key in keys if key not in known]:
            raise forms.ValidationError(_("No document or section has the ID %s.") % ", ".join(unknown))
        return keys


@admin.register(SavedQuestion)
class QuestionAdmin(SuperuserAdmin[SavedQuestion]):
    introduction = _(
        "Ask these again after a revision to see what got worse. Add one here, or save one from a walk under Review."
    )
    form = QuestionForm
    list_display = ("question", "result", "not_cited", "asker", "asked")
    list_select_related = ("asker", "latest", "previous")
    list_filter = (ResultFilter,)
    search_fields = ("question",)
    actions = ("rerun", "accept")
    change_list_template = "admin/questions.html"

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> forms.Field | None:
        return db_field.formfield(**kwargs)  # type: ignore[no-any-return]  # Without the pop-up links.

    @admin.action(description=_("Ask the selected questions again"))
    def rerun(self, request: Any, questions: QuerySet[SavedQuestion]) -> None:
        _rerun(request, questions)

    @admin.action(description=_("Accept the answers that got worse"))
    def accept(self, request: Any, questions: QuerySet[SavedQuestion]) -> None:
        count = saved.accept(request.user, questions)
        messages.success(request, _("Accepted: %d. Later answers are compared with these.") % count)

    @admin.display(description=_("Result"))
    def result(self, question: SavedQuestion) -> str:
        label, tone = RESULTS[saved.outcome(question)]
        return format_html('<span class="badge {}">{}</span>', tone, label)

    @admin.display(description=_("Expected but not cited"))
    def not_cited(self, question: SavedQuestion) -> str:
        missed = [key for key in question.gold if question.latest and key not in question.latest.cited]
        return format_html_join("", "<div><code>{}</code></div>", zip(missed))

    @admin.display(description=_("Latest answer, and the one it is compared with"), ordering="latest__started")
    def asked(self, question: SavedQuestion) -> str:
        walks = filter(None, (question.latest, question.previous))
        return format_html_join("", '<div><a href="{}">{}</a></div>', map(_link, walks))


@require_POST
def rerun_all(request: SignedIn) -> HttpResponse:
    _rerun(request, SavedQuestion.objects.all())
    return redirect("admin:agent_savedquestion_changelist")


def _rerun(request: SignedIn, questions: QuerySet[SavedQuestion]) -> None:
    saved.rerun(request.user, questions)
    messages.success(request, _("The questions are being asked again. Reload this page to see the results."))


def _link(walk: Walk) -> tuple[str, str]:
    return reverse("review:walk", args=[walk.pk]), formats.date_format(timezone.localtime(walk.started), "Y-m-d H:i")
