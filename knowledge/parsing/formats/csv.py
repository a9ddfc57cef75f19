"""Tables separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats import sheets, tables
from knowledge.parsing.formats.decoding import decode
from knowledge.parsing.formats.limits import MAX_FILE_BYTES, check_cells

csv.field_size_limit(MAX_FILE_BYTES)


def read(name: str, data: bytes) -> list[Draft]:
    text = decode(data)
    if declared := re.match(r'"?sep=(.)"?(?=\n)', text):
        text = text[declared.end() :]
    separator = declared[1] if declared else max("\t,;|", key=lambda candidate: _even_rows(text, candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    grid: list[list[str]] = []
    line, width, cells = 1, 0, 0
    try:
        for raw in reader:
            row = [cell.strip() for cell in raw]
            check_cells(cells := cells + len(row))
            # The header sets the width. A title may come before it, and another header after a blank row.
            if width < 2 or (not any(grid[-1]) and tables.could_be_header(row)):
                width = max(width, len(row)) if any(row) else width
            if any(row[width:]):
                raise Refused(
                    _("Line %(line)d has more cells than the header. Put values with “%(mark)s” in quotation marks.")
                    % {"line": line, "mark": separator}
                )
            grid.append(row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)])
            line = reader.line_num + 1
    except csv.Error as error:
        raise Refused(_("Line %d has an unmatched quotation mark. Close it, or write it twice.") % line) from error
    return [Draft("", "\n\n".join(sheets.blocks(grid)))]


def _even_rows(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(map(len, islice(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 100)))
    return max((count for width, count in widths.items() if width > 1), default=0)
