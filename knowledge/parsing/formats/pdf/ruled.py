"""Tables whose cells are drawn with rules."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from knowledge.parsing.formats.pdf.lines import Glyph, lines_of
from knowledge.parsing.formats.prose import join_lines

Box = tuple[float, float, float, float]
SPREAD = re.compile("(?:[ぁ-鿿] )+[ぁ-鿿]")  # A word stretched to fill its cell: 勤 続 期 間.
RULE_WIDTH = 3


@dataclass
class Table:
    grid: list[list[str]]
    left: float
    top: float
    edges: list[float]


def cell_grids(source: Any) -> Iterator[list[Box]]:
    """The cells of each grid that is drawn on the page."""
    # Shading is drawn one line of text at a time, so taking its edges for rules would cut cells apart.
    ruled = source.filter(
        lambda it: it["object_type"] != "rect" or it["stroke"] or min(it["width"], it["height"]) <= RULE_WIDTH
    )
    for found in ruled.find_tables():
        yield _with_open_sides(found.cells, found.bbox, ruled.horizontal_edges)


def _with_open_sides(cells: list[Box], box: Box, rules: list[dict[str, Any]]) -> list[Box]:
    """Adds the outer columns of a table whose rules run on past its outermost vertical line."""
    left, _top, right, _bottom = box
    levels = sorted({cell[1] for cell in cells} | {cell[3] for cell in cells})
    added: list[Box] = []
    for is_left, edge in ((True, left - 2 * RULE_WIDTH), (False, right + 2 * RULE_WIDTH)):
        crossing = [rule for rule in rules if rule["x0"] < edge < rule["x1"]]
        reach = {y: rule for y in levels for rule in crossing if abs(rule["top"] - y) <= RULE_WIDTH}
        if len(reach) > 2:
            outer = reach[min(reach)]["x0" if is_left else "x1"]
            added += [(outer, a, left, b) if is_left else (right, a, outer, b) for a, b in pairwise(sorted(reach))]
    return cells + added


def table_in(cells: list[Box], glyphs: list[Glyph]) -> tuple[Table | None, list[Glyph]]:
    """The table that the cells make, if they are more than a frame, and the glyphs outside it."""
    xs, ys = (sorted({cell[side] for cell in cells} | {cell[side + 2] for cell in cells}) for side in (0, 1))
    cell_at = {
        (row, column): cell
        for cell in cells
        for row in range(ys.index(cell[1]), ys.index(cell[3]))
        for column in range(xs.index(cell[0]), xs.index(cell[2]))
    }
    glyphs_in: dict[Box | None, list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        place = bisect_right(ys, glyph.middle) - 1, bisect_right(xs, (glyph.left + glyph.right) / 2) - 1
        glyphs_in[cell_at.get(place)].append(glyph)
    texts: dict[Box | None, str] = {cell: _cell_text(glyphs_in[cell]) for cell in cells}
    if len({cell[0] for cell in cells if texts[cell]}) < 2:
        return None, glyphs
    grid = [[texts.get(cell_at.get((row, at)), "") for at in range(len(xs) - 1)] for row in range(len(ys) - 1)]
    return Table(grid, xs[0], ys[0], xs), glyphs_in[None]


def _cell_text(glyphs: list[Glyph]) -> str:
    text = join_lines([line.text for line in lines_of(glyphs)])
    return text.replace(" ", "") if SPREAD.fullmatch(text) else text
