"""From the words that people use to the words that regulations use."""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from knowledge.search.keyword.words import spelling

Entries = tuple[tuple[str, str], ...]  # Everyday and official words, each separated by commas.

_STARTER_TEXT = Path(__file__).with_name("starter_glossary.txt").read_text(encoding="utf-8")
STARTER: Entries = tuple(re.findall(r"^([^#\n]+)=(.+)", _STARTER_TEXT, re.MULTILINE))
COMMA = re.compile("[,、，]")
LONGEST_PHRASE = 12


def official_words(question: str, entries: Entries) -> tuple[str, str]:
    """What the company's entries give for the question's phrases, and what the starter list gives for the rest."""
    forms, own, starter = spelling(question), _by_phrase(entries), _by_phrase(STARTER)
    phrases = dict.fromkeys(
        tuple(forms[start : start + size]) for start in range(len(forms)) for size in range(1, LONGEST_PHRASE + 1)
    )
    return (
        "\n".join(words for phrase in phrases for words in own.get(phrase, ())),
        "\n".join(words for phrase in phrases if phrase not in own for words in starter.get(phrase, ())),
    )


@lru_cache(2)  # The starter list, and the company's current entries.
def _by_phrase(entries: Entries) -> dict[tuple[str, ...], list[str]]:
    phrases: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for everyday, official in entries:
        for phrase in COMMA.split(everyday):
            phrases[tuple(spelling(phrase))] += COMMA.split(official)
    return {phrase: official for phrase, official in phrases.items() if any(phrase)}
