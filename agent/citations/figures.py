"""Finding the figures in an answer that its sources do not state."""

import re
from collections.abc import Iterable
from decimal import Decimal

from knowledge.parsing.dates import MONTHS
from knowledge.parsing.numerals import amount

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMED = (
    {word: value for value, word in enumerate(_WORDS.split())}
    | {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
    | {month: number for number, month in enumerate(MONTHS.split(), 1)}
)

_DIGITS = r"\d+(?:[,，]\d{3}(?!\d))*(?:[.．]\d+)?"
_ARABIC = rf"(?:{_DIGITS}[百千万億]+)+(?:{_DIGITS})?|{_DIGITS}"
_IN_KANJI = r"[〇一二三四五六七八九十百千][〇一二三四五六七八九十百千万億]*"
# Without a unit, a kanji numeral is as often part of a word (一般, 十分).
_STATED = re.compile(rf"(?P<item>^[ \t]*\d+[.)] )|{_ARABIC}|{_IN_KANJI}(?=円|日|年|時間|週間|[かヶ箇]月|割|歳)", re.M)
_SOURCED = re.compile(rf"{_ARABIC}|{_IN_KANJI}")


def mark_unsupported(texts: Iterable[str], sources: str) -> list[str]:
    """Put ⟦ ⟧ around each figure whose value the sources do not hold, however either spells it."""
    known = {Decimal(0), *map(amount, _SOURCED.findall(sources))}  # Zero, as in 9:00, states no amount.
    for first, second in re.findall(r"\b([a-z]+)(?:-([a-z]+))?", sources.lower()):
        if first in _NAMED:
            known.add(Decimal(_NAMED[first] + _NAMED.get(second, 0)))

    def mark(figure: re.Match[str]) -> str:
        return figure[0] if figure["item"] or amount(figure[0]) in known else f"⟦{figure[0]}⟧"

    return [_STATED.sub(mark, text) for text in texts]
