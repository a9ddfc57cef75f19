"""The old and new wording side by side, article by article (新旧対照表)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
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


Pair = tuple[list[Span], list[Span]]  # The old side and the new. One that does not exist is empty.
Chapter = tuple[str, ...]  # A heading, after those around it.


@dataclass(frozen=True)
class Row:
    status: Literal["same", "headings", "renumbered", "changed", "added", "removed"]  # "headings": only those differ.
    old: Section | None
    new: Section | None
    old_text: list[Span]
    new_text: list[Span]
    headings: list[Pair] = field(default_factory=list)  # The chapters that begin here, if they differ.

    @property
    def labels(self) -> Pair:
        return spans(_label(self.old), _label(self.new))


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
    rows = removed[""] + [row for key in after for row in (_row(before.get(key), after[key]), *removed[key])]
    return [
        replace(row, headings=headings, status="headings" if row.status == "same" else row.status) if headings else row
        for row, headings in zip(rows, _headings(rows), strict=True)
    ]


def _headings(rows: list[Row]) -> list[list[Pair]]:
    """For each row, the chapters that were renamed, added or removed there, or between which its section moved."""
    was = _former_chapters(rows)
    kept, found = set(was.values()), []
    # A chapter with a text of its own is a section, and so has a row already.
    old_shown = {(*row.old.trail, row.old.label) for row in rows if row.old}
    new_shown = {(*row.new.trail, row.new.label) for row in rows if row.new}
    for row in rows:
        old, new = _chapters(row.old), _chapters(row.new)
        pairs = [(each[-1], "") for each in old if each not in kept and each not in old_shown]
        pairs += [(was.get(each, ("",))[-1], each[-1]) for each in new if each not in new_shown]
        if old and new and old[-1] in kept and was.get(new[-1], old[-1]) != old[-1]:
            pairs.append((old[-1][-1], new[-1][-1]))
        old_shown.update(old)
        new_shown.update(new)
        found.append([spans(*pair) for pair in pairs if pair[0] != pair[1]])
    return found


def _former_chapters(rows: list[Row]) -> dict[Chapter, Chapter]:
    """What each new chapter was: one with the same heading, or else the one that had most of its sections."""
    old = {chapter for row in rows for chapter in _chapters(row.old)}
    was = {chapter: chapter for row in rows for chapter in _chapters(row.new) if chapter in old}
    shared = Counter(pair for row in rows for pair in zip(_chapters(row.old), _chapters(row.new), strict=False))
    taken = set(was)
    for (before, after), _count in shared.most_common():
        if after not in was and before not in taken:
            was[after] = before
            taken.add(before)
    return was


def _chapters(section: Section | None) -> list[Chapter]:
    return [tuple(section.trail[: n + 1]) for n in range(len(section.trail))] if section else []


def _label(section: Section | None) -> str:
    if section is None:
        return ""
    # An article of the 附則 would otherwise pass for the main article of that number.
    return " ".join([*section.trail[:1], section.label]) if section.number.startswith("suppl-") else section.label


def _text(section: Section) -> str:
    return "\n".join(section.paragraphs)


def _row(old: Section | None, new: Section) -> Row:
    if old is None:
        return Row("added", None, new, [], [Span(_text(new), True)])
    if _text(old) != _text(new) or caption(old.label) != caption(new.label):
        return Row("changed", old, new, *spans(_text(old), _text(new)))
    text = [Span(_text(new), False)]
    same = (old.number or old.label) == (new.number or new.label)
    return Row("same" if same else "renumbered", old, new, text, text)


def spans(old: str, new: str) -> Pair:
    """Two texts, each cut into what changed and what did not."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if max(len(before), len(after)) > LONGEST:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    left: list[Span] = []
    right: list[Span] = []
    steps = Indel.opcodes(before, after).as_list()
    for n, (tag, start, end, new_start, new_end) in enumerate(steps):
        # One character that happens to survive between two edits only makes them harder to read.
        changed = tag != "equal" or (0 < n < len(steps) - 1 and len("".join(before[start:end])) == 1)
        for side, text in ((left, "".join(before[start:end])), (right, "".join(after[new_start:new_end]))):
            if side and side[-1].changed == changed:
                text = side.pop().text + text
            if text:
                side.append(Span(text, changed))
    return left, right
