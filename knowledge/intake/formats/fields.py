"""The fields that front matter and JSON rows may state about a document."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from django.utils.translation import gettext as _

from knowledge.errors import Refused

ERAS = {"昭和": 1925, "平成": 1988, "令和": 2018}
YEAR_FIRST = re.compile(
    r"(?:(昭和|平成|令和)(\d\d?|元)|(\d{4}))[-/.年]?(\d\d?)[-/.月]?(\d\d?)日?(?:T?\d\d:\d\d[\d:.+Z-]*)?"
)


def by_name(fields: Mapping[Any, Any]) -> dict[str, Any]:
    """The fields that have a value, under names without case, spaces, hyphens or underscores."""
    return {re.sub(r"[\s_-]", "", str(name)).lower(): value for name, value in fields.items() if value is not None}


def word(value: object, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise Refused(_("“%s” must be text. Put it in quotation marks.") % name)
    return str(value).strip()


def effective_date(fields: Mapping[str, Any]) -> date | None:
    stated = (fields.get(name) for name in ("effective", "effectivedate", "effectivefrom", "施行日"))
    value = next(filter(None, stated), None)
    if value is None:
        return None
    text = re.sub(r"[\s,]", "", unicodedata.normalize("NFKC", str(value)))
    if (found := YEAR_FIRST.fullmatch(text)) and (len(text) == 8 or not text.isdigit()):
        era, era_year, year, month, day = found.groups()
        with suppress(ValueError):
            return date(ERAS[era] + int(era_year.replace("元", "1")) if era else int(year), int(month), int(day))
    for spelling in ("%B%d%Y", "%b%d%Y", "%d%B%Y", "%d%b%Y"):
        with suppress(ValueError):
            return datetime.strptime(text, spelling).date()
    raise Refused(_("The effective date “%s” is ambiguous or is not a date. Write it as 2027-04-01.") % value)
