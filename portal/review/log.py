"""Checking that the audit log is whole."""

from django.http import HttpResponse
from django.shortcuts import render

from agent.audit import chain
from agent.audit.verification import verify
from agent.history.visibility import reviewable_walks
from agent.models import Record
from portal.guard import SignedIn


def log(request: SignedIn) -> HttpResponse:
    reviewable_walks(request.user)  # Refuses anyone but a reviewer.
    verdict = None
    if request.method == "POST":
        verdict = verify()
        chain.append("log.verified", request.user.username, {"records": verdict.records, "faults": len(verdict.faults)})
    checks = Record.objects.filter(kind="log.verified").order_by("-number")[:10]
    return render(request, "portal/review/log.html", {"verdict": verdict, "checks": checks})
