"""The cells of a spreadsheet as titles, notes and tables, or as questions with their answers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from knowledge.parsing.formats import tables
from knowledge.parsing.formats.outline import HEADING_NUMBER
from knowledge.parsing.formats.prose import body_text, escape
from knowledge.parsing.formats.tables import FIGURE, Grid, could_be_header

QUESTION = re.compile(r"q|questions?|faq|(よくある|想定)?ご?(質問|問い?|設問|お?問い?合わ?せ)(内容|文|事項|例)?")
ANSWER = re.compile(r"a|answers?|response|reply|ご?(回答|答え?|解答)(内容|文|例)?")


def blocks(grid: Grid) -> Iterator[str]:
    table: list[Sequence[str]] = []
    notes: list[Sequence[str]] = []  # Lone cells below a gap: what follows shows whether they are rows of the table.
    widest = 0
    for at, row in enumerate(grid):
        if not any(row):
            continue
        after_gap = at > 0 and not any(grid[at - 1])
        if len(set(filter(None, row))) == 1 and (after_gap or notes or not table):
            notes.append(row)
            continue
        if len(table) == 1 and not (after_gap or notes) and _is_grouped(table[0], row):
            table, widest = [_grouped_header(table[0], row)], _width(row)
            continue
        # Titles, with a date or a version beside them, are much narrower than the header below.
        is_wide = _width(row) >= 2 * widest and could_be_header(row) and not (table and _question_columns(table[0]))
        if not table or is_wide or ((notes or after_gap) and _starts_table(row, table, captioned=bool(notes))):
            yield from map(_note, table) if is_wide and len(table) <= 2 else _table(table)
            has_blank_corner = notes and not after_gap and row[0] and not notes[-1][0] and not could_be_header(row)
            table, widest = [notes.pop()] if has_blank_corner else [], 0
            yield from map(_note, notes)
        else:
            table += notes
        notes, widest = [], max(widest, _width(row))
        table.append(row)
    yield from _table(table)
    yield from map(_note, notes)


def _is_grouped(above: Sequence[str], row: Sequence[str]) -> bool:
    """Whether names repeat in `row`, under labels that stand in `above` only where each group starts."""
    repeats = _width(row) > len(set(filter(None, row)))
    return repeats and could_be_header(above) and could_be_header(row) and _width(above) < _width(row)


def _grouped_header(above: Sequence[str], row: Sequence[str]) -> list[str]:
    header, group = [], ""
    for label, name in zip_longest(above, row, fillvalue=""):
        group = label or group
        header.append(f"{group} {name}".strip() if name else label)
    return header


def _width(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _note(row: Sequence[str]) -> str:
    return escape(" ".join(dict.fromkeys(filter(None, row))))


def _starts_table(row: Sequence[str], table: list[Sequence[str]], *, captioned: bool) -> bool:
    if not could_be_header(row) or _question_columns(table[0]):
        return False
    is_wider = any(row[max(at for at, cell in enumerate(table[0]) if cell) + 1 :])
    # Words in a column of figures are a new header.
    replaces_figure = any(new and FIGURE.fullmatch(old) for new, old in zip(row, table[-1], strict=False))
    return is_wider or (captioned and replaces_figure)


def _table(rows: list[Sequence[str]]) -> Iterator[str]:
    for at, header in enumerate(rows[:10]):
        if (columns := _question_columns(header)) and rows[at + 1 :]:
            yield from map(_note, rows[:at])
            yield from _answers(header, rows[at + 1 :], *columns)
            return
    if rows:
        yield tables.table([rows[0], *(row for row in rows[1:] if row != rows[0])])


def _question_columns(header: Sequence[str]) -> tuple[int, int] | None:
    names = [re.sub(r"\(.*\)|\W", "", unicodedata.normalize("NFKC", cell[:40]).lower()) for cell in header]
    question, answer = ([at for at, name in enumerate(names) if kind.fullmatch(name)] for kind in (QUESTION, ANSWER))
    return (question[-1], answer[-1]) if question and answer else None


def _answers(header: Sequence[str], rows: list[Sequence[str]], question: int, answer: int) -> Iterator[str]:
    asked = ""
    for row in rows:
        if row == header:
            continue
        cells = dict(enumerate(row))
        text = " ".join(cells.pop(question, "").split())
        if text and text != asked:  # A question merged down several rows has one answer in several parts.
            asked = text
            yield f"### Q. {text}" if HEADING_NUMBER.match(text) or text[0].isdigit() else f"### {text}"
        if reply := cells.pop(answer, ""):
            yield body_text(reply)
        names = dict(enumerate(header))
        details = [f"- {names[at]}: {cell}" if names.get(at) else f"- {cell}" for at, cell in cells.items() if cell]
        if details:
            yield "\n".join(" ".join(detail.split()) for detail in details)
