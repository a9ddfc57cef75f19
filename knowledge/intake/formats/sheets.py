"""The cells of a spreadsheet as titles, notes and tables, or as questions with their answers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from knowledge.intake.formats import tables
from knowledge.intake.formats.outline import DIVISION, literal, prose
from knowledge.intake.formats.tables import Grid

QUESTION = re.compile(r"q|questions?|faq|(よくある|想定)?ご?(質問|問い?|設問|お?問い?合わ?せ)(内容|文|事項|例)?")
ANSWER = re.compile(r"a|answers?|response|reply|ご?(回答|答え?|解答)(内容|文|例)?")
FIGURE = re.compile(r"[-+(¥￥$€£▲△]*\d[\d\s,.:/%)円日-]*")


def blocks(grid: Grid) -> Iterator[str]:
    rows = [(at > 0 and not any(grid[at - 1]), row) for at, row in enumerate(grid) if any(row)]
    table: list[Sequence[str]] = []
    notes: list[Sequence[str]] = []  # Lone cells below a gap: what follows shows whether they are rows of the table.
    for after_gap, row in rows:
        if _is_lone(row) and (after_gap or notes or not table):
            notes.append(row)
            continue
        if not table or ((notes or after_gap) and _starts_table(row, table, captioned=bool(notes))):
            yield from _table(table)
            yield from map(_note, notes)
            table = []
        else:
            table += notes
        notes = []
        table.append(row)
    yield from _table(table)
    yield from map(_note, notes)


def could_be_header(row: Sequence[str]) -> bool:
    return not any(FIGURE.fullmatch(cell) for cell in row)


def _is_lone(row: Sequence[str]) -> bool:
    return len(set(filter(None, row))) == 1


def _note(row: Sequence[str]) -> str:
    return literal(next(filter(None, row)))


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
            yield from (literal(" ".join(dict.fromkeys(filter(None, row)))) for row in rows[:at])
            yield from _answers(header, rows[at + 1 :], *columns)
            return
    # A title with a date or a version beside it is narrower than the header below.
    while len(rows) > 2 and 2 * sum(map(bool, rows[0])) <= sum(map(bool, rows[1])) and could_be_header(rows[1]):
        yield literal(" ".join(dict.fromkeys(filter(None, rows[0]))))
        rows = rows[1:]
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
            yield f"### Q. {text}" if DIVISION.match(text) or text[0].isdigit() else f"### {text}"
        yield from filter(None, [prose(cells.pop(answer, ""))])
        names = dict(enumerate(header))
        details = [f"- {names[at]}: {cell}" if names.get(at) else f"- {cell}" for at, cell in cells.items() if cell]
        yield from filter(None, ["\n".join(" ".join(detail.split()) for detail in details)])
