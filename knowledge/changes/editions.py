"""Telling another edition of a document from another document, by name and by text."""

import re
import unicodedata
from pathlib import PurePosixPath

from django.utils.text import slugify

from knowledge.parsing.dates import ERA_OFFSETS, ERAS

_ERA = "|".join(rf"{name}|(?<![a-z]){letter}" for name, letter, _ in ERAS[:2])  # Only recent eras date an edition.
_OLD = r"旧版?|改[定訂正]前|(?<![a-z])(?:old|previous|bak|backup)(?![a-z])"
_COPY = re.compile(r"\(\d\d?\)|の?コピー|(?<![a-z])copy(?![a-z])")
_MONTH = re.compile(r"\d[年._-]\d|\d{6}|\d月")
_EDITION = re.compile(
    rf"(?<!\d)(?:(?:19|20)\d\d|(?:{_ERA}|(?<![a-z])fy)\d\d?)(?:[年._-]?\d\d?(?:[月._-]?\d\d?日?|月)?)?(?!\d)(?:年度?)?版?"
    r"|(?<!\d)\d\d[01]\d[0-3]\d(?!\d)|\(\d\d?\)|第?\d+版|(?<![a-z])(?:v|ver|version|rev)[. ]?\d+(?:\.\d+)*"
    rf"|{_OLD}|(?:最新|最終|改[定訂正]|修正|確定|更新|施行)[版後]?|(?<![^\W_])新版?(?![^\W_])|の?コピー"
    r"|(?<![a-z])(?:new|final|latest|revised|updated?|amended|renamed|copy|edition)(?![a-z])"
)


def stem(file_name: str) -> str:
    return PurePosixPath(file_name).stem


def plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def words(name: str) -> tuple[str, ...]:
    """A name without its marks of edition: 就業規則_2027改定 and 就業規則(1) both give 就業規則."""
    return tuple(re.findall(r"[^\W_]+", _EDITION.sub(" ", plain(name))))


def same_title(one: str, other: str) -> bool:
    """A file without a title of its own has its name as one, with any mark that copying left on it."""
    first, second = (re.findall(r"[^\W_]+", _COPY.sub(" ", plain(title))) for title in (one, other))
    return first == second


def names_a_month(name: str) -> bool:
    """Minutes and notices of one title follow each other by the month or day, and do not replace each other."""
    marks = " ".join(_EDITION.findall(plain(name)))
    return bool(_MONTH.search(marks)) and not re.search("改[定訂正]|施行|版|revised|amended", marks)


def slug(name: str) -> str:
    """A readable ID: "001_Work Rules 2027" gives work-rules."""
    whole = slugify(" ".join(_without_order_number(name)), allow_unicode=True)
    return whole if len(whole) <= 40 else whole[:41].rpartition("-")[0] or whole[:40]


def _without_order_number(name: str) -> tuple[str, ...]:
    """Its words, less a leading number that only sets the order of the files."""
    kept = words(name) or (name,)
    return kept[1:] if len(kept) > 1 and kept[0].isdigit() else kept


def differ(one: str, other: str) -> bool:
    """Whether names differ in more than edition, spacing and order number."""
    return "".join(_without_order_number(one)) != "".join(_without_order_number(other))


def extends(one: str, other: str) -> bool:
    """Whether one name is the other with something added, like 就業規則 and 就業規則_修正済."""
    shorter, longer = sorted(("".join(words(name)) for name in (one, other)), key=len)
    return bool(shorter) and shorter in longer


def has_mark(name: str) -> bool:
    return bool(_EDITION.search(plain(name)))


def is_older(name: str, than: str) -> bool:
    """Whether the names say so: 2026 against 2027, v9 against v10, or a mark such as 旧."""
    marks = [" ".join(_EDITION.findall(_COPY.sub(" ", plain(each)))) for each in (name, than)]
    old = [bool(re.search(_OLD, mark)) for mark in marks]
    if old[0] != old[1]:
        return old[0]
    numbers = [[int(n) for n in re.findall(r"(?:19|20)\d\d|\d\d?", _with_western_years(mark))] for mark in marks]
    comparable = numbers[0] and numbers[1] and (numbers[0][0] > 1900) == (numbers[1][0] > 1900)
    return bool(comparable) and numbers[0] < numbers[1][: len(numbers[0])]


def _with_western_years(mark: str) -> str:
    return re.sub(rf"({_ERA})(\d\d?)", lambda year: f"{ERA_OFFSETS[year[1]] + int(year[2])} ", mark)


def overlap(one: str, other: str) -> float:
    """How much of two texts is the same, from 0 to 1, by their runs of about three kanji or two words."""
    first, second = _substrings(one), _substrings(other)
    return 2 * len(first & second) / (len(first) + len(second))


def _substrings(text: str) -> set[bytes]:
    packed = re.sub(r"[\W_]+", "", plain(text[:300_000])).encode()
    return {packed[start : start + 10] for start in range(max(1, len(packed) - 9))}
