"""Trying a change set before it takes effect: one question, or the saved test questions side by side."""

from collections import Counter
from datetime import date
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent.evaluation import trials
from agent.models import Origin, TrialResult, Walk
from agent.state import Trial
from agent.walk import asking
from knowledge.access import changes_to_try
from knowledge.errors import Conflict
from knowledge.models import ChangeSet
from portal.admin.base import errors_on, paged, render
from portal.admin.changes import change_set_of
from portal.guard import SignedIn
from portal.pages.turns import turns

ANSWERS, RESULTS_A_PAGE = 3, 20
OUTCOMES = {
    "worse": (gettext_lazy("Gets worse"), "error"),
    "failed": (gettext_lazy("Could not be asked"), "error"),
    "changed": (gettext_lazy("Answer changes"), "warning"),
    "better": (gettext_lazy("Gets better"), "success"),
    "same": (gettext_lazy("Same answer"), ""),
    "waiting": (gettext_lazy("Not asked yet"), ""),
}


class TrialForm(forms.Form):
    version = forms.IntegerField(min_value=0)
    day = forms.DateField(label=gettext_lazy("As of"), widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    question = forms.CharField(label=gettext_lazy("Your question"), required=False, widget=forms.Textarea({"rows": 2}))


def trial(request: SignedIn, pk: int) -> HttpResponse:
    user, change_set = request.user, change_set_of(request.user, pk)
    if not change_set.is_open:
        return redirect("admin:knowledge_changeset_detail", pk)
    changes, today = changes_to_try(user, change_set), timezone.localdate()
    asked = Walk.objects.filter(user=user, origin=Origin.TRIAL, trial__change_set=pk).order_by("-started")
    day = max(changes.aggregate(last=Max("effective", default=today))["last"], today)
    form = TrialForm(request.POST or None, initial={"day": request.GET.get("day") or day})
    if form.is_valid():
        with errors_on(form):
            _try(user, change_set, run="run" in request.POST, **form.cleaned_data)
            return redirect(f"{request.path}?day={form.cleaned_data['day']}")
    results = list(trials.results_for(user, change_set).select_related("question__asker", "before", "after"))
    outcomes = {result: trials.outcome(result) for result in results}
    results.sort(key=lambda result: (list(OUTCOMES).index(outcomes[result]), result.pk))
    page, tally = paged(request, results, RESULTS_A_PAGE), Counter(outcomes.values())
    return render(
        request,
        "changes/trial",
        _("Try change set %d") % pk,
        change_set=change_set,
        form=form,
        empty=not changes.exists(),
        answers=turns(user, list(asked[:ANSWERS])),
        questions=len(trials.questions_for(user, change_set)),
        run=results[0] if results else None,
        waiting=tally["waiting"],
        tally=[(*OUTCOMES[name], tally[name]) for name in OUTCOMES if tally[name]],
        page=page,
        rows=_rows(user, {result: outcomes[result] for result in page}),
    )


def _try(user: User, change_set: ChangeSet, *, run: bool, version: int, day: date, question: str) -> None:
    if version != change_set.version:
        raise Conflict(_("This change set has been altered since you opened it. Look at it again."))
    if run:
        trials.start(user, change_set, day)
    else:
        asking.ask(user, question, origin=Origin.TRIAL, as_of=day, trial=Trial(change_set))


def _rows(user: User, outcomes: dict[TrialResult, str]) -> list[dict[str, Any]]:
    walks = [walk for result in outcomes for walk in (result.before, result.after) if walk]
    shown = {turn.walk: turn for turn in turns(user, walks)}
    askers = trials.open_askers(user, {result.question.asker for result in outcomes})
    return [
        {
            "number": result.question_id,
            "question": result.question.question if result.question.asker in askers else "",
            "expected": result.question.gold,
            "outcome": OUTCOMES[outcome],
            "folded": outcome == "same",
            "sides": [shown[walk] for walk in (result.before, result.after) if walk],
        }
        for result, outcome in outcomes.items()
    ]
