"""Text into words: Sudachi for Japanese, Snowball stems for everything written with spaces."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import Stemmer
from sudachipy import Dictionary, Morpheme

STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these they "
    "this to was will with".split()
)
CONTENT = frozenset({"名詞", "動詞", "形容詞", "形状詞"})
JAPANESE = r"々〆ぁ-ヿ㐀-鿿豈-﫿\U00020000-\U0003134f"
# Sudachi refuses long input, so a Japanese run is cut at 2,000 characters. Digits stay in it, as in 第3条.
RUNS = re.compile(rf"([{JAPANESE}][{JAPANESE}\d]{{0,2000}})|(\d+(?:[.,]\d+)*|[^\W\d_{JAPANESE}]+)")

_thread = threading.local()  # neither a tokenizer nor a stemmer may be shared between threads


@cache
def _dictionary() -> Dictionary:
    return Dictionary()


def _morphemes(run: str) -> Iterator[Morpheme]:
    if not hasattr(_thread, "tokenizer"):
        _thread.tokenizer = _dictionary().tokenizer()
    return iter(_thread.tokenizer.tokenize(run))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


def content_words(text: str) -> list[str]:
    """Sudachi's normal forms of nouns, verbs and adjectives, and English stems, in order."""
    words: list[str] = []
    for japanese, other in RUNS.findall(unicodedata.normalize("NFKC", text).lower()):
        if japanese:
            words += (m.normalized_form() for m in _morphemes(japanese) if m.part_of_speech()[0] in CONTENT)
        elif other not in STOP_WORDS and (len(other) > 1 or other.isdigit()):
            words.append(_stem(other))
    return words
