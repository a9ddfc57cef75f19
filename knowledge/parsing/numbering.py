"""Printed numbers, and the one address that all their spellings share.

第二十三条の二, 第23条の2   23-2        Section 4.2, 4.2   4.2
第3章, Chapter III          ch3         別表第1, Annex A   app1, appa
附則                        suppl       附則第2条          suppl-2
"""

import re
import unicodedata

from knowledge.parsing.numerals import value

NUMERAL = r"(?:[0-9０-９]{1,4}|[〇一二三四五六七八九十百千]{1,7})"
BRANCHES = rf"(?:の{NUMERAL}){{0,4}}"
ARTICLE = rf"第 ?{NUMERAL} ?条{BRANCHES}"
DIVISION = rf"第 ?{NUMERAL} ?[編部章節款目]{BRANCHES}"
APPENDIX = rf"(?:別表|別紙|別添|(?:別記)?様式)(?: ?第? ?{NUMERAL}号?{BRANCHES})?"
SUPPLEMENT_LABEL = r"[附付]\s*則"
DOTTED = r"\d{1,3}[A-Z]?(?:[.．]\d{1,3}[A-Z]?){0,6}"
ROMAN = r"(?-i:[IVX]{1,6})"
SUPPLEMENT = "suppl"

_PREFIXES = {
    **dict.fromkeys(("編", "部", "part"), "pt"),
    **dict.fromkeys(("章", "chapter"), "ch"),
    **dict.fromkeys(("別表", "appendix", "annex", "schedule"), "app"),
    **dict.fromkeys(("別紙", "別添", "attachment", "exhibit"), "att"),
    "様式": "form",
    "節": "div",
    "款": "subdiv",
    "目": "group",
}
_PREFIX = re.compile("|".join(_PREFIXES), re.IGNORECASE)
_LATIN_NUMBER = re.compile(rf"(?<![A-Za-z])(?:{DOTTED}|{ROMAN}|[A-Z])(?![A-Za-z])")


def address(printed: str) -> str:
    """The address of a printed number, such as 第二十三条の二 or "Chapter 3"."""
    printed = unicodedata.normalize("NFKC", printed)
    kind = _PREFIX.search(printed)
    prefix = _PREFIXES[kind[0].lower()] if kind else ""
    if latin := (printed.isascii() or "§" in printed) and _LATIN_NUMBER.search(printed):
        return prefix + (str(value(latin[0])) if re.fullmatch(ROMAN, latin[0]) else latin[0].lower())
    return prefix + "-".join(str(value(numeral)) for numeral in re.findall(NUMERAL, printed))


def ordinal(number: str) -> tuple[int, ...]:
    """The numbers in an address, for sorting: (23, 2) for 23-2."""
    return tuple(int(digits) for digits in re.findall(r"\d+", number))


def follows(number: str, previous: str) -> bool:
    """Whether `number` can come straight after `previous`: 24 or 23-2 after 23, and 1 after nothing."""
    this, last = ordinal(number), ordinal(previous) or (0,)
    return this > last and (this[0] == last[0] or this == (last[0] + 1,))


_TITLED_ARTICLE = re.compile(
    rf"(?P<name>.*?)\s*(?P<supplement>{SUPPLEMENT_LABEL}\s*)?(?P<number>{ARTICLE})(?=$|[\s（(【:：])"
    r"|(?P<latin>.*?\S)(?:,?\s+(?P<word>(?i:section|article|rule|clause)\s+|§\s*)|\s+(?=\d+[A-Z]?\.[\dA-Z(]))"
    rf"(?P<dotted>{DOTTED})(?(word)(?!\w)|(?:\.\S.*)?$)"
)


def titled_article(title: str) -> tuple[str, str]:
    """The regulation and address in a title such as "就業規則 第36条 代休". Other titles have no address."""
    match = _TITLED_ARTICLE.match(" ".join(title[:400].split()))
    if not match or (match["dotted"] or "").endswith(".0"):  # "Policy 2.0" is a version.
        return title, ""
    if match["dotted"]:
        return match["latin"], address(match["dotted"])
    return match["name"], (f"{SUPPLEMENT}-" if match["supplement"] else "") + address(match["number"])
