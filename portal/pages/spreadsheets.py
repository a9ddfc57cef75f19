"""CSV that a spreadsheet opens safely."""

import csv
import unicodedata
from collections.abc import Iterable
from io import StringIO

BYTE_ORDER_MARK = "\ufeff"  # Without it, Japanese Excel reads a file as Shift_JIS.


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    output = StringIO()
    safe = ([escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(output, quoting=csv.QUOTE_ALL).writerows(safe)
    return output.getvalue()


def escape_formula(text: str) -> str:
    """Text that no spreadsheet takes for a formula. Japanese Excel also runs one that starts with a full-width ＝."""
    return f"'{text}" if unicodedata.normalize("NFKC", text.lstrip()[:1]).startswith(tuple("=+-@")) else text
