"""Walks as CSV for a spreadsheet, or as JSON Lines with every step. Each batch is logged before it is sent."""

import json
from collections.abc import AsyncIterator, Iterable
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agent.audit import chain
from agent.history.paging import page_of
from agent.history.steps import Place, StepView, steps_of
from agent.history.visibility import WalkView, views
from agent.models import Review, Walk
from agent.walk.streaming import with_database
from knowledge.errors import Refused
from portal.guard import SignedIn
from portal.pages.spreadsheets import BYTE_ORDER_MARK, csv_lines
from portal.rendering import answer_text
from portal.review.filters import WalkFilter
from portal.review.walks import visible_remarks

BATCH = 200
TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}
COLUMNS = (
    *("walk", "conversation", "asked_at", "user", "origin", "as_of", "question", "status", "ending", "navigator"),
    *("masked", "answer", "citations", "helpful", "comment", "flagged", "held", "notes"),
    *("model_calls", "input_tokens", "output_tokens", "cost", "seconds"),
)


@require_POST
def export(request: SignedIn) -> StreamingHttpResponse:
    """The ticked walks, or with none ticked, all that the filter finds."""
    form, kind = WalkFilter(request.GET), request.POST.get("format", "")
    walks = form.walks(request.user).select_related("review")
    try:
        ticked = list(map(UUID, request.POST.getlist("walk")))
    except ValueError:
        ticked = None
    if ticked is None or kind not in TYPES or not form.is_valid():
        raise Refused(_("The request was not understood."))
    lines = _lines(request.user, walks.filter(pk__in=ticked) if ticked else walks, kind, form.chosen)
    disposition = f'attachment; filename="walks-{timezone.localtime():%Y%m%d-%H%M}.{kind}"'
    return StreamingHttpResponse(lines, content_type=TYPES[kind], headers={"Content-Disposition": disposition})


async def _lines(reviewer: User, walks: QuerySet[Walk], kind: str, chosen: dict[str, object]) -> AsyncIterator[str]:
    def batch(before: str) -> tuple[str, str]:
        """The text of one page of walks, and where the next page starts."""
        found = page_of(walks, before, BATCH)
        entry = {"format": kind, "filter": chosen, "walks": [walk.pk for walk in found.walks]}
        chain.append("walks.exported", reviewer.username, entry)
        seen = views(reviewer, found.walks)
        if kind == "csv":
            return csv_lines(map(_cells, seen)), found.older
        taken = steps_of(reviewer, found.walks)
        return "".join(_json_line(view, taken[view.walk.pk]) for view in seen), found.older

    if kind == "csv":
        yield BYTE_ORDER_MARK + csv_lines([COLUMNS])
    text, older = await with_database(partial(batch, ""))
    yield text
    while older:
        text, older = await with_database(partial(batch, older))
        yield text


def _fields(view: WalkView) -> dict[str, Any]:
    walk = view.walk
    review = getattr(walk, "review", None) or Review()
    comment, notes = visible_remarks(view)
    known = {
        "walk": walk.pk,
        "asked_at": timezone.localtime(walk.started),
        "user": walk.username,
        "masked": view.masked,
        "answer": view.answer,
        "citations": view.citations,
        "helpful": review.helpful,
        "flagged": review.flagged,
        "held": review.held,
        "comment": comment,
        "notes": notes,
    }
    return {name: known[name] if name in known else getattr(walk, name) for name in COLUMNS}


def _json_line(view: WalkView, steps: list[StepView]) -> str:
    taken = [vars(step) | {"places": [*map(_place, step.places)]} for step in steps]
    return json.dumps(_fields(view) | {"steps": taken}, cls=DjangoJSONEncoder, ensure_ascii=False) + "\n"


def _place(place: Place) -> dict[str, Any]:
    return {"action": place.action, "trail": place.path, "section": place.section}


def _cells(view: WalkView) -> Iterable[object]:
    fields = _fields(view)
    fields |= {
        "asked_at": f"{fields['asked_at']:%Y-%m-%d %H:%M:%S}",
        "answer": answer_text(view.answer),
        "citations": "\n".join(
            f"[{n}] {c['heading']} ({c['section']}, revision {c['revision']})" for n, c in enumerate(view.citations, 1)
        ),
        "notes": "\n".join(f"{note['by']}: {note['text']}" for note in fields["notes"]),
    }
    return fields.values()
