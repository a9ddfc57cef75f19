"""The day on which a document says that its wording takes effect."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date

from knowledge.parsing.dates import ERA_OFFSETS, MONTHS, readings
from knowledge.parsing.drafts import PAGE_MARK

_NUMBER = r"\s{0,3}[\d〇一二三四五六七八九十元]{1,4}\s{0,3}"
_ERA = "|".join(ERA_OFFSETS)
_MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS.split()) + r")\.?"
_DATE = (
    rf"(?i:(?:{_ERA})?{_NUMBER}年{_NUMBER}月{_NUMBER}日|(?:(?:{_ERA})\d\d?|\d{{4}})[./-]\d\d?[./-]\d\d?"
    rf"|\d\d? {_MONTH} \d{{4}}|{_MONTH} \d\d?, \d{{4}})"
)
_CLAUSE = re.compile(
    rf"(?:この|本)(?:規程|規則|細則|要項|要領|規定)は、?,?({_DATE})(?:から|より)(?:改[定訂正])?(?:施行|実施|適用)する?"
    rf"|(?:この|本)(?:規程|規則|細則|要項|要領|規定)は、?,?({_DATE})(?:から|より)施行し"
    rf"|(?im:^\W{{0,4}}(?:effective date|施行日)\W{{1,5}}|This policy takes effect on )({_DATE})"
)
_OTHER = re.compile(rf"規定は、?({_DATE})(?:から|より)施行")


@dataclass(frozen=True)
class Stated:
    day: date  # The latest day that the document states for itself as a whole.
    quote: str  # The words that state it, on one line.
    others: tuple[date, ...] = ()  # Other days that the same clause gives to particular articles.


def stated_date(text: str) -> Stated | None:
    """The latest day from which the document says that it applies, if it says so."""
    plain = unicodedata.normalize("NFKC", PAGE_MARK.sub("", text))
    found = [(day, match) for match in _CLAUSE.finditer(plain) for day in readings(match[match.lastindex or 0])]
    if not found:
        return None
    day, match = max(found, key=lambda pair: pair[0])
    rest = plain[match.end() : match.end() + 500].partition("\n")[0]
    others = {other for printed in _OTHER.findall(rest) for other in readings(printed)} - {day}
    return Stated(day, " ".join(match[0].split())[:120], tuple(sorted(others)))


def without_dates(text: str) -> str:
    """The text with every full date blanked out, so that wordings that differ only in dates compare equal."""
    return re.sub(_DATE, "", text)
