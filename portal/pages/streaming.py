"""A running walk as server-sent events."""

import json
from collections.abc import AsyncIterator
from functools import partial
from uuid import UUID

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils import translation

from agent.history.visibility import own_walks
from agent.models import Walk
from agent.walk.streaming import follow, with_database
from knowledge.database import release_connection
from portal.guard import SignedIn, page
from portal.pages.conversations import turn_html
from portal.pages.passages import citation_url
from portal.pages.turns import looked
from portal.rendering import answer_html


@page
def events(request: SignedIn, pk: UUID) -> StreamingHttpResponse:
    walk = get_object_or_404(own_walks(request.user), pk=pk)
    release_connection()  # Django would keep it until the stream ends.
    stream = _events(request, walk, translation.get_language())
    # Without this header, nginx would hold the events back until the answer is complete.
    return StreamingHttpResponse(stream, content_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


async def _events(request: SignedIn, walk: Walk, language: str | None) -> AsyncIterator[str]:
    yield "retry: 1000\n\n"
    answer, shown = "", set[tuple[str, str]]()
    async for step in follow(request.user, walk):
        event = ""
        with translation.override(language):
            if step is None:
                event = ": waiting\n\n"
            elif step.kind in ("text", "restart"):
                answer = answer + step.text if step.kind == "text" else ""
                event = _event("answer", answer_html(answer, list(map(citation_url, step.data.get("citations", [])))))
            elif step.kind == "ended":
                event = _event("ended", await with_database(partial(turn_html, request, walk.pk)))
            elif lines := [line for line in dict.fromkeys(looked(step)) if line not in shown]:
                shown.update(lines)
                event = _event("looked", render_to_string("portal/pages/looked.html", {"looked": lines}))
        if event:
            yield event


def _event(name: str, html: str) -> str:
    return f"event: {name}\ndata: {json.dumps(html, ensure_ascii=False)}\n\n"
