"""The list of walks, and one walk's page. Each look is logged before anything is shown."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agent.audit import chain
from agent.history import remarks
from agent.history.paging import page_of
from agent.history.steps import steps
from agent.history.visibility import reviewable_walks, views
from knowledge.errors import Refused
from portal.guard import SignedIn
from portal.pages.turns import turns
from portal.review.filters import WalkFilter
from portal.review.route import draw
from portal.review.timeline import timeline


def listing(request: SignedIn) -> HttpResponse:
    form = WalkFilter(request.GET, label_suffix="")
    found = page_of(form.walks(request.user).select_related("review"), request.GET.get("before", ""))
    entry = {"filter": form.chosen, "walks": [walk.pk for walk in found.walks]}
    chain.append("walks.listed", request.user.username, entry)
    context = {"form": form, "page": found, "rows": views(request.user, found.walks)}
    return render(request, "portal/review/walks.html", context)


def detail(request: SignedIn, pk: UUID) -> HttpResponse:
    walks = reviewable_walks(request.user)
    walk = get_object_or_404(walks, pk=pk)
    chain.append("walk.viewed", request.user.username, {"walk": walk.pk})
    [turn], taken = turns(request.user, [walk]), steps(request.user, walk)
    notes = turn.review.notes if turn.review and not turn.seen.masked else []  # They may quote the answer.
    context = {
        "walk": walk,
        "turn": turn,
        "route": draw(taken, {source["section"] for source in turn.sources}),
        "timeline": timeline(walk, taken),
        "notes": [note | {"at": parse_datetime(note["at"])} for note in notes],
        "conversation": walks.filter(conversation=walk.conversation, user=walk.user_id).order_by("started"),
    }
    return render(request, "portal/review/walk.html", context)


@require_POST
def remark(request: SignedIn, pk: UUID) -> HttpResponse:
    user, action = request.user, request.POST.get("action")
    walk = get_object_or_404(reviewable_walks(user), pk=pk)
    match action:
        case "flag" | "unflag":
            remarks.flag(user, walk, action == "flag")
        case "hold" | "release":
            remarks.hold(user, walk, action == "hold")
        case "note":
            remarks.add_note(user, walk, request.POST.get("text", "").replace("\r\n", "\n"))
        case "save":
            remarks.save_question(user, walk)
            messages.success(request, _("Saved as a test question. Administrators can run it again after a change."))
        case _unknown:
            raise Refused(_("The request was not understood."))
    return redirect("review:walk", pk)
