"""Dates as people type them."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing.numbering import NUMERAL
from knowledge.parsing.numerals import value

_ERAS = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988, "昭和": 1925, "s": 1925}
_MONTHS = "january february march april may june july august september october november december"
_YEAR_FIRST = re.compile(rf"({'|'.join(_ERAS)})?\.?({NUMERAL})[年./-]({NUMERAL})[月./-]({NUMERAL})日?")


def parse(text: str) -> date:
    """Reads 2027-04-01, 2027/4/1, 20270401, 2027年4月1日, 令和9年4月1日, R9.4.1, 1 April 2027 and April 1, 2027."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("元年", "1年")
    days = set()
    for year, month, day in _readings(plain):
        with suppress(ValueError):
            days.add(date(year, month, day))
    if len(days) > 1:
        raise Refused(_("The date “%s” could be day first or month first: write it like 2027-04-01.") % text)
    if not days or min(days).year < 1868:
        raise Refused(_("“%s” is not a date: write it like 2027-04-01.") % text)
    return days.pop()


def _readings(text: str) -> list[tuple[int, int, int]]:
    packed = "".join(text.split())
    if match := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", packed):
        return [(int(match[1]), int(match[2]), int(match[3]))]
    if match := re.fullmatch(r"(\d\d?)[./-](\d\d?)[./-](\d{4})", packed):
        first, second, year = map(int, match.groups())
        return [(year, first, second), (year, second, first)]
    if match := _YEAR_FIRST.fullmatch(packed):
        return [(_ERAS.get(match[1], 0) + value(match[2]), value(match[3]), value(match[4]))]
    words, numbers = re.findall(r"[a-z]{3,}", text), sorted(re.findall(r"\d{1,4}", text), key=len)
    if len(words) != 1 or len(numbers) != 2:
        return []
    months = [n for n, name in enumerate(_MONTHS.split(), 1) if name.startswith(words[0])]
    return [(int(numbers[1]), month, int(numbers[0])) for month in months]
