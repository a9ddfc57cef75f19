"""Grids of cells as Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from knowledge.parsing.formats.limits import check_cells
from knowledge.parsing.formats.prose import escape
from knowledge.parsing.numbering import ARTICLE

Grid = Sequence[Sequence[str]]
FIGURE = re.compile(r"[-+(¥￥$€£▲△]*\d[\d\s,.:/%)万千円日-]*")
ARTICLE_CELL = re.compile(rf"{ARTICLE}\s*(?:[（(].*[)）])?")


@dataclass(frozen=True)
class Cell:
    text: str
    rows: int = 1
    columns: int = 1


def fill(rows: Iterable[Iterable[Cell]]) -> list[list[str]]:
    """A grid in which a merged cell's text stands in every place that it covers, so that each row reads alone."""
    listed = list(rows)
    grid: list[dict[int, str]] = [{} for _ in listed]
    count = 0
    for top, row in enumerate(listed):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            covered = grid[top : top + cell.rows]
            check_cells(count := count + len(covered) * cell.columns)
            for places in covered:
                places.update(dict.fromkeys(range(left, left + cell.columns), cell.text))
    return [[places.get(left, "") for left in range(max(places, default=-1) + 1)] for places in grid]


def _pipe_table(grid: Grid, header_rows: int) -> str:
    """The grid without its empty rows and columns. Several header rows become one, which a long table can repeat."""
    rows = [cells for row in grid if any(cells := [_one_line(cell) for cell in row])]
    columns = sorted({at for row in rows for at, cell in enumerate(row) if cell})
    if not columns:
        return ""
    check_cells(len(rows) * len(columns))
    rows = [[row[at] if at < len(row) else "" for at in columns] for row in rows]
    header = [" ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*rows[:header_rows], strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(columns), *rows[header_rows:]])


def could_be_header(row: Sequence[str]) -> bool:
    return not any(FIGURE.fullmatch(cell) for cell in row)


def _header_depth(grid: Grid) -> int:
    """2 where a cell of the first row is merged across several names in the second."""
    if len(grid) < 3 or not grid[0] or not grid[1]:
        return 1
    top, below = grid[0], grid[1]
    pairs = range(1, min(len(top), len(below)))
    groups = any(top[at] and top[at] == top[at - 1] and below[at] != below[at - 1] for at in pairs)
    names = top[0] == below[0] or (could_be_header(below) and not could_be_header(grid[2]))
    return 2 if groups and names else 1


def table(grid: Grid, header_rows: int = 0) -> str:
    """A pipe table, or paragraphs where the grid only lines up articles with their numbers."""
    rows = [cells for row in grid if (cells := list(dict.fromkeys(filter(None, map(str.strip, row)))))]
    articles = [row for row in rows if len(row) > 1 and ARTICLE_CELL.fullmatch(row[0]) and "。" in row[-1]]
    if articles and (rows[0] is articles[0] or len(rows[0]) == 1) and max(map(len, rows)) <= 3:
        return "\n\n".join(escape(" ".join(row)) for row in rows)
    return _pipe_table(grid, header_rows or _header_depth(grid))


def _one_line(cell: str) -> str:
    text = re.sub(r"[ \t\r\n\v\f\x85\u2028\u2029]+", " ", cell.strip())
    return re.sub(r"\\?\|", r"\\|", text).replace("<!--", r"<\!--")
