"""Where the question "who was told the old wording?" starts: the documents that have been revised."""

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import render

from agent.history.visibility import reviewable_walks
from knowledge.access import Reader
from portal.guard import SignedIn


def revisions(request: SignedIn) -> HttpResponse:
    reviewable_walks(request.user)  # Refuses anyone but a reviewer.
    history = Reader.of(request.user).history()
    earlier = history.filter(document=OuterRef("document"), until__lte=OuterRef("effective")).exclude(pk=OuterRef("pk"))
    revised = history.filter(Exists(earlier)).select_related("document").defer("text").order_by("-effective", "-pk")
    found = Paginator(revised, 50).get_page(request.GET.get("page"))
    return render(request, "portal/review/revisions.html", {"page": found})
