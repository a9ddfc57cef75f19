"""A running walk as server-sent events."""

import json
from collections.abc import AsyncIterator
from datetime import date
from functools import partial
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone, translation

from agent.history.visibility import own_walks
from agent.models import Walk
from agent.walk.streaming import follow, with_database
from knowledge.database import release_connection
from portal.guard import SignedIn
from portal.pages.conversations import turn
from portal.pages.passages import citation_url
from portal.pages.turns import activity
from portal.rendering import answer_html

KEEP_ALIVE = ": waiting\n\n"  # A comment, which clients ignore.


def event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data, ensure_ascii=False)}\n\n"


def event_stream(events: AsyncIterator[str]) -> StreamingHttpResponse:
    release_connection()  # Django would keep it until the stream ends.
    # Without this header, nginx would hold the events back until the answer is complete.
    return StreamingHttpResponse(events, content_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


def events(request: SignedIn, pk: UUID) -> StreamingHttpResponse:
    walk = get_object_or_404(own_walks(request.user), pk=pk)
    return event_stream(_html_events(request, walk, translation.get_language()))


def _url(walk: Walk, citation: dict[str, Any]) -> str:
    """A wording that is not yet in force gets its link with the finished answer."""
    if date.fromisoformat(citation["effective"]) > timezone.localdate():
        return reverse("conversation", args=[walk.conversation])
    return citation_url(citation)


async def _html_events(request: SignedIn, walk: Walk, language: str | None) -> AsyncIterator[str]:
    yield "retry: 1000\n\n"
    answer, shown = "", set[tuple[str, str]]()
    async for step in follow(request.user, walk):
        message = ""
        with translation.override(language):
            if step is None:
                message = KEEP_ALIVE
            elif step.kind in ("text", "restart"):
                answer = answer + step.text if step.kind == "text" else ""
                urls = [_url(walk, citation) for citation in step.data.get("citations", [])]
                message = event("answer", answer_html(answer, urls))
            elif step.kind == "ended":
                message = event("ended", (await with_database(partial(turn, request, walk.pk))).text)
            elif lines := [line for line in dict.fromkeys(activity(step)) if line not in shown]:
                shown.update(lines)
                message = event("activity", render_to_string("portal/pages/activity.html", {"activity": lines}))
        if message:
            yield message
