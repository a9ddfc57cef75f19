"""Asking, and looking at what was asked."""

from collections.abc import AsyncIterator
from datetime import date, datetime
from typing import Annotated, Any, Self
from urllib.parse import urlencode
from uuid import UUID

from django.contrib.auth.models import User
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from agent.audit import chain
from agent.history.paging import page_of
from agent.history.steps import walk_record
from agent.history.visibility import WalkView, is_reviewer, own_walks, reviewable_walks, views
from agent.models import Origin, Status, Walk
from agent.walk import asking
from agent.walk.streaming import follow, with_database
from portal.api.schemas import Body, Day, with_errors
from portal.guard import SignedIn
from portal.pages.streaming import KEEP_ALIVE, event, event_stream

router = Router(tags=["Questions"])


class Question(Body):
    question: str = Field(examples=["How many days of paid leave do I get?"])
    as_of: Day | None = Field(
        None, description="Answer from the wording in force on this day. Only editors may name a future one."
    )
    conversation: UUID | None = Field(None, description="An earlier answer's conversation, to follow it up.")


class Citation(Schema):
    document: str
    section: str
    revision: int
    paragraph: int
    quote: str
    heading: str
    effective: date
    page: int | None


class Answer(Schema):
    walk: UUID
    conversation: UUID
    question: str
    status: Status
    navigator: str
    notice: str = Field(
        description="Lines to show with the answer: that no model wrote it, or that a rule will change."
    )
    answer: str = Field(description="Markdown. [1] is the first citation; ⟦12⟧ is a figure that no citation backs.")
    citations: list[Citation]

    @classmethod
    def of(cls, seen: WalkView, **more: object) -> Self:
        columns = seen.walk.columns(("conversation", "question", "status", "navigator"))
        shown = {"notice": seen.notice, "answer": seen.answer, "citations": seen.citations}
        return cls.model_validate({"walk": seen.walk.pk, **columns, **shown, **more})


class ListedWalk(Answer):
    user: str
    started: datetime


class Walks(Schema):
    items: list[ListedWalk]
    next: str | None = Field(description="The address of the next page.")


class WalkRecord(Answer):
    ending: str
    opening: dict[str, Any]
    steps: list[dict[str, Any]]
    model_calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: float
    seconds: float


@router.post("/ask", response=with_errors(WalkRecord))
def ask(request: SignedIn, body: Question) -> dict[str, Any]:
    """Ask, and wait for the answer. A walk that fails is still a 200: look at `status`."""
    return walk_record(request.user, asking.ask(request.user, origin=Origin.API, **dict(body)))


@router.post(
    "/ask/stream",
    response=with_errors(None),
    openapi_extra={"responses": {200: {"content": {"text/event-stream": {"schema": {"type": "object"}}}}}},
)
def ask_and_stream(request: SignedIn, body: Question) -> StreamingHttpResponse:
    """Ask, and get server-sent events with JSON data.

    `asked` names the walk, and `tool` a tool that was used. `text` adds to the answer, and `restart` takes back all of
    it so far. `ended` has the whole record, which replaces what was streamed. Hanging up does not stop the walk.
    """
    walk = asking.start(request.user, origin=Origin.API, **dict(body))
    return event_stream(_events(request.user, walk))


async def _events(user: User, walk: Walk) -> AsyncIterator[str]:
    async for step in follow(user, walk):
        if step is None:
            yield KEEP_ALIVE
        elif step.kind == "ended":
            yield event("ended", await with_database(lambda: walk_record(user, Walk.objects.get(pk=walk.pk))))
        elif step.kind == "text":
            yield event("text", {"text": step.text, **step.data})
        elif step.kind in ("asked", "tool", "restart"):
            yield event(step.kind, {"walk": str(walk.pk), **step.data})


@router.get("/walks", response=with_errors(Walks))
def list_walks(
    request: SignedIn, everyone: bool = False, before: str = "", limit: Annotated[int, Field(ge=1, le=200)] = 50
) -> Walks:
    """Your walks, newest first. A reviewer can list everyone's, and that is logged."""
    user = request.user
    page = page_of(reviewable_walks(user) if everyone else own_walks(user), before, limit)
    if everyone:
        chain.append("walks.listed", user.username, {"walks": [walk.pk for walk in page.walks]})
    items = [
        ListedWalk.of(seen, user=seen.walk.username, started=seen.walk.started) for seen in views(user, page.walks)
    ]
    following = urlencode({"everyone": everyone, "before": page.older, "limit": limit})
    return Walks(items=items, next=request.build_absolute_uri(f"?{following}") if page.older else None)


@router.get("/walks/{id}", response=with_errors(WalkRecord))
def read_walk(request: SignedIn, id: UUID) -> dict[str, Any]:
    """One of your walks. A reviewer can read anyone's, and that is logged."""
    user = request.user
    walk = get_object_or_404(reviewable_walks(user) if is_reviewer(user) else own_walks(user), pk=id)
    if walk.user_id != user.pk:
        chain.append("walk.viewed", user.username, {"walk": walk.pk})
    return walk_record(user, walk)
