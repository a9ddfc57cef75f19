"""A question as weighted terms."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from knowledge.parsing.numbering import APPENDIX, ARTICLE, DOTTED, address, titled_article
from knowledge.search.keyword.glossary import Entries, official_words
from knowledge.search.keyword.words import PIECE, READING, STOP, SYNONYM, VERB, Word, bigrams, content_words, words

LONGEST = 4000  # Characters of a question that are searched for.

RELATED = {SYNONYM: 0.7, PIECE: 0.7, READING: 0.4}  # Shared among a word's terms of each kind.
FILLER, VERBS = 0.3, 0.7
HIRAGANA = 0.2  # Two of them together are mostly grammar.
BACKGROUND = 0.75  # Sentences before the last tend to set the scene.
OWN_GLOSSARY, STARTER_GLOSSARY = 1.0, 0.4

# What a direct look-up adds, as a share of the best score that words gave.
BY_ID, BY_ARTICLE, BY_REGULATION_AND_ARTICLE = 1.0, 0.2, 0.3
NAME_END = 3  # The last characters of a regulation's name tell it from its neighbours, and survive most shortening.

NUMBERED = re.compile(
    rf"{ARTICLE}|\d{{1,4}}条(?:の\d{{1,4}})*|{APPENDIX}|(?:\b(?:article|section|rule|clause)|§) ?{DOTTED}", re.I
)
ID = re.compile(r"[a-z0-9]+(?:[-_:#./]+[a-z0-9]+)+")

_FILLER_TEXT = re.sub("#.*", "", Path(__file__).with_name("filler.txt").read_text(encoding="utf-8"))
FILLER_WORDS = {form for word in _FILLER_TEXT.split() for form in (content_words(word) if word.isascii() else [word])}


@dataclass(frozen=True)
class Query:
    words: list[Word]  # In order, with STOP between sentences.
    weights: dict[str, float]  # Its words, their related terms, and the glossary's.
    bigrams: dict[str, float]
    names: dict[str, float]  # The sections that it asks for by ID or number.


def parse(question: str, glossary: Entries = ()) -> Query:
    question = unicodedata.normalize("NFKC", question[:LONGEST]).strip()
    found = words(question)
    last = max((n for n, word in enumerate(found[:-2]) if word == STOP), default=0)
    own, starter = official_words(question, glossary)
    weighted = [(word, _weight(word) * (BACKGROUND if n < last else 1)) for n, word in enumerate(found)]
    weighted += [(word, OWN_GLOSSARY) for word in words(own)] + [(word, STARTER_GLOSSARY) for word in words(starter)]
    weights: dict[str, float] = {}
    for word, weight in weighted:
        kinds = [text[0] for text in word.related]
        shares = [(text, RELATED[text[0]] / kinds.count(text[0])) for text in word.related]
        for text, share in [(word.form, 1), *shares]:
            weights[text] = max(weights.get(text, 0), weight * share)
    weights.pop(STOP.form, None)
    pairs = {pair: HIRAGANA if re.fullmatch("[ぁ-ん]+", pair) else 1 for pair in bigrams(question)}
    return Query(found, weights, pairs, _names_in(question))


def _weight(word: Word) -> float:
    return FILLER if word.form in FILLER_WORDS else VERBS if word.kind == VERB else 1


def names_of(document_id: str, section_id: str, title: str, number: str) -> list[str]:
    """The terms by which a question can ask for a section directly."""
    ids = [f"#{key.lower()}" for key in {document_id, section_id}]
    return [*ids, f"@{number}", _within(titled_article(title)[0], number)] if number else ids


def _names_in(question: str) -> dict[str, float]:
    ids = [key for key in ID.findall(question.lower()) if re.search("[a-z]", key)]
    names = {f"#{key}": BY_ID for key in (question.lower(), *ids)}
    for match in NUMBERED.finditer(question):
        number = address(match[0])
        # The number counts for more when it makes up most of the question.
        names[f"@{number}"] = BY_ARTICLE + len(match[0]) / len(question)
        names[_within(question[: match.start()].rstrip(" の」』,"), number)] = BY_REGULATION_AND_ARTICLE
    return names


def _within(regulation: str, number: str) -> str:
    return f"@{regulation[-NAME_END:].lower()}@{number}"
