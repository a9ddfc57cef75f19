"""The steps of a stored walk, as one viewer may see them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Func, JSONField, QuerySet
from django.utils.translation import gettext as _

from agent.history.visibility import WalkVisibility
from agent.models import Record, Walk

# Who sees which fields of a step. One that is not named here may derive from content, and is never shown.
_FOR_ALL = {
    *("question", "as_of", "origin", "prompt_version", "name", "failed", "model", "stop_reason", "usage", "cost"),
    *("reason", "status", "ending", "navigator", "model_calls", "input_tokens", "cached_tokens", "output_tokens"),
    *("seconds", "erased"),
}
_WITH_THE_ANSWER = {"input", "citations", "answer"}
_FOR_REVIEWERS = {"revisions", "cause"}
_WITHOUT_TEXT = Func("data", template="%(expressions)s - 'lines' - 'summary'", output_field=JSONField())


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
    path: list[tuple[str, str]]  # The ID and label of each node from the top down, as they were then.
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
    records = _load(Record.objects.filter(walk__in=walks, number__gt=after), brief)
    # Read after the records, a running walk's row names every source that they hold.
    current = list(Walk.objects.filter(pk__in=[walk.pk for walk in walks]))
    return _by_walk(WalkVisibility.of(viewer, current), current, records)


def routes(visibility: WalkVisibility, walks: list[Walk]) -> dict[UUID, list[StepView]]:
    """For each walk, its opening, model calls and tool calls, without their text."""
    records = Record.objects.filter(walk__in=walks, kind__in=("opening", "call", "tool"))
    return _by_walk(visibility, walks, _load(records, brief=True))


def _load(records: QuerySet[Record], brief: bool) -> list[Record]:
    rows = records.values_list("number", "at", "kind", "actor", "walk", _WITHOUT_TEXT if brief else "data")
    return [Record(*row) for row in rows]


def _by_walk(visibility: WalkVisibility, walks: list[Walk], records: list[Record]) -> dict[UUID, list[StepView]]:
    own = defaultdict(list)
    for record in records:
        own[record.walk_id].append(record)
    return {walk.pk: [_step(visibility, walk, record) for record in own[walk.pk]] for walk in walks}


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
            for step in (_step(visibility, walk, record) for record in records)
        ],
    }


def _step(visibility: WalkVisibility, walk: Walk, record: Record) -> StepView:
    kind, stored, sees_answer = record.kind, record.data, visibility.sees_answer(walk)
    allowed = _FOR_ALL | (_WITH_THE_ANSWER if sees_answer else set())
    allowed |= _FOR_REVIEWERS if sees_answer and visibility.reviewer else set()
    data = {key: value for key, value in stored.items() if key in allowed}
    if kind == "asked" and visibility.reviewer:
        data["groups"] = stored["access"]["groups"]
    if kind == "text":
        text = stored["text"] if sees_answer else ""
    elif not visibility.reviewer:  # Only reviewers see the model's unchecked words, and withheld guides.
        text = ""
    elif "lines" in stored:
        text = _masked_lines(visibility, walk, stored["lines"])
    else:
        text = stored.get("text", "") if sees_answer or not stored.get("text") else _("[masked]")
    return StepView(record.number, record.at, kind, data, text, _places(visibility, walk, stored.get("places", [])))


def _masked_lines(visibility: WalkVisibility, walk: Walk, lines: list[list[Any]]) -> str:
    def visible(line: list[Any]) -> bool:
        _text, folder, document, derived, guide = Line(*line)
        if guide and folder in visibility.masked_folders[walk.pk]:
            return False
        return visibility.sees_answer(walk) if derived else visibility.allows(folder, document, walk)

    # A run of hidden lines becomes one mask, which gives away no count.
    runs = groupby(lines, visible)
    return "\n".join("\n".join(line[0] for line in run) if shown else _("[masked]") for shown, run in runs)


def _places(visibility: WalkVisibility, walk: Walk, stored: list[dict[str, Any]]) -> list[Place]:
    def visible(_id: str, _label: str, folder: int, document: int | None) -> bool:
        masked = document is None and folder in visibility.masked_folders[walk.pk]
        return visibility.allows(folder, document, walk) and not masked

    return [
        Place(place["action"], [(node[0], node[1]) for node in place["trail"] if visible(*node)], place["section"])
        for place in stored
        if visible(*place["trail"][-1])
    ]
