"""Finding walks, and one walk's page. Which walks a reviewer is shown is logged before they are shown."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agent.audit import chain
from agent.history import remarks
from agent.history.paging import page_of
from agent.history.steps import steps
from agent.history.visibility import WalkView, reviewable_walks, views
from knowledge.access import Reader
from knowledge.errors import Refused
from portal.guard import SignedIn
from portal.pages.passages import has_earlier_wording
from portal.pages.turns import turns
from portal.review.filters import WalkFilter
from portal.review.route import route_tree
from portal.review.timeline import timeline


def listing(request: SignedIn) -> HttpResponse:
    form = WalkFilter(request.GET, label_suffix="")
    found = page_of(form.walks(request.user).select_related("review"), request.GET.get("before", ""))
    entry = {"filter": form.chosen, "walks": [walk.pk for walk in found.walks]}
    chain.append("walks.listed", request.user.username, entry)
    context = {"form": form, "page": found, "rows": views(request.user, found.walks)}
    return render(request, "portal/review/walks.html", context)


def revisions(request: SignedIn) -> HttpResponse:
    """The revised documents, from which a reviewer finds the walks that cited an old wording."""
    reviewable_walks(request.user)  # Refuses anyone but a reviewer.
    reader = Reader.of(request.user)
    revised = reader.history().filter(has_earlier_wording(reader)).select_related("document").defer("text")
    page = Paginator(revised.order_by("-effective", "-pk"), 50).get_page(request.GET.get("page"))
    return render(request, "portal/review/revisions.html", {"page": page})


def visible_remarks(view: WalkView) -> tuple[str, list[dict[str, Any]]]:
    """The asker's comment and the reviewers' notes. They may quote the answer, so they are masked with it."""
    review = getattr(view.walk, "review", None)
    return (review.comment, review.notes) if review and not view.masked else ("", [])


def detail(request: SignedIn, pk: UUID) -> HttpResponse:
    walks = reviewable_walks(request.user)
    walk = get_object_or_404(walks, pk=pk)
    chain.append("walk.viewed", request.user.username, {"walk": walk.pk})
    [turn], taken = turns(request.user, [walk]), steps(request.user, walk)
    comment, notes = visible_remarks(turn.seen)
    context = {
        "walk": walk,
        "turn": turn,
        "route": route_tree(taken, {source["section"] for source in turn.sources}),
        "timeline": timeline(walk, taken),
        "comment": comment,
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
