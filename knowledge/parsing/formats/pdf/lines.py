"""The glyphs of a PDF page as lines of text."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from knowledge.parsing.formats.prose import JAPANESE_FROM

WIDE_GAP = 2  # In characters. A wider gap separates the cells of a table without rules.


class Glyph(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float
    bold: bool

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass
class Span:
    text: str
    left: float
    right: float


@dataclass
class Line(Span):
    top: float
    size: float
    bold: bool
    spans: list[Span]  # Its text, cut at each wide gap.
    column: int  # 0 across the page, 1 and 2 side by side.

    @property
    def gaps(self) -> int:
        return len(self.spans) - 1


def rows_of(glyphs: list[Glyph]) -> list[list[Glyph]]:
    rows: list[list[Glyph]] = []
    tallest = None
    for glyph in sorted(glyphs, key=lambda glyph: glyph.middle):
        if not tallest or glyph.middle - tallest.middle > 0.5 * max(tallest.size, glyph.size):
            rows.append([])
            tallest = glyph
        tallest = max(tallest, glyph, key=lambda glyph: glyph.size)
        rows[-1].append(glyph)
    return [sorted(row, key=lambda glyph: glyph.left) for row in rows if any(glyph.text.strip() for glyph in row)]


def lines_of(glyphs: list[Glyph], column: int = 0) -> list[Line]:
    """The lines from the top down, without ruby readings."""
    lines = [_line(row, column) for row in rows_of(glyphs)]
    ruby = {
        id(line)
        for line, below in pairwise(lines)
        if line.size < 0.65 * below.size and below.top - line.top < below.size and re.fullmatch("[ぁ-ヿ ]+", line.text)
    }
    return [line for line in lines if id(line) not in ruby]


def _line(row: list[Glyph], column: int) -> Line:
    printed = [glyph for glyph in row if glyph.text.strip()]
    size, middle = median(glyph.size for glyph in printed), median(glyph.middle for glyph in printed)
    spans = [Span("", printed[0].left, printed[0].right)]
    spaced, last = False, None
    for glyph in row:
        if not glyph.text.strip():
            spaced = True
            continue
        if last and glyph.text == last.text and glyph.left - last.left < 0.25 * (last.right - last.left):
            continue  # Printed twice to look bold.
        if last:
            gap = (glyph.left - last.right) / size
            # Japanese typesetting leaves small gaps around Latin letters and digits, which are not spaces.
            is_latin = max(last.text, glyph.text) < JAPANESE_FROM
            if gap > WIDE_GAP:
                spans.append(Span("", glyph.left, glyph.right))
            elif spaced or gap > (0.15 if is_latin else 0.45):
                spans[-1].text += " "
            is_raised = glyph.size < 0.8 * last.size and glyph.middle < middle - 0.1 * size
            spans[-1].text += "^" if is_raised and glyph.text.isdigit() else ""
        spans[-1].text += glyph.text
        spans[-1].right = glyph.right
        spaced, last = False, glyph
    text, bold = " ".join(span.text for span in spans), all(glyph.bold for glyph in printed)
    return Line(text, printed[0].left, printed[-1].right, middle - size / 2, round(size, 1), bold, spans, column)
