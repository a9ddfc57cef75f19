"""JSON and JSON Lines: one document a row."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats.decoding import decode
from knowledge.parsing.formats.fields import as_text, by_name, effective_date, end_date
from knowledge.parsing.formats.markdown import clean
from knowledge.parsing.formats.outline import own_title

TEXT_FIELDS = ("contents", "content", "text")
BETWEEN_ROWS = re.compile(r"[\s,]*")


def read(name: str, data: bytes) -> list[Draft]:
    drafts: list[Draft] = []
    places: dict[str, str] = {}
    titles: Counter[tuple[str, ...]] = Counter()
    for place, row in _rows(decode(data)):
        try:
            draft = _draft(row)
            if draft.id in places:
                raise Refused(
                    _("The ID “%(id)s” is used twice (first: %(place)s). Give each row its own.")
                    % {"id": draft.id, "place": places[draft.id]}
                )
        except Refused as error:
            raise Refused(f"{place}: {error}") from error
        if draft.id:
            places[draft.id] = place
        else:  # Its place and title are all that identify this row at the next import.
            while earlier := titles[key := (*draft.path, draft.title)]:
                titles[key] += 1
                draft = replace(draft, title=f"{draft.title} ({earlier + 1})")
            titles[key] = 1
        drafts.append(draft)
    return drafts


def _rows(text: str) -> Iterator[tuple[str, Any]]:
    """Rows and where they stand, from objects in sequence, a list of them, or an object around such a list."""
    decoder = json.JSONDecoder(parse_float=str, object_pairs_hook=_object)  # The ID 1.10 is not 1.1.
    line, start, end = 1, 0, 0
    while (following := BETWEEN_ROWS.match(text, end)) and following.end() < len(text):
        line += text.count("\n", start, following.end())
        start = following.end()
        place = _("Line %d") % line
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A row that is cut short shows only on the next line.
            is_row = text[start] == "{" and text[start + 1 : start + 2] != "\n"
            raise Refused(
                _("Line %(line)d is not valid JSON (%(cause)s). Correct it and import the file again.")
                % {"line": line if is_row else error.lineno, "cause": error.msg}
            ) from error
        except Refused as error:
            raise Refused(f"{place}: {error}") from error
        if isinstance(value, dict) and not by_name(value).keys() & TEXT_FIELDS:
            lists = [inner for inner in value.values() if isinstance(inner, list) and inner and type(inner[0]) is dict]
            value = lists[0] if len(lists) == 1 else value
        if isinstance(value, list):
            yield from ((_("Row %d") % number, row) for number, row in enumerate(value, 1))
        else:
            yield place, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    for name, value in pairs:
        if fields[name] is not value and fields[name] != value:
            raise Refused(_("“%s” is given twice with different values. Keep one.") % name)
    return fields


def _draft(row: Any) -> Draft:
    fields = by_name(row) if isinstance(row, dict) else {}
    texts = [as_text(fields[name], name) for name in TEXT_FIELDS if name in fields]
    title = as_text(fields.get("title", ""), "title")
    text, warnings = clean(next(filter(None, texts), ""), excerpt=True)
    if not texts or not (text or title):
        raise Refused(_("The row has no text. Give it a “contents”, “content” or “text” field."))
    if len(set(filter(None, texts))) > 1:
        raise Refused(_("The row has more than one of “contents”, “content” and “text”. Keep one."))
    if not text:
        warnings.append(_("The row “%s” has a title but no text.") % title)
    path = fields.get("path") or [fields.get("regulation", ""), fields.get("chapter", "")]
    folders = path if isinstance(path, list) else as_text(path, "path").split("/")
    names = [as_text(folder, "path") for folder in folders]
    return Draft(
        title=title or own_title(text) or text.strip().split("\n")[0].lstrip("# ")[:60],
        text=text or title,
        id=as_text(fields.get("id", ""), "id"),
        path=tuple(filter(None, names)),
        effective=effective_date(fields),
        ends=end_date(fields),
        warnings=tuple(warnings),
    )
