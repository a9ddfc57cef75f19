"""A walk's steps in words, each with exactly what the navigator saw or said."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from agent.history.steps import StepView
from agent.models import Ending, Status, Walk
from portal.review.route import moves


@dataclass
class Moment:
    step: StepView
    move: int | None  # Its number on the route.
    seconds: float
    title: str
    facts: list[str]
    text: str


def timeline(walk: Walk, steps: Sequence[StepView]) -> list[Moment]:
    found: list[Moment] = []
    numbers = moves(steps)
    for step in steps:
        if step.kind == "text" and found[-1].step.kind == "text":
            found[-1].text += step.text
            continue
        title, *facts = _describe(step)
        if step.kind == "model" and found[-1].step.kind == "call":
            found.pop()  # The reply says it all.
        seconds = (step.at - walk.started).total_seconds()
        found.append(Moment(step, numbers.get(step.number), seconds, title, [*filter(None, facts)], step.text))
    return found


def _describe(step: StepView) -> tuple[str, ...]:
    data = step.data
    revision = _("revision %d")
    read = ", ".join(f"{key} ({revision % number})" for key, number in data.get("revisions", ()))
    match step.kind:
        case "asked":
            return _("Question asked"), _("Groups at the time: %s") % (", ".join(data["groups"]) or "—")
        case "opening":
            return _("Map and best keyword matches prepared"), read, _("Prompt version %s") % data["prompt_version"]
        case "call":
            return _("Model called"), data["model"]
        case "model":
            usage = data["usage"]
            tokens = {"sent": sum(usage.get(name, 0) for name in _INPUT), "received": usage["output_tokens"]}
            counts = _("%(sent)d tokens in, %(received)d out") % tokens
            return _("Model replied"), data["model"], data["stop_reason"], counts
        case "tool":
            arguments = json.dumps(data["input"], ensure_ascii=False) if "input" in data else ""
            titles = {
                "search": _("Searched"),
                "list_children": _("Opened a branch"),
                "read_document": _("Read the text"),
            }
            return (
                _("Tool call failed") if data["failed"] else titles[data["name"]],
                f"{data['name']} {arguments}",
                read,
            )
        case "prompt":
            return (_("Model reminded"),)
        case "text":
            return (_("Answer shown to the asker"),)
        case "restart":
            return _("Answer begun again"), data["reason"], data.get("cause", "")
        case "ended":
            return _("Walk ended"), str(Status(data["status"]).label), _why(Ending(data["ending"]))
    return (step.kind,)


_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _why(ending: Ending) -> str:
    return _("Stopped by the asker") if ending == Ending.STOPPED else str(ending.label)
