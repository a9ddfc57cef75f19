"""Asking, and coming back to what was asked."""

from uuid import UUID

from django import forms
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from agent.history import remarks
from agent.history.paging import page_of
from agent.history.visibility import own_walks
from agent.models import Origin, Status, Walk
from agent.walk import asking
from agent.walk.limits import OverLimit
from knowledge.access import folder_ids
from knowledge.errors import NotFound, Refused
from knowledge.models import Level
from portal import sample
from portal.guard import SignedIn
from portal.pages.turns import turns


class QuestionForm(forms.Form):
    question = forms.CharField(label=_("Your question"), error_messages={"required": _("Type a question.")})
    as_of = forms.DateField(label=_("As of"), required=False)


class FeedbackForm(forms.Form):
    verdict = forms.ChoiceField(choices=[("helpful", "helpful"), ("wrong", "wrong")])
    comment = forms.CharField(required=False)


def ask(request: SignedIn, conversation: UUID | None = None) -> HttpResponse:
    walks = list(own_walks(request.user).filter(conversation=conversation).order_by("started")) if conversation else []
    if conversation and not walks:
        raise NotFound
    form, status = QuestionForm(initial={"as_of": walks[-1].as_of if walks else None}), 200
    if request.method == "POST":
        form, status = QuestionForm(request.POST), 400
        try:
            if form.is_valid():
                walk = asking.start(request.user, **form.cleaned_data, origin=Origin.PORTAL, conversation=conversation)
                return redirect(_turn_url(walk))
        except Refused as refusal:
            form.add_error(None, str(refusal))
            status = 429 if isinstance(refusal, OverLimit) else 400
    context: dict[str, object] = {"form": form}
    if not folder_ids(request.user, Level.EDIT):
        context["last_day"] = timezone.localdate()
    if walks:
        context |= {"turns": turns(request.user, walks), "running": walks[-1].status == Status.RUNNING}
        return render(request, "portal/pages/conversation.html", context, status=status)
    context |= {
        "examples": sample.QUESTIONS.get(get_language() or "", ()) if settings.DEMO else (),
        "recent": page_of(_first_questions(request), size=5),
        "no_access": not folder_ids(request.user),
    }
    return render(request, "portal/pages/ask.html", context, status=status)


def listing(request: SignedIn) -> HttpResponse:
    found = page_of(_first_questions(request), request.GET.get("before", ""))
    return render(request, "portal/pages/conversations.html", {"page": found})


def turn(request: SignedIn, pk: UUID) -> HttpResponse:
    [shown] = turns(request.user, [get_object_or_404(own_walks(request.user), pk=pk)])
    return render(request, "portal/pages/turn.html", {"turn": shown})


@require_POST
def stop(request: SignedIn, pk: UUID) -> HttpResponse:
    walk = get_object_or_404(own_walks(request.user), pk=pk)
    asking.stop(request.user, walk)
    return redirect(_turn_url(walk))


@require_POST
def feedback(request: SignedIn, pk: UUID) -> HttpResponse:
    walk, form = get_object_or_404(own_walks(request.user), pk=pk), FeedbackForm(request.POST)
    if not form.is_valid():
        raise Refused(_("Choose “Helpful” or “Wrong”, and write the comment as plain text."))
    remarks.give_feedback(request.user, walk, form.cleaned_data["verdict"] == "helpful", form.cleaned_data["comment"])
    return redirect(_turn_url(walk))


def _first_questions(request: SignedIn) -> QuerySet[Walk]:
    """The first question of each conversation that was held in the portal."""
    earlier = Walk.objects.filter(conversation=OuterRef("conversation"), started__lt=OuterRef("started"))
    return own_walks(request.user).filter(~Exists(earlier), origin=Origin.PORTAL)


def _turn_url(walk: Walk) -> str:
    return reverse("conversation", args=[walk.conversation], fragment=f"w{walk.pk}")
