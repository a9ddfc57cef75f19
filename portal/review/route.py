"""A walk's route on the tree: where it went, what it read and cited, and where it turned back."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from agent.history.steps import Place, StepView
from portal.pages.turns import short_labels

Path = tuple[tuple[str, str], ...]  # The ID and label of each node, from the top down.


@dataclass
class Stop:
    label: str
    below: dict[str, "Stop"] = field(default_factory=dict)
    moves: list[int] = field(default_factory=list)  # Which of the walk's moves came here, from 1.
    state: str = "passed"  # Or "opened", "read", "cited".
    left: bool = False  # The walk backtracked from here.


def moves(steps: Sequence[StepView]) -> dict[int, int]:
    """The opening and the tool calls, numbered from 1, by their place in the log."""
    return {step.number: n for n, step in enumerate((s for s in steps if s.kind in ("opening", "tool")), 1)}


def draw(steps: Sequence[StepView], cited: Collection[str]) -> list[Stop]:
    top, numbers, left = Stop(""), moves(steps), backtracks(steps, cited)
    for step in steps:
        for place in _visited(step):
            stop = top
            for depth, label in enumerate(short_labels(place)):
                path = tuple(place.path[: depth + 1])
                stop = stop.below.setdefault(path[-1][0], Stop(label, left=path in left))
            stop.state = "cited" if place.section in cited else "read" if place.action == "read" else "opened"
            if numbers[step.number] not in stop.moves:
                stop.moves.append(numbers[step.number])
    return list(top.below.values())


def backtracks(steps: Sequence[StepView], cited: Collection[str]) -> set[Path]:
    """The nodes that the model chose to enter and then left for somewhere else, citing nothing under them.

    Several calls in one turn are tries side by side, and what a search brings up was not chosen.
    """
    chosen: set[Path] = set()
    last_inside: dict[str, int] = {}
    fruitful: set[str] = set()
    turn = last_turn = 0
    for step in steps:
        turn += step.kind == "call"
        last_turn = turn if step.kind == "tool" else last_turn
        for place in _visited(step):
            nodes = tuple(place.path[:-1] if place.section else place.path)
            fruitful.update(key for key, _label in nodes if place.section in cited)
            if nodes and step.data.get("name") in ("list_children", "read_document"):
                chosen.add(nodes)
                last_inside |= {key: turn for key, _label in nodes}
    left = {nodes for nodes in chosen if nodes[-1][0] not in fruitful and last_inside[nodes[-1][0]] < last_turn}
    # The mistake was made at the highest of them.
    return {nodes for nodes in left if not any(nodes[:depth] in left for depth in range(1, len(nodes)))}


def _visited(step: StepView) -> Iterator[Place]:
    return (place for place in step.places if place.action == "read" or step.data.get("name") == "list_children")
