"""A running walk as server-sent events."""

import json
from collections.abc import AsyncIterator
from uuid import UUID

from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils import translation

from agent.live import follow
from agent.models import Walk
from agent.trail import release_connection
from agent.viewing import own_walks
from portal.pages.passages import citation_url
from portal.pages.turns import looked
from portal.rendering import answer_html

# Without X-Accel-Buffering, nginx would hold the events back until the answer is complete.
HEADERS = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}


async def events(request: HttpRequest, pk: UUID) -> StreamingHttpResponse:
    user, walk = await sync_to_async(_admit)(request, pk)
    stream = _events(user, walk, translation.get_language())
    return StreamingHttpResponse(stream, content_type="text/event-stream", headers=HEADERS)


def _admit(request: HttpRequest, pk: UUID) -> tuple[User, Walk]:
    """Check the asker, then hand back the connection, which Django would keep until the stream ends."""
    try:
        user = request.user
        if not isinstance(user, User):
            raise Http404
        return user, get_object_or_404(own_walks(user), pk=pk)
    finally:
        release_connection()


async def _events(user: User, walk: Walk, language: str) -> AsyncIterator[str]:
    yield "retry: 1000\n\n"
    answer, shown = "", set[tuple[str, str]]()
    async for step in follow(user, walk):
        event = ""
        with translation.override(language):
            if step is None:
                event = ": waiting\n\n"
            elif step.kind in ("text", "restart"):
                answer = answer + step.text if step.kind == "text" else ""
                event = _event("answer", answer_html(answer, list(map(citation_url, step.data.get("citations", [])))))
            elif step.kind == "ended":
                event = _event("ended", "")
            elif lines := [line for line in dict.fromkeys(looked(step)) if line not in shown]:
                shown.update(lines)
                event = _event("looked", render_to_string("portal/pages/looked.html", {"looked": lines}))
        if event:
            yield event


def _event(name: str, html: str) -> str:
    return f"event: {name}\ndata: {json.dumps(html, ensure_ascii=False)}\n\n"
