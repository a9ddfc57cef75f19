"""Checking that the audit log is whole."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from agent.audit import chain
from agent.audit.verification import verify
from agent.history.visibility import reviewable_walks
from agent.models import Record
from knowledge.access import folder_ids
from portal.guard import SignedIn


def log(request: SignedIn) -> HttpResponse:
    reviewable_walks(request.user)  # Refuses anyone but a reviewer.
    verdict = None
    if request.method == "POST":
        verdict = verify()
        chain.append("log.verified", request.user.username, {"records": verdict.records, "faults": len(verdict.faults)})
    checks = Record.objects.filter(kind="log.verified").order_by("-number")[:10]
    erasures = Record.objects.filter(kind="log.erased").order_by("-number")
    if not request.user.is_superuser:  # A reason may tell of what was in the folder.
        erasures = erasures.filter(data__folder__in=folder_ids(request.user))
    page = Paginator(erasures, 20).get_page(request.GET.get("page"))
    return render(request, "portal/review/log.html", {"verdict": verdict, "checks": checks, "page": page})
