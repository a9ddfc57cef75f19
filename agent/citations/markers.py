"""Turning a model's markers into citations of text that was really read."""

import re
from collections.abc import Mapping

from agent.citations.figures import mark_unsupported
from agent.citations.passages import Passage

_ONE = r"s\d+(?:\.\d+(?:\s*[-–]\s*(?:s\d+\.)?\d+)?)?"
MARKERS = re.compile(rf" ?[\[［【]\s*{_ONE}(?:\s*[,;、，]\s*{_ONE})*\s*[\]］】]")
_PARTS = re.compile(r"(s\d+)(?:\.(\d+)(?:\s*[-–]\s*(?:s\d+\.)?(\d+))?)?")
_LOOKALIKE = re.compile(r"\\*\[(?=\d+\]|\d*$)")  # Dropping a marker could join "[1" to a following "]".


def escape_marks(text: str) -> str:
    """Keep text from passing itself off as one of our citations or marks."""
    return _LOOKALIKE.sub(r"\\[", text).replace("⟦", "[[").replace("⟧", "]]")


def resolve(text: str, evidence: Mapping[str, Passage], question: str) -> tuple[str, list[Passage]]:
    """Number the markers in order of first use, drop those that point at unread text, and mark unsupported figures."""
    cited: dict[str, Passage] = {}
    notes = []
    for group in MARKERS.findall(text):
        found = {p.marker: p for parts in _PARTS.findall(group) for p in _passages_for(evidence, *parts)}
        cited |= found
        numbers = "".join(f"[{list(cited).index(marker) + 1}]" for marker in found)
        notes.append(" " + numbers if numbers and group.startswith(" ") else numbers)
    sections = {passage.section.pk for passage in cited.values()}
    support = [f"{p.section.heading}\n{p.text}" for p in evidence.values() if p.section.pk in sections]
    pieces = mark_unsupported([escape_marks(piece) for piece in MARKERS.split(text)], "\n".join([question, *support]))
    return "".join(piece + note for piece, note in zip(pieces, [*notes, ""], strict=True)), list(cited.values())


def _passages_for(evidence: Mapping[str, Passage], handle: str, first: str, last: str) -> list[Passage]:
    """A marker names a paragraph, a range of them, or all that was read of a section."""
    return [
        passage
        for passage in evidence.values()
        if passage.section.handle == handle and (not first or int(first) <= passage.paragraph <= int(last or first))
    ]
