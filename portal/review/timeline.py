"""A walk's steps in words, each with exactly what the navigator saw or said."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent.history.steps import StepView
from agent.models import Ending, Status, Walk
from portal.review.route import number_steps

TOOL_TITLES = {
    "search": gettext_lazy("Searched"),
    "list_children": gettext_lazy("Opened a branch"),
    "read_document": gettext_lazy("Read the text"),
}
INPUT_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


@dataclass
class TimelineEntry:
    step: StepView
    number: int | None  # As the route shows it.
    seconds: float
    title: str
    facts: list[str]
    text: str


def timeline(walk: Walk, steps: Sequence[StepView]) -> list[TimelineEntry]:
    found: list[TimelineEntry] = []
    numbers = number_steps(steps)
    for step in steps:
        if step.kind == "text" and found[-1].step.kind == "text":
            found[-1].text += "" if step.data.get("erased") else step.text
            continue
        title, *facts = _describe(step)
        if step.data.get("erased"):
            facts.append(_("Personal data was erased from this step."))
        if step.kind == "model" and found[-1].step.kind == "call":
            found.pop()  # A call that got its reply needs no entry of its own.
        seconds = (step.at - walk.started).total_seconds()
        found.append(TimelineEntry(step, numbers.get(step.number), seconds, title, [*filter(None, facts)], step.text))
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
            tokens = {"sent": sum(usage.get(name, 0) for name in INPUT_TOKENS), "received": usage["output_tokens"]}
            counts = _("%(sent)d tokens in, %(received)d out") % tokens
            return _("Model replied"), data["model"], data["stop_reason"], counts
        case "tool":
            arguments = json.dumps(data["input"], ensure_ascii=False) if "input" in data else ""
            title = _("Tool call failed") if data["failed"] else str(TOOL_TITLES[data["name"]])
            return title, f"{data['name']} {arguments}", read
        case "prompt":
            return (_("Model reminded"),)
        case "text":
            return (_("Answer shown to the asker"),)
        case "restart":
            return _("Answer begun again"), data["reason"], data.get("cause", "")
        case "ended":
            why = _("Stopped by the asker") if data["ending"] == Ending.STOPPED else str(Ending(data["ending"]).label)
            return _("Walk ended"), str(Status(data["status"]).label), why
    return (step.kind,)
