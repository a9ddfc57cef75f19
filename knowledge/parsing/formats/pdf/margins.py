"""Page numbers, headers and footers."""

import re
from collections import Counter
from collections.abc import Iterator

from knowledge.parsing.blocks import ends_sentence
from knowledge.parsing.formats.outline import HEADING_NUMBER
from knowledge.parsing.formats.pdf.lines import Line
from knowledge.parsing.formats.pdf.page import Page

PAGE_NUMBER = re.compile(
    r"(?i)[-‐–—―−－(（\s]*(?:page|p\.)?\s*(?:\d{1,4}|[ivx]{1,5})\s*(?:(?:/|／|of)\s*\d+)?\s*(?:頁|ページ)?[-‐–—―−－)）\s]*"
)
MARGIN = 0.12  # Of the page's height.


def drop_margins(pages: list[Page]) -> list[str]:
    """Removes page numbers, and lines that recur in the same place apart from the body. Returns the latter."""
    outer = [(page, line) for page in pages for line in _outer_lines(page)]
    seen = Counter(key for page, line in outer for key in _recurrence_keys(line, page.number))
    heads = []
    for page, line in outer:
        recurs = max(seen[key] for key in _recurrence_keys(line, page.number)) >= (2 if len(pages) < 6 else 3)
        if recurs or PAGE_NUMBER.fullmatch(line.text):
            page.items = [item for item in page.items if item is not line]
            heads += [] if PAGE_NUMBER.fullmatch(line.text) else [line.text]
    return heads


def _outer_lines(page: Page) -> Iterator[Line]:
    """Up to three lines at the top and at the bottom that a gap separates from the rest."""
    items = sorted(page.items, key=lambda item: item.top)
    for edge, ordered in ((0.0, items), (page.height, items[::-1])):
        waiting = []
        for line, inner in zip(ordered[:3], [*ordered[1:4], None], strict=False):
            if not isinstance(line, Line) or abs(line.top - edge) > MARGIN * page.height:
                break
            waiting.append(line)
            gap = abs(inner.top - line.top) if inner else page.height
            is_far_out = abs(line.top - edge) < MARGIN / 2 * page.height
            if gap > 2.2 * line.size or is_far_out or PAGE_NUMBER.fullmatch(line.text):
                yield from waiting
                waiting = []


def _recurrence_keys(line: Line, page: int) -> set[tuple[int, str]]:
    """The line as it stands, and with each of its numbers taken as one that rises with the page."""
    texts = {line.text}
    if not HEADING_NUMBER.match(line.text) and not ends_sentence(line.text):
        for number in re.finditer(r"\d{1,4}", line.text):
            texts.add(f"{line.text[: number.start()]}<{int(number[0]) - page}>{line.text[number.end() :]}")
    return {(round(line.top / 4), text) for text in texts}
