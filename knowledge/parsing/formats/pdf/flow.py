"""The lines of a PDF's pages as running text: paragraphs rejoined, tables continued."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from knowledge.parsing import headings
from knowledge.parsing.blocks import ends_sentence, marker
from knowledge.parsing.formats import tables
from knowledge.parsing.formats.outline import (
    CONTENTS_TITLE,
    HEADING_NUMBER,
    LEADER,
    NAME_OF_RULES,
    quote_repeats,
    without_contents,
)
from knowledge.parsing.formats.pdf.lines import Line
from knowledge.parsing.formats.pdf.page import Page
from knowledge.parsing.formats.pdf.ruled import Table
from knowledge.parsing.formats.prose import escape, join_lines

CAPTION = re.compile(r"[（(【][^。]*[)）】]")
# A line's first word. Japanese breaks anywhere but inside a number, after an opening bracket or before a closing mark.
UNBREAKABLE = re.compile(r"^[（「『【]*(?:[!-~’“”０-９]+|.)[、。，．）」』】・ーっゃゅょッャュョァィゥェォ々]*")


@dataclass
class _Paragraph:
    page: int
    lines: list[Line]

    @property
    def text(self) -> str:
        return join_lines([line.text for line in self.lines])


@dataclass
class _BodyStyle:
    """The type size, line spacing and margins of the ordinary text."""

    size: float
    spacing: float
    right: dict[tuple[int, int], float]  # The right margin, by page width and column.


def compose(pages: list[Page]) -> tuple[str, str, list[str]]:
    """The title, the text and the warnings."""
    body = _body_style(pages)
    parts = _paragraphs_and_tables(pages, body)
    paragraphs = [part for _page, part in parts if isinstance(part, _Paragraph)]
    opening = [paragraph for paragraph in paragraphs[:5] if paragraph.page == 1]
    title = _title(opening, paragraphs, body)
    has_cover = len(pages) > 1 and len(pages[0].items) < 8 and not any(ends_sentence(each.text) for each in opening)
    candidates = [each for each in paragraphs if each is not title and not (has_cover and each.page == 1)]
    levels = _heading_levels(candidates, body)
    blocks, last_page = [], 0
    for number, part in parts:
        if number != last_page:
            blocks.append(f"<!-- page {number} -->")
            last_page = number
        if isinstance(part, Table):
            blocks.append(tables.table(part.grid))
        elif level := levels.get(id(part)):
            blocks.append(f"{'#' * level} {part.text}")
        else:
            blocks.append(re.sub(r"^[•●▪◦]\s*", "- ", escape(part.text)))
    blocks, dropped = without_contents(blocks)
    blocks, quoted = quote_repeats(blocks)
    return title.text if title else "", "\n\n".join(blocks), dropped + quoted


def _title(opening: list[_Paragraph], paragraphs: list[_Paragraph], body: _BodyStyle) -> _Paragraph | None:
    """The largest of the opening paragraphs, unless it is only the first of the headings."""
    title = max(opening, key=lambda paragraph: paragraph.lines[0].size, default=None)
    if not title or headings.numbered(title.text) or CONTENTS_TITLE.fullmatch(title.text) or len(title.text) > 100:
        return None
    size = title.lines[0].size
    is_largest = sum(paragraph.lines[0].size >= size for paragraph in paragraphs) == 1
    return title if size > 1.1 * body.size and (is_largest or NAME_OF_RULES.fullmatch(title.text)) else None


def _body_style(pages: list[Page]) -> _BodyStyle:
    sizes: Counter[float] = Counter({10.0: 0})
    spacings: Counter[int] = Counter()
    rights = defaultdict(list)
    for page in pages:
        lines = [item for item in page.items if isinstance(item, Line)]
        spacings.update(round(below.top - line.top) for line, below in pairwise(lines) if below.top > line.top)
        for line in lines:
            sizes[line.size] += len(line.text)
            rights[round(page.width), line.column].append(line.right)
    size = sizes.most_common(1)[0][0]
    usual = [spacing for spacing, count in spacings.items() if spacing >= size and count * 3 >= max(spacings.values())]
    # Where no line is long enough to wrap, the longest says nothing of the margin.
    margins = {
        (width, column): max(sorted(ends)[len(ends) * 9 // 10], width * (0.4 if column == 1 else 0.78))
        for (width, column), ends in rights.items()
    }
    return _BodyStyle(size, min(usual, default=1.5 * size), margins)


def _paragraphs_and_tables(pages: list[Page], body: _BodyStyle) -> list[tuple[int, _Paragraph | Table]]:
    parts: list[tuple[int, _Paragraph | Table]] = []
    margin = 0.0
    for page in pages:
        for at, item in enumerate(page.items):
            last = parts[-1][1] if parts else None
            if isinstance(item, Table):
                if at == 0 and isinstance(last, Table) and _same_columns(last, item):
                    repeated = next((n for n in (2, 1) if item.grid[:n] == last.grid[:n]), 0)
                    last.grid += item.grid[repeated:]
                else:
                    parts.append((page.number, item))
                continue
            if (
                isinstance(last, _Paragraph)
                and _wraps(last.lines[-1], item, margin, body, starts_page=at == 0)
                and not _starts_paragraph(last.lines, item)
            ):
                last.lines.append(item)
            else:
                if isinstance(last, _Paragraph) and _ends_in_caption(last.lines) and HEADING_NUMBER.match(item.text):
                    parts.append((page.number, _Paragraph(page.number, [last.lines.pop()])))
                parts.append((page.number, _Paragraph(page.number, [item])))
            margin = body.right[round(page.width), item.column]
    return parts


def _ends_in_caption(lines: list[Line]) -> bool:
    return len(lines) > 1 and bool(CAPTION.fullmatch(lines[-1].text))


def _same_columns(above: Table, below: Table) -> bool:
    return len(above.edges) == len(below.edges) and all(
        abs((a - above.left) - (b - below.left)) < 3 for a, b in zip(above.edges, below.edges, strict=True)
    )


def _wraps(last: Line, line: Line, margin: float, body: _BodyStyle, *, starts_page: bool) -> bool:
    """Whether `line` is the size of `last`, lies right below it, and begins with a word that had no room there."""
    word = "".join(UNBREAKABLE.findall(line.text))
    is_full = last.right >= margin - last.size * (0.8 + sum(0.6 if char.isascii() else 1 for char in word))
    is_near = starts_page or line.top - last.top <= 1.3 * body.spacing * max(last.size / body.size, 1)
    is_row = (last.gaps and line.gaps == last.gaps) or LEADER.search(last.text[-40:])
    is_right_aligned = last.right - last.left < 0.3 * margin  # A date or a name, which also ends at the margin.
    return is_full and is_near and not is_right_aligned and abs(line.size - last.size) <= 0.6 and not is_row


def _starts_paragraph(lines: list[Line], line: Line) -> bool:
    """Whether `line` starts a paragraph, although the one above happens to end at the margin."""
    first, last = lines[0], lines[-1]
    heading, style = headings.numbered(line.text, marked=False), marker(line.text)[0]
    indent = (line.left - last.left) / last.size if line.column == last.column else 0
    if len(lines) == 1 and last.bold != line.bold and not line.text.islower():
        return True
    if ends_sentence(last.text):
        may_hang = len(lines) == 1 and (marker(first.text)[0] or HEADING_NUMBER.match(first.text))
        indent_changes = indent < -0.5 - (len(lines) == 1) or (indent > 0.5 and not may_hang)
        return bool(style or heading or CAPTION.fullmatch(line.text) or indent_changes)
    # In mid-sentence a number may be only a reference, so the layout must also show a new paragraph.
    if (style or heading) and (last.gaps or indent < (-2 if len(lines) == 1 else -0.5)):
        return True
    is_article = heading and heading.kind != "clause" and not heading.only_if_next and " " in line.text[:12]
    is_sibling = style and style == marker(first.text)[0]
    return bool(is_sibling or is_article) and line.column == first.column and line.left < first.left + last.size / 2


def _heading_levels(paragraphs: list[_Paragraph], body: _BodyStyle) -> dict[int, int]:
    """Short paragraphs in larger or bold type are headings, ranked by size."""
    sizes = {
        id(paragraph): round(line.size)
        for paragraph in paragraphs
        if len(paragraph.lines) <= 2 and not ends_sentence(paragraph.text.rstrip("?？")) and "。" not in paragraph.text
        if (line := paragraph.lines[0]).size > 1.1 * body.size or (line.bold and line.size >= body.size)
        if not (line.size <= 1.1 * body.size and line.gaps) and not CONTENTS_TITLE.fullmatch(line.text)
    }
    ranks = sorted(set(sizes.values()), reverse=True)
    return {key: min(ranks.index(size) + 2, 6) for key, size in sizes.items()}
