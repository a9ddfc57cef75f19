"""The steps of a stored walk, as one viewer may see them."""

import json
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from agent.history.visibility import WalkVisibility
from agent.models import Walk
from knowledge.database import fetch

# Any other field of a step may derive from content.
_HARMLESS = {
    *("question", "as_of", "origin", "prompt_version", "name", "failed", "model", "stop_reason", "usage", "cost"),
    *("reason", "status", "ending", "navigator", "model_calls", "input_tokens", "cached_tokens", "output_tokens"),
    "seconds",
}
_CONTENT = {"input", "citations", "answer"}
_FOR_REVIEWERS = {"revisions", "cause"}
# One query, so that a running walk's row knows of all that its steps hold.
_STEPS = """
SELECT walk_id, number, at, kind, data - %(omitted)s::text[], folders, documents, documents_read
FROM agent_record JOIN agent_walk ON agent_walk.id = walk_id
WHERE walk_id = ANY(%(walks)s) AND number > %(after)s ORDER BY number
"""
_ROUTES = """
SELECT walk_id, number, at, kind, data - 'lines' - 'summary' FROM agent_record
WHERE walk_id = ANY(%(walks)s) AND kind IN ('opening', 'call', 'tool') ORDER BY number
"""


class Line(NamedTuple):
    """The log masks a line from whoever cannot read its folder and document."""

    text: str
    folder: int | None = None
    document: int | None = None
    derived: bool = False  # An earlier answer, which is masked whenever this walk's own would be.
    guide: bool = False  # From the tree, whose labels and guides draw on what lies below and beside them.


@dataclass(frozen=True)
class Place:
    action: str  # "listed" or "read".
    trail: list[tuple[str, str]]  # The ID and label of each node from the top down, as they were then.
    section: str


@dataclass(frozen=True)
class StepView:
    number: int
    at: datetime
    kind: str
    data: dict[str, Any]
    text: str
    places: list[Place]


def steps(viewer: User, walk: Walk, after: int = 0, *, brief: bool = False) -> list[StepView]:
    return steps_of(viewer, [walk], after, brief=brief)[walk.pk]


def steps_of(viewer: User, walks: list[Walk], after: int = 0, *, brief: bool = False) -> dict[UUID, list[StepView]]:
    """`brief` leaves out the text that the navigator was shown, which is most of a walk."""
    current = {walk.pk: copy(walk) for walk in walks}
    rows = fetch(_STEPS, walks=list(current), after=after, omitted="{lines,summary}" if brief else "{}")
    for key, *_record, folders, documents, read in rows:
        current[key].folders, current[key].documents, current[key].documents_read = folders, documents, read
    return _by_walk(WalkVisibility.of(viewer, list(current.values())), current, rows)


def routes(visibility: WalkVisibility, walks: Iterable[Walk]) -> dict[UUID, list[StepView]]:
    """For each walk, its opening, model calls and tool calls, without their text."""
    by_key = {walk.pk: walk for walk in walks}
    return _by_walk(visibility, by_key, fetch(_ROUTES, walks=list(by_key)))


def _by_walk(
    visibility: WalkVisibility, walks: dict[UUID, Walk], rows: list[tuple[Any, ...]]
) -> dict[UUID, list[StepView]]:
    found: dict[UUID, list[StepView]] = {key: [] for key in walks}
    for key, number, at, kind, data, *_walk in rows:
        found[key].append(_step(visibility, walks[key], number, at, kind, json.loads(data)))
    return found


def walk_record(viewer: User, walk: Walk) -> dict[str, Any]:
    """The walk as commands and the API give it."""
    visibility = WalkVisibility.of(viewer, [walk])
    seen = visibility.view(walk)
    records = list(walk.steps.filter(kind__in=("opening", "tool")))
    opening = {"read": [], "listed": [], "prefix_tokens": 0, "question_tokens": 0}
    if records and "summary" in records[0].data and visibility.sees_all(walk):
        opening = records[0].data["summary"]
    return {
        "walk": str(walk.pk),
        "conversation": str(walk.conversation),
        "question": walk.question,
        "status": walk.status,
        "ending": walk.ending,
        "navigator": walk.navigator,
        "notice": seen.notice,
        "answer": seen.answer,
        "citations": seen.citations,
        "opening": opening,
        **walk.columns(("model_calls", "input_tokens", "cached_tokens", "output_tokens", "cost", "seconds")),
        "steps": [
            {
                "tool": step.data.get("name", "opening"),
                "input": step.data.get("input"),
                "read": [place.section for place in step.places if place.section],
            }
            for step in (_step(visibility, walk, r.number, r.at, r.kind, r.data) for r in records)
        ],
    }


def _step(
    visibility: WalkVisibility, walk: Walk, number: int, at: datetime, kind: str, stored: dict[str, Any]
) -> StepView:
    covered = visibility.covers(walk)
    allowed = (
        _HARMLESS | (_CONTENT if covered else set()) | (_FOR_REVIEWERS if covered and visibility.reviewer else set())
    )
    data = {key: value for key, value in stored.items() if key in allowed}
    if kind == "asked" and visibility.reviewer:
        data["groups"] = stored["access"]["groups"]
    if kind == "text":
        text = stored["text"] if covered else ""
    elif (
        not visibility.reviewer
    ):  # Nobody else is shown unchecked words of the model's, or guides that are now withheld.
        text = ""
    elif "lines" in stored:
        text = _masked_lines(visibility, walk, stored["lines"])
    else:
        text = stored.get("text", "") if covered or not stored.get("text") else _("[masked]")
    return StepView(number, at, kind, data, text, _places(visibility, walk, stored.get("places", [])))


def _masked_lines(visibility: WalkVisibility, walk: Walk, lines: list[list[Any]]) -> str:
    def visible(line: list[Any]) -> bool:
        _text, folder, document, derived, guide = Line(*line)
        if guide and folder in visibility.masked_folders[walk.pk]:
            return False
        return visibility.covers(walk) if derived else visibility.allows(folder, document)

    # A run of hidden lines becomes one mask, which gives away no count.
    runs = groupby(lines, visible)
    return "\n".join("\n".join(line[0] for line in run) if shown else _("[masked]") for shown, run in runs)


def _places(visibility: WalkVisibility, walk: Walk, stored: list[dict[str, Any]]) -> list[Place]:
    def visible(folder: int, document: int | None) -> bool:
        return visibility.allows(folder, document) and (
            document is not None or folder not in visibility.masked_folders[walk.pk]
        )

    return [
        Place(place["action"], [(stop[0], stop[1]) for stop in place["trail"] if visible(*stop[2:])], place["section"])
        for place in stored
        if visible(*place["trail"][-1][2:])
    ]
