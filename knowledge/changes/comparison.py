"""The old and new wording side by side, article by article (新旧対照表)."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from knowledge.models import Section
from knowledge.parsing.headings import caption

# A figure is one token, so that 10,000 to 12,000 marks the whole amount.
_TOKEN = re.compile(r"\d+(?:[,.，．]\d+)*|[A-Za-z]+|[ァ-ヶー]+|.", re.DOTALL)
LONGEST = 10_000  # Tokens. The work grows with the square, so longer sections are compared line by line.


class Span(NamedTuple):
    text: str
    changed: bool


@dataclass(frozen=True)
class Row:
    status: Literal["same", "renumbered", "changed", "added", "removed"]
    old: Section | None
    new: Section | None
    old_text: list[Span]
    new_text: list[Span]


def compare(old: Iterable[Section], new: Iterable[Section]) -> list[Row]:
    """A row for each section of two revisions, in the new order. A removed one follows what stood before it."""
    before = {section.key: section for section in sorted(old, key=lambda section: section.position)}
    after = {section.key: section for section in sorted(new, key=lambda section: section.position)}
    removed, kept = defaultdict(list), ""
    for key, section in before.items():
        if key in after:
            kept = key
        else:
            removed[kept].append(Row("removed", section, None, [Span(_text(section), True)], []))
    return removed[""] + [row for key in after for row in (_row(before.get(key), after[key]), *removed[key])]


def _text(section: Section) -> str:
    return "\n".join(section.paragraphs)


def _row(old: Section | None, new: Section) -> Row:
    if old is None:
        return Row("added", None, new, [], [Span(_text(new), True)])
    if _text(old) != _text(new) or caption(old.label) != caption(new.label):
        return Row("changed", old, new, *_spans(_text(old), _text(new)))
    text = [Span(_text(new), False)]
    return Row("same" if old.number == new.number else "renumbered", old, new, text, text)


def _spans(old: str, new: str) -> tuple[list[Span], list[Span]]:
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if max(len(before), len(after)) > LONGEST:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    left: list[Span] = []
    right: list[Span] = []
    steps = Indel.opcodes(before, after).as_list()
    for n, (tag, start, end, new_start, new_end) in enumerate(steps):
        # One character that happens to survive between two edits only makes them harder to read.
        changed = tag != "equal" or (0 < n < len(steps) - 1 and len("".join(before[start:end])) == 1)
        for spans, text in ((left, "".join(before[start:end])), (right, "".join(after[new_start:new_end]))):
            if spans and spans[-1].changed == changed:
                text = spans.pop().text + text
            if text:
                spans.append(Span(text, changed))
    return left, right
