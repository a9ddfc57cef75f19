"""From the words that people use to the words that regulations use."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from knowledge.search.keyword.words import spelling

STARTER = Path(__file__).with_name("starter_glossary.txt")
COMMA = re.compile("[,、，]")
LONGEST_PHRASE = 12

Entries = tuple[tuple[str, str], ...]  # Everyday and official words, each separated by commas.
Phrases = dict[tuple[str, ...], list[str]]


def official_words(question: str, entries: Entries) -> tuple[str, str]:
    """What the company's entries give for the question's phrases, and what the starter list gives for the rest."""
    forms, own = spelling(question), _own(entries)
    starts = {phrase[0] for phrase in (*own, *_starter())}
    phrases = dict.fromkeys(
        tuple(forms[start : start + size])
        for start, form in enumerate(forms)
        if form in starts
        for size in range(1, LONGEST_PHRASE + 1)
    )
    return (
        "\n".join(words for phrase in phrases for words in own.get(phrase, ())),
        "\n".join(words for phrase in phrases if phrase not in own for words in _starter().get(phrase, ())),
    )


@lru_cache(1)
def _own(entries: Entries) -> Phrases:
    return _phrases(entries)


@cache
def _starter() -> Phrases:
    return _phrases(re.findall(r"^([^#\n]+)=(.+)", STARTER.read_text(encoding="utf-8"), re.MULTILINE))


def _phrases(entries: Iterable[tuple[str, str]]) -> Phrases:
    phrases: Phrases = defaultdict(list)
    for everyday, official in entries:
        for phrase in COMMA.split(everyday):
            phrases[tuple(spelling(phrase))] += COMMA.split(official)
    return {phrase: official for phrase, official in phrases.items() if any(phrase)}
