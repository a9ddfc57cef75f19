"""Tables without rules between their columns, known only by how their text lines up."""

from collections.abc import Iterator

from knowledge.parsing import headings
from knowledge.parsing.blocks import ends_sentence, marker
from knowledge.parsing.formats.outline import HEADING_NUMBER, LEADER
from knowledge.parsing.formats.pdf.lines import Line
from knowledge.parsing.formats.pdf.page import Page
from knowledge.parsing.formats.pdf.ruled import Table
from knowledge.parsing.formats.prose import join_lines

Columns = list[tuple[float, float]]


def make_tables(pages: list[Page]) -> list[int]:
    """Replaces each run of lines that stand in columns with a table. Returns the pages on which those start."""
    replaced: dict[int, list[Line | Table]] = {}
    numbers = []
    for number, run, columns in _runs(pages):
        while not run[-1].gaps and run[-1].left < columns[0][1]:  # The next caption, most likely.
            run.pop()
        if sum(line.gaps > 0 for line in run) > 1:
            replaced |= {id(line): [] for line in run}
            replaced[id(run[0])] = [_table(run, columns)]
            numbers.append(number)
    for page in pages:
        page.items = [kept for item in page.items for kept in replaced.get(id(item), [item])]
    return numbers


def _runs(pages: list[Page]) -> Iterator[tuple[int, list[Line], Columns]]:
    number = 0
    run: list[Line] = []
    columns: Columns = []
    for page in pages:
        for item in page.items:
            if isinstance(item, Line) and run and _continues(run[-1], item, columns):
                run.append(item)
                columns = _widened(columns, item)
                continue
            if run:
                yield number, run, columns
            run = []
            if isinstance(item, Line) and _is_row(item):
                number, run, columns = page.number, [item], _widened([], item)
    if run:
        yield number, run, columns


def _is_row(line: Line) -> bool:
    """Whether its gaps separate cells. A gap may also follow a number, lead to a page number or be a blank to fill."""
    first = line.spans[0].text
    if not line.gaps or HEADING_NUMBER.match(first) or LEADER.search(line.text[-40:]) or line.text.endswith("、"):
        return False
    style, clause = marker(f"{first} ")[0], headings.numbered(first)
    if (style or clause) and " " not in first and len(first) < 8:
        return line.gaps > 1
    return style in ("", "arabic")  # "2 Years" only looks like a list item.


def _continues(above: Line, line: Line, columns: Columns) -> bool:
    if line.column != above.column or line.top - above.top > 3.5 * above.size:
        return False
    widened = _widened(columns, line)
    if line.gaps:
        return _is_row(line) and len(widened) >= min(len(columns), len(line.spans))
    # A wrapped cell stays in its column. Paragraphs also start in the first column, so there it must not look like one.
    starts_paragraph = marker(line.text)[0] or headings.numbered(line.text) or ends_sentence(line.text)
    same_type = abs(line.size - above.size) <= 0.6 and line.bold <= above.bold
    return len(widened) == len(columns) and same_type and not (starts_paragraph and line.left < widened[0][1])


def _widened(columns: Columns, line: Line) -> Columns:
    """The horizontal ranges that hold text, once the line's are added."""
    merged: Columns = []
    for left, right in sorted([*columns, *((span.left, span.right) for span in line.spans)]):
        if merged and left <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    return merged


def _table(run: list[Line], columns: Columns) -> Table:
    grid: list[list[str]] = []
    full: set[int] = set()  # The columns that the line above filled, and that may therefore wrap.
    for line in run:
        cells = [[span for span in line.spans if left <= span.left <= right] for left, right in columns]
        row = [join_lines([span.text for span in cell]) for cell in cells]
        if not row[0] and all(at in full for at, text in enumerate(row) if text):
            grid[-1] = [join_lines([above, text]) for above, text in zip(grid[-1], row, strict=True)]
        elif row not in grid[:1]:  # A new page repeats the header.
            grid.append(row)
        full = {
            at
            for at, (cell, (left, right)) in enumerate(zip(cells, columns, strict=True))
            if cell and cell[-1].right - left > max(0.7 * (right - left), 9 * line.size)
        }
    return Table(grid, columns[0][0], run[0].top, [*(left for left, _right in columns), columns[-1][1]])
