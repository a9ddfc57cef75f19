"""Section IDs that stay with an article when it is edited or renumbered."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from rapidfuzz import fuzz

from knowledge.parsing.headings import caption
from knowledge.parsing.splitting import Part

NEARBY = 20  # Each changed article is compared with this many on either side, which keeps the work linear.


class Stored(Protocol):
    """A stored section. This package does not import the models."""

    key: str
    label: str
    number: str
    paragraphs: list[str]


class _Article(NamedTuple):
    text: str
    caption: str
    number: str


def section_keys(
    document_key: str, parts: list[Part], previous: Sequence[Stored], retired: set[str], former: Iterable[Stored] = ()
) -> list[str]:
    """A key for each part: that of the section which it continues, or one that the document has never used.

    A retired key comes back only with exactly the words that it had in `former`, as when a wording is restored.
    """
    articles = [_article(part) for part in parts]
    predecessors = _predecessors(articles, [_article(section) for section in previous])
    retired_by_wording = {_article(section)[:2]: section.key for section in former if section.key in retired}
    taken = retired | {section.key for section in previous}
    restored: set[str] = set()
    uses: Counter[str] = Counter()
    keys = []
    for n, part in enumerate(parts):
        if n in predecessors:
            keys.append(previous[predecessors[n]].key)
            continue
        if (key := retired_by_wording.get(articles[n][:2], "")) and key not in restored:
            restored.add(key)
            keys.append(key)
            continue
        key = base = f"{document_key}#{part.number or ('top' if n == 0 else _suffix(part.label))}"
        while key in taken:
            uses[base] += 1
            key = f"{base}v{uses[base] + 1}"
        taken.add(key)
        keys.append(key)
    return keys


def _suffix(label: str) -> str:
    """A suffix for an unnumbered heading. It starts with a letter, so that it never reads as an article's number."""
    words = "-".join(re.findall(r"[a-z0-9]+", label.lower())[:3])[:24].rstrip("-")
    if label.isascii() and words[:1].isalpha():
        return words
    return "".join("bcdfghjkmnpqrstw"[byte % 16] for byte in hashlib.sha256(label.encode()).digest()[:4])


def _article(section: Part | Stored) -> _Article:
    return _Article("".join("".join(section.paragraphs).split()), caption(section.label), section.number)


def _predecessors(new: list[_Article], old: list[_Article]) -> dict[int, int]:
    """For each new position, the old position that it continues."""
    if len(new) == len(old) == 1:
        return {0: 0}
    found: dict[int, int] = {}
    unmatched = dict(enumerate(old))
    for fields in (3, 2):  # First match text, caption and number; then text and caption alone.
        same = defaultdict(list)
        for m in reversed(unmatched):
            same[old[m][:fields]].append(m)
        for n, article in enumerate(new):
            if n not in found and same[article[:fields]]:
                found[n] = same[article[:fields]].pop()
                del unmatched[found[n]]
    changed = {n: article for n, article in enumerate(new) if n not in found}
    for score, n, m in sorted((-_similarity(new[n], old[m]), n, m) for n, m in _candidates(changed, unmatched)):
        if score and n not in found and m in unmatched:
            found[n] = m
            del unmatched[m]
    return found


def _candidates(new: dict[int, _Article], old: dict[int, _Article]) -> Iterator[tuple[int, int]]:
    """The pairs worth comparing: those at about the same place, or with the same text, caption or number."""
    positions = list(old)
    by_feature = defaultdict(list)
    for m, article in old.items():
        for feature in enumerate(article):
            by_feature[feature].append(m)
    for rank, (n, article) in enumerate(new.items()):
        middle = rank * len(old) // len(new)
        candidates = set(positions[max(0, middle - NEARBY) : middle + NEARBY])
        candidates.update(m for feature in enumerate(article) if feature[1] for m in by_feature[feature][:NEARBY])
        yield from ((n, m) for m in candidates)


def _similarity(new: _Article, old: _Article) -> float:
    """0 for different articles. A number alone proves nothing: an inserted article takes over its neighbour's."""
    text = fuzz.ratio(new.text[:1500], old.text[:1500])
    same_number = bool(new.number) and new.number == old.number
    if new.caption and new.caption == old.caption:
        return 100 + text + 5 * same_number
    # Rules share much boilerplate, so under another caption the text must be closer.
    renamed = new.caption and old.caption and fuzz.partial_ratio(new.caption, old.caption) < 75
    return text + 5 * same_number if text >= (85 if renamed else 50 if same_number else 65) else 0
