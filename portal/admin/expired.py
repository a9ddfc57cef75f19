"""Keeping an editor's text when it is sent after the session has ended, or its document has gone out of reach."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views import csrf

EDITORS = ("knowledge_document_add", "knowledge_document_change", "knowledge_changeset_draft")
FIELDS = ("title", "effective", "ends", "basis", "start", "folder", "key", "change_set", "further", "document")


def kept_text(request: HttpRequest) -> HttpResponse | None:
    """A page that sends the form again, as a preview. It stores nothing, and a forged request can publish nothing."""
    match = request.resolver_match
    if not (match and match.url_name in EDITORS and "text" in request.POST):
        return None
    fields = {name: request.POST[name] for name in FIELDS if name in request.POST}
    return render(request, "admin/documents/expired.html", {"fields": fields, "text": request.POST["text"]}, status=403)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return kept_text(request) or csrf.csrf_failure(request, reason)
