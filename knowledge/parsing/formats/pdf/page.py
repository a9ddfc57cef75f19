"""One PDF page as lines and tables, in reading order."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import dist
from typing import Any

from django.utils.translation import gettext as _

from knowledge.parsing.formats import omissions
from knowledge.parsing.formats.pdf.lines import Glyph, Line, lines_of, rows_of
from knowledge.parsing.formats.pdf.ruled import Box, Table, cell_grids, table_in

UNMAPPED = re.compile(r"\(cid:\d+\)|[\x00-\x08\ufffd\ue000-\uefff]")
# Fonts map some glyphs to look-alikes that no search would find: radicals, ligatures and vertical punctuation.
LOOK_ALIKE = re.compile("[\u2f00-\u2fd5\ufb00-\ufb06\ufe10-\ufe19\ufe30-\ufe48]")
RADICALS = str.maketrans("⺠⻄⻑⻘⻝⻤⻨⻩⻫⻭⻯⻲\uf0b7\uf0a7\uf06c\uf0d8", "民西長青食鬼麦黄斉歯竜亀••••")


@dataclass
class Page:
    number: int
    width: float
    height: float
    items: list[Line | Table] = field(default_factory=list)
    characters: int = 0
    unreadable: int = 0
    is_scan: bool = False
    warnings: list[str] = field(default_factory=list)


def read_page(source: Any) -> Page:
    direction = _direction(source.chars)
    page = Page(source.page_number, *(source.width, source.height)[:: 1 if direction == "right" else -1])

    def turn(box: Box) -> Box:
        """Where the box lies once the page is turned so that its text runs to the right."""
        x, y = source.bbox[:2]
        left, top, right, bottom = box[0] - x, box[1] - y, box[2] - x, box[3] - y
        if direction == "down":
            return top, source.width - right, bottom, source.width - left
        if direction == "up":
            return source.height - bottom, left, source.height - top, right
        return left, top, right, bottom

    chars = _visible_characters(source, direction, page.warnings)
    glyphs = [
        Glyph(_letter(char["text"]), *turn(_box(char)), "bold" in str(char["fontname"]).lower()) for char in chars
    ]
    page.characters = sum(not glyph.text.isspace() for glyph in glyphs)
    page.unreadable = sum(glyph.text == "\ufffd" for glyph in glyphs)
    picture_share = sum(image["width"] * image["height"] for image in source.images) / (page.width * page.height)
    page.is_scan = page.characters < 40 and (picture_share > 0.3 or len(source.curves) > 200)
    if picture_share > 0.03 and not page.is_scan:
        page.warnings.append(omissions.pictures())
    tables = []
    for cells in cell_grids(source):
        table, rest = table_in([turn(cell) for cell in cells], glyphs)
        if table:
            tables.append(table)
            glyphs = rest
    page.items = _in_reading_order(glyphs, tables, page.width)
    return page


def _box(thing: dict[str, Any]) -> Box:
    return thing["x0"], thing["top"], thing["x1"], thing["bottom"]


def _letter(text: str) -> str:
    if UNMAPPED.match(text):
        return "\ufffd"
    return LOOK_ALIKE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).translate(RADICALS)


def _direction(chars: list[dict[str, Any]]) -> str:
    """Which way most of the text runs: down in vertical writing, up or down on a page set sideways."""
    steps = Counter({"right": 5})
    for before, char in pairwise(chars):
        across, down = char["x0"] - before["x0"], char["top"] - before["top"]
        steps["right" if abs(across) >= abs(down) else "down" if down > 0 else "up"] += 1
    return steps.most_common(1)[0][0]


def _visible_characters(source: Any, direction: str, warnings: list[str]) -> list[dict[str, Any]]:
    """The characters without watermarks and struck-out text."""
    strokes = defaultdict(list)
    for stroke in source.lines + source.rects:
        if stroke["height"] <= 1.5 < stroke["width"] and direction == "right":
            strokes[round(stroke["top"] + stroke["height"] / 2)].append((stroke["x0"] - 1, stroke["x1"] + 1))
    shown = []
    for char in source.chars:
        a, b = map(abs, char["matrix"][:2])
        band = range(round(char["top"] + 0.33 * char["height"]), round(char["top"] + 0.62 * char["height"]) + 1)
        if min(a, b) > 0.2 * max(a, b):
            warnings.append(_("Slanted text, such as a watermark, was left out."))
        elif any(left <= char["x0"] and char["x1"] <= right for y in band for left, right in strokes.get(y, ())):
            warnings.extend([omissions.struck()] if char["text"].strip() else [])
        elif char["text"].strip() or char["width"]:
            shown.append(char)
    return shown if direction == "right" else _without_margins(shown, source.height, warnings)


def _without_margins(chars: list[dict[str, Any]], height: float, warnings: list[str]) -> list[dict[str, Any]]:
    """On a vertical or sideways page, headers and footers run across and would put a character in each line."""
    runs = [chars[:1]]
    for before, char in pairwise(chars):
        if dist(_box(before)[:2], _box(char)[:2]) > 3 * max(char["width"], char["height"]):
            runs.append([])
        runs[-1].append(char)
    kept = []
    for run in filter(None, runs):
        text, tops = "".join(char["text"] for char in run).strip(), [char["top"] for char in run]
        is_outer = max(tops) - min(tops) < 3 and not 0.08 < tops[0] / height < 0.9
        if is_outer and (len(text) > 2 or text.isdigit()):
            warnings += omissions.margins([text] if any(map(str.isalpha, text)) else [])
        else:
            kept += run
    return kept


def _in_reading_order(glyphs: list[Glyph], tables: list[Table], width: float) -> list[Line | Table]:
    rows = rows_of(glyphs)
    gutter = _gutter(rows, width)
    if not gutter:
        return sorted([*lines_of(glyphs), *tables], key=lambda item: (round(item.top), item.left))
    items: list[Line | Table] = []
    placed: list[tuple[float, bool, list[Glyph] | Table]] = [(row[0].top, _crosses(row, gutter), row) for row in rows]
    placed += [(table.top, table.left < gutter < table.edges[-1], table) for table in tables]
    for crosses, run in groupby(sorted(placed, key=lambda each: each[0]), key=lambda each: each[1]):
        band = [thing for _top, _crosses_too, thing in run]
        for column in (0,) if crosses else (1, 2):
            side = [
                part
                for thing in band
                for part in (thing if isinstance(thing, list) else [thing])
                if crosses or (part.left < gutter) == (column == 1)
            ]
            lines = lines_of([part for part in side if isinstance(part, Glyph)], column)
            items += sorted([*lines, *(part for part in side if isinstance(part, Table))], key=lambda item: item.top)
    return items


def _crosses(row: list[Glyph], x: float) -> bool:
    return any(glyph.left - 4 < x < glyph.right + 4 and glyph.text.strip() for glyph in row)


def _gutter(rows: list[list[Glyph]], width: float) -> float:
    """The middle of the blank strip between two columns of running text, or 0."""
    candidates = [width * (0.5 + step / 200) for step in sorted(range(-10, 11), key=abs)]
    central = [[glyph for glyph in row if 0.42 < glyph.left / width < 0.57] for row in rows]
    gutter = min(candidates, key=lambda x: sum(_crosses(row, x) for row in central))
    split_rows = [row for row in rows if not _crosses(row, gutter)]

    def full_lines(is_left: bool) -> int:
        sides = ([glyph for glyph in row if (glyph.left < gutter) == is_left] for row in split_rows)
        return sum(sum(glyph.right - glyph.left for glyph in side) > 0.26 * width for side in sides)

    return gutter if len(split_rows) > len(rows) / 2 and min(full_lines(True), full_lines(False)) >= 3 else 0
