"""Excel workbooks: what their visible cells display."""

import io
import re
import warnings as python_warnings
from datetime import date, time, timedelta
from typing import Any

import openpyxl
from django.utils.translation import gettext as _
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import to_excel

from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats import omissions, sheets
from knowledge.parsing.formats.limits import check_cells
from knowledge.parsing.formats.office import open_package
from knowledge.parsing.formats.xlsx_display import display

# Built-in formats that the file names by number alone, and that depend on the reader's locale.
LOCAL_FORMATS = {
    14: "yyyy-mm-dd",
    22: "yyyy-mm-dd h:mm",
    30: "yyyy-mm-dd",
    31: 'yyyy"年"m"月"d"日"',
    32: 'h"時"mm"分"',
    33: 'h"時"mm"分"ss"秒"',
    **dict.fromkeys((27, 36, 50, 57), "ge.m.d"),
    **dict.fromkeys((28, 29, 51, 54, 58), 'ggge"年"m"月"d"日"'),
    **dict.fromkeys((34, 52, 55), 'yyyy"年"m"月"'),
    **dict.fromkeys((35, 53, 56), 'm"月"d"日"'),
}
DEFAULT_NAME = re.compile(r"(sheet|シート)\s*\d*", re.IGNORECASE)


def read(name: str, data: bytes) -> list[Draft]:
    package = open_package(data)
    parts = [package.read(part) for part in package.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)]
    check_cells(sum(map(_cell_count, parts)))
    with python_warnings.catch_warnings(action="ignore"):  # They concern saving, which never happens.
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True, rich_text=True, keep_links=False)
        has_formulas = any(re.search(rb"<(\w+:)?f[ >]", part) for part in parts)
        formulas = openpyxl.load_workbook(io.BytesIO(data), keep_links=False) if has_formulas else book
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    warnings: list[str] = []
    if hidden := [sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"]:
        warnings.append(_("Hidden sheets were left out: %s.") % omissions.examples(hidden))
    if any(part.startswith("xl/drawings/drawing") for part in package.namelist()):
        warnings.append(omissions.pictures())
    cells = [(sheet.title, cell) for sheet in visible for cell in sheet._cells.values()]
    warnings += omissions.comments([cell.comment.text for _sheet, cell in cells if cell.comment])
    if failed := [f"{sheet}!{cell.coordinate}" for sheet, cell in cells if _is_failed_formula(cell, formulas[sheet])]:
        warnings.append(
            _("Formulas with an error or no stored value were left out: %s. Recalculate and save the file in Excel.")
            % omissions.examples(failed)
        )
    filled = [(sheet.title, blocks) for sheet in visible if (blocks := list(sheets.blocks(_grid(sheet, warnings))))]
    is_named = len(filled) > 1 or not all(DEFAULT_NAME.fullmatch(title) for title, _blocks in filled)
    text = "\n\n".join(block for title, blocks in filled for block in [f"## {title}"] * is_named + blocks)
    return [Draft("", text, warnings=tuple(warnings))]


def _cell_count(sheet: bytes) -> int:
    """How many cells openpyxl would make: it fills every merged or linked range."""
    references = re.findall(rb'(?:mergeCell|hyperlink) [^<>]*?\bref="([A-Z]+\d+:[A-Z]+\d+)"', sheet)
    ranges: list[Any] = [range_boundaries(reference.decode()) for reference in references]
    return sheet.count(b"<c ") + sum((right - left + 1) * (end - top + 1) for left, top, right, end in ranges)


def _is_failed_formula(cell: Any, formulas: Any) -> bool:
    if cell.value is None and cell.data_type == "n":
        return bool(formulas.cell(cell.row, cell.column).data_type == "f")
    return bool(cell.data_type == "e")


def _grid(sheet: Any, warnings: list[str]) -> list[list[str]]:
    # `_cells` holds only the cells in use; iter_rows would make every one up to the farthest.
    texts = {place: text for place, cell in sheet._cells.items() if (text := _text(cell, warnings))}
    for merged in sheet.merged_cells.ranges:
        if text := texts.get((merged.min_row, merged.min_col), ""):
            texts.update(dict.fromkeys(merged.cells, text))
    # Rows that a filter hides are still part of the table.
    filters = [each for each in (sheet.auto_filter, *(table.autoFilter for table in sheet.tables.values())) if each]
    is_filtered = any(each.filterColumn for each in filters)
    hidden_rows = {number for number, row in sheet.row_dimensions.items() if row.hidden and not is_filtered}
    spans = [range(column.min, column.max + 1) for column in sheet.column_dimensions.values() if column.hidden]
    used_rows, used_columns = {row for row, _column in texts}, {column for _row, column in texts}
    columns = sorted(column for column in used_columns if not any(column in span for span in spans))
    if used_rows & hidden_rows or len(columns) < len(used_columns):
        warnings.append(_("Hidden rows or columns of the sheet “%s” were left out.") % sheet.title)
    check_cells(len(used_rows) * len(columns))
    grid: list[list[str]] = []
    for row in sorted(used_rows - hidden_rows):
        if row - 1 not in used_rows:
            grid.append([])
        grid.append([texts.get((row, column), "") for column in columns])
    return grid


def _text(cell: Any, warnings: list[str]) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    runs = value if isinstance(value, CellRichText) else [value]
    kept = [run for run in runs if not getattr(run, "font", cell.font).strike]
    if len(kept) < len(runs):
        warnings.append(omissions.struck())
    if isinstance(value, CellRichText) or not kept:
        value = "".join(map(str, kept))
    if isinstance(value, bool):
        return str(value).upper()
    epoch = cell.parent.parent.epoch
    if isinstance(value, date | time | timedelta):
        value = to_excel(value, epoch)
    code = LOCAL_FORMATS.get(cell._style.numFmtId, cell.number_format) if cell.has_style else "General"
    if re.match(r"\[\$-(F800|x-sysdate)\]", code):
        code = LOCAL_FORMATS[14]
    return display(value, code, epoch).replace("_x000D_", "").strip()
