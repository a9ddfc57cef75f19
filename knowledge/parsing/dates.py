"""Dates as people type them, and the names of eras and months."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing.numbering import NUMERAL
from knowledge.parsing.numerals import KANJI, value

ERAS = (  # Name, letter and first day, newest first.
    ("令和", "r", date(2019, 5, 1)),
    ("平成", "h", date(1989, 1, 8)),
    ("昭和", "s", date(1926, 12, 25)),
    ("大正", "t", date(1912, 7, 30)),
    ("明治", "m", date(1868, 1, 1)),
)
# What to add to a year of the era, by its name or letter. Typed dates go back no further than 昭和.
ERA_OFFSETS = {spelling: start.year - 1 for name, letter, start in ERAS[:3] for spelling in (name, letter)}
MONTHS = "january february march april may june july august september october november december"
_YEAR_FIRST = re.compile(rf"({'|'.join(ERA_OFFSETS)})?\.?({NUMERAL})[年./-]({NUMERAL})[月./-]({NUMERAL})日?")

# A full date within running text, where a PDF may have put spaces, a line's end or a page mark between its characters.
_GAP = r"(?:\s|<!-- page \d{1,6} -->){0,8}+"
_DIGIT = rf"(?:[\d{KANJI}十元]{_GAP})"
_ERA = "|".join(_GAP.join(name) for name, _letter, _start in ERAS[:3])
_SAME_YEAR = r"(?:[(（][令平昭\d][^()（）]{2,6}[)）])"  # 2027年(令和9年)4月1日
_MONTH = "(?i:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in [*MONTHS.split(), "sept"]) + r")\.?"
_DAY, _YEAR, _DOT = r"\d\d?(?:st|nd|rd|th)?", r"[12１２][09０９]\d\d", "[./．／－-]"
YEAR_MONTH = (
    rf"(?:(?:{_ERA}|[RHSＲＨＳ]){_GAP}{_DIGIT}{{1,3}}|二千{_DIGIT}{{0,3}}|[12１２一二]{_GAP}{_DIGIT}{{3}})"
    rf"{_SAME_YEAR}?年{_SAME_YEAR}?{_GAP}{_DIGIT}{{1,2}}月"
)
DATE = (
    rf"(?:{YEAR_MONTH}{_GAP}{_DIGIT}{{1,3}}日"
    rf"|(?<![\dA-Za-z])(?:(?:(?:{_ERA}|[RHSＲＨＳ])\.? ?\d\d?|{_YEAR}){_DOT} ?\d\d?{_DOT} ?\d\d?"
    rf"|\d\d?{_DOT}\d\d?{_DOT}{_YEAR}"
    rf"|(?:{_DAY}[\s-](?:of )?{_MONTH}|{_MONTH}\s{_DAY}),?[\s-]{_YEAR})(?!\d))"
)


def parse(text: str) -> date:
    """Reads 2027-04-01, 2027/4/1, 20270401, 2027年4月1日, 令和9年4月1日, R9.4.1, 1 April 2027 and April 1, 2027."""
    days = readings(text)
    if len(days) > 1:
        raise Refused(_("The date “%s” could be day first or month first: write it like 2027-04-01.") % text)
    if not days:
        raise Refused(_("“%s” is not a date: write it like 2027-04-01.") % text)
    return days[0]


def readings(text: str) -> list[date]:
    """The days that the text could mean, earliest first: two for 1/4/2027, and none if it is not a date."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("元年", "1年")
    days = set()
    for year, month, day in _possible_dates(plain):
        with suppress(ValueError):
            days.add(date(year, month, day))
    return sorted(day for day in days if day.year >= 1868)


def _possible_dates(text: str) -> list[tuple[int, int, int]]:
    unspaced = re.sub(rf"\s|{_SAME_YEAR}", "", text)
    if match := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", unspaced):
        return [(int(match[1]), int(match[2]), int(match[3]))]
    if match := re.fullmatch(r"(\d\d?)[./-](\d\d?)[./-](\d{4})", unspaced):
        first, second, year = map(int, match.groups())
        return [(year, first, second), (year, second, first)]
    if match := _YEAR_FIRST.fullmatch(unspaced):
        return [(ERA_OFFSETS.get(match[1], 0) + value(match[2]), value(match[3]), value(match[4]))]
    words, numbers = re.findall(r"[a-z]{3,}", text), sorted(re.findall(r"\d{1,4}", text), key=len)
    if len(words) != 1 or len(numbers) != 2:
        return []
    months = [n for n, name in enumerate(MONTHS.split(), 1) if name.startswith(words[0])]
    return [(int(numbers[1]), month, int(numbers[0])) for month in months]
