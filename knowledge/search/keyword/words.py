"""Text into words: Sudachi for Japanese, Snowball stems for everything written with spaces."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import Stemmer
from sudachipy import Dictionary, Morpheme, SplitMode

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be but by for if in into is it no not of on or such that the their then there these "
        "they this to was will with",
    )
)
VERB = "動詞"
CONTENT = {"名詞", VERB, "形容詞", "形状詞"}
AFFIXES = {"接頭辞", "接尾辞"}
KANJI = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
JAPANESE = f"々〆ぁ-ヿ{KANJI}"
# Sudachi refuses long input, so a Japanese run is cut at 2,000 characters. Digits stay in it, as in 第3条.
RUNS = re.compile(rf"(\d{{0,20}}[{JAPANESE}][{JAPANESE}\d]{{0,2000}})|(\d+(?:\.\d+)*|[^\W\d_{JAPANESE}]+)|[。\n?!]|\. ")
BIGRAMS = re.compile(f"(?=([{JAPANESE}]{{2}}))")
IGNORED = re.compile(r"(?<=\d),(?=\d{3})|(?<=\])\([!-'*-~]{1,500}\)")  # The comma in 1,000, and a link's address.
CACHED_WORDS, CACHED_RUNS = 100_000, 4000  # Regulations repeat whole runs of Japanese, not only words.

# Prefixes that keep a word's related terms apart from real words.
SYNONYM, PIECE, READING = "=", "~", "^"


class Word(NamedTuple):
    form: str
    # Terms that it shares with similar words: Sudachi's synonym groups, its kanji or first letters, and its reading.
    related: tuple[str, ...] = ()
    kind: str = ""  # Sudachi's part of speech.


STOP = Word("")  # The end of a sentence.

_thread = threading.local()  # A tokenizer must not be shared between threads.
_word_cache: dict[tuple[int, str], list[Word]] = {}


def folded(text: str) -> str:
    """The text in one width and in lower case."""
    return unicodedata.normalize("NFKC", text).lower()


def words(text: str) -> list[Word]:
    """The words that carry meaning, in order, with STOP between sentences."""
    found: list[Word] = []
    for japanese, other in RUNS.findall(IGNORED.sub("", folded(text))):
        if japanese:
            found += _japanese(japanese)
        elif not other:
            found.append(STOP)
        elif other not in STOP_WORDS and (len(other) > 1 or other.isdigit()):
            found.append(_stemmed(other[:40]))
    return found


def content_words(text: str) -> list[str]:
    """Sudachi's normal forms of nouns, verbs and adjectives, and English stems, in order."""
    return [word.form for word in words(text) if word.form and word.kind not in AFFIXES]


@lru_cache(4096)  # The same headings come up for many questions.
def bigrams(text: str) -> frozenset[str]:
    """Neighbouring Japanese characters, which show a shared turn of phrase however it is split into words."""
    return frozenset(BIGRAMS.findall(folded(text)))


def spelling(text: str) -> list[str]:
    """Every word in its normal form, particles and stop words included: what a set phrase is matched by."""
    forms: list[str] = []
    for japanese, other in RUNS.findall(folded(text)):
        forms += [m.normalized_form() for m in _morphemes(japanese)] if japanese else [_stemmed(other[:40]).form]
    return forms


@cache
def _dictionary() -> Dictionary:
    return Dictionary()


def _morphemes(run: str) -> Iterable[Morpheme]:
    if not hasattr(_thread, "tokenizer"):
        _thread.tokenizer = _dictionary().tokenizer()
    morphemes: Iterable[Morpheme] = _thread.tokenizer.tokenize(run)
    return morphemes


@lru_cache(CACHED_RUNS)
def _japanese(run: str) -> list[Word]:
    if len(_word_cache) > CACHED_WORDS:
        _word_cache.clear()
    found = []
    for morpheme in _morphemes(run):
        key = morpheme.word_id(), morpheme.surface()
        if (parts := _word_cache.get(key)) is None:
            parts = _word_cache[key] = _parts(morpheme)
        found += parts
    return found


def _parts(morpheme: Morpheme) -> list[Word]:
    """A compound as its shortest parts. The first of them carries the synonyms of the whole."""
    found, groups = [], morpheme.synonym_group_ids()[:2]
    for part in morpheme.split(SplitMode.A) or [morpheme]:
        form, kind = part.normalized_form(), part.part_of_speech()[0]
        kanji = re.findall(f"[{KANJI}]", form)
        if kind in CONTENT or (kind in AFFIXES and kanji and form != "御"):
            related = [f"{SYNONYM}{group}" for group in dict.fromkeys(groups + part.synonym_group_ids()[:1])]
            related += [PIECE + piece for piece in kanji]
            related += [] if form.isdigit() else [READING + part.normalized_form_morpheme().reading_form()]
            found.append(Word(form, tuple(related), kind))
            groups = []
    return found


@lru_cache(CACHED_WORDS)
def _stemmed(word: str) -> Word:
    return Word(Stemmer.Stemmer("english", 0).stemWord(word), (PIECE + word[:5],) if word.isalpha() else ())
