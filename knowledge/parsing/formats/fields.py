"""The fields that front matter and JSON rows may state about a document."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing import dates


def by_name(fields: Mapping[Any, Any]) -> dict[str, Any]:
    """The fields that have a value, under names without case, spaces, hyphens or underscores."""
    return {re.sub(r"[\s_-]", "", str(name)).lower(): value for name, value in fields.items() if value is not None}


def as_text(value: object, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise Refused(_("“%s” must be text. Put it in quotation marks.") % name)
    return str(value).strip()


def effective_date(fields: Mapping[str, Any]) -> date | None:
    return _date(fields, "effective", "effectivedate", "effectivefrom", "施行日")


def end_date(fields: Mapping[str, Any]) -> date | None:
    return _date(fields, "ends", "effectiveuntil", "終了日")


def _date(fields: Mapping[str, Any], *names: str) -> date | None:
    value = next(filter(None, map(fields.get, names)), None)
    # YAML and JSON writers add a time of day.
    return None if value is None else dates.parse(re.sub(r"[T ]\d\d:\d\d.*", "", str(value)))
