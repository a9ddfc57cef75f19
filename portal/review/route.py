"""A walk's route on the tree: where it went, what it read and cited, and where it turned back."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from agent.history.steps import Place, StepView
from portal.pages.turns import short_labels

NodePath = tuple[tuple[str, str], ...]  # The ID and label of each node, from the top down.


@dataclass
class RouteNode:
    label: str
    below: dict[str, "RouteNode"] = field(default_factory=dict)
    step_numbers: list[int] = field(default_factory=list)  # Of the steps that came here.
    state: str = "passed"  # Or "opened", "read", "cited".
    backtracked: bool = False


def number_steps(steps: Sequence[StepView]) -> dict[int, int]:
    """Number the opening and the tool calls from 1, for the page. The keys are their numbers in the log."""
    return {step.number: n for n, step in enumerate((s for s in steps if s.kind in ("opening", "tool")), 1)}


def route_tree(steps: Sequence[StepView], cited: Collection[str]) -> list[RouteNode]:
    top, numbers, left = RouteNode(""), number_steps(steps), backtracks(steps, cited)
    for step in steps:
        for place in _visited(step):
            node = top
            for depth, label in enumerate(short_labels(place)):
                path = tuple(place.path[: depth + 1])
                node = node.below.setdefault(path[-1][0], RouteNode(label, backtracked=path in left))
            node.state = "cited" if place.section in cited else "read" if place.action == "read" else "opened"
            if numbers[step.number] not in node.step_numbers:
                node.step_numbers.append(numbers[step.number])
    return list(top.below.values())


def backtracks(steps: Sequence[StepView], cited: Collection[str]) -> set[NodePath]:
    """The nodes that the model chose to enter and then left for somewhere else, citing nothing under them.

    Calls made in the same turn do not count as leaving one another, and what a search brings up was not chosen.
    """
    chosen: set[NodePath] = set()
    last_inside: dict[str, int] = {}
    above_citations: set[str] = set()
    turn = last_turn = 0
    for step in steps:
        turn += step.kind == "call"
        last_turn = turn if step.kind == "tool" else last_turn
        for place in _visited(step):
            nodes = tuple(place.path[:-1] if place.section else place.path)
            above_citations.update(key for key, _label in nodes if place.section in cited)
            if nodes and step.data.get("name") in ("list_children", "read_document"):
                chosen.add(nodes)
                last_inside |= {key: turn for key, _label in nodes}
    left = {nodes for nodes in chosen if nodes[-1][0] not in above_citations and last_inside[nodes[-1][0]] < last_turn}
    # Of nested ones, only the highest is reported, since the wrong choice was made there.
    return {nodes for nodes in left if not any(nodes[:depth] in left for depth in range(1, len(nodes)))}


def _visited(step: StepView) -> Iterator[Place]:
    return (place for place in step.places if place.action == "read" or step.data.get("name") == "list_children")
