"""Section IDs that follow an article through edits and renumbering."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from rapidfuzz import fuzz

from knowledge.parsing.headings import caption
from knowledge.parsing.splitting import Part

NEARBY = 20  # Each changed article is compared with this many on either side, which keeps the work linear.


class Keyed(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def number(self) -> str: ...
    @property
    def paragraphs(self) -> Sequence[str]: ...


class _Article(NamedTuple):
    text: str
    caption: str
    number: str


def section_keys(
    document_key: str, parts: list[Part], previous: Sequence[Keyed], retired: set[str], former: Iterable[Keyed] = ()
) -> list[str]:
    """A key for each part: that of the section which it continues, or one that the document has never used.

    A retired key comes back only with the very words that it had in `former`, as when a wording is restored.
    """
    articles = [_article(part) for part in parts]
    ancestors = _ancestors(articles, [_article(section) for section in previous])
    dormant = {_article(section)[:2]: section.key for section in former if section.key in retired}
    taken = retired | {section.key for section in previous}
    revived: set[str] = set()
    uses: Counter[str] = Counter()
    keys = []
    for n, part in enumerate(parts):
        if n in ancestors:
            keys.append(previous[ancestors[n]].key)
            continue
        if (key := dormant.get(articles[n][:2], "")) and key not in revived:
            revived.add(key)
            keys.append(key)
            continue
        key = stem = f"{document_key}#{part.number or ('top' if n == 0 else _name(part.label))}"
        while key in taken:
            uses[stem] += 1
            key = f"{stem}v{uses[stem] + 1}"
        taken.add(key)
        keys.append(key)
    return keys


def _name(label: str) -> str:
    """A suffix for an unnumbered heading. It starts with a letter, so that it never reads as an article's number."""
    words = "-".join(re.findall(r"[a-z0-9]+", label.lower())[:3])[:24].rstrip("-")
    if label.isascii() and words[:1].isalpha():
        return words
    return "".join("bcdfghjkmnpqrstw"[byte % 16] for byte in hashlib.sha256(label.encode()).digest()[:4])


def _article(section: Part | Keyed) -> _Article:
    return _Article("".join("".join(section.paragraphs).split()), caption(section.label), section.number)


def _ancestors(new: list[_Article], old: list[_Article]) -> dict[int, int]:
    """For each new position, the old position that it continues."""
    if len(new) == len(old) == 1:
        return {0: 0}
    found: dict[int, int] = {}
    free = dict(enumerate(old))
    for fields in (3, 2):  # Untouched, then only renumbered.
        same = defaultdict(list)
        for m in reversed(free):
            same[old[m][:fields]].append(m)
        for n, article in enumerate(new):
            if n not in found and same[article[:fields]]:
                found[n] = same[article[:fields]].pop()
                del free[found[n]]
    changed = {n: article for n, article in enumerate(new) if n not in found}
    for likeness, n, m in sorted((-_likeness(new[n], old[m]), n, m) for n, m in _candidates(changed, free)):
        if likeness and n not in found and m in free:
            found[n] = m
            del free[m]
    return found


def _candidates(new: dict[int, _Article], old: dict[int, _Article]) -> Iterator[tuple[int, int]]:
    positions = list(old)
    alike = defaultdict(list)
    for m, article in old.items():
        for clue in enumerate(article):
            alike[clue].append(m)
    for rank, (n, article) in enumerate(new.items()):
        middle = rank * len(old) // len(new)
        candidates = set(positions[max(0, middle - NEARBY) : middle + NEARBY])
        candidates.update(m for clue in enumerate(article) if clue[1] for m in alike[clue][:NEARBY])
        yield from ((n, m) for m in candidates)


def _likeness(new: _Article, old: _Article) -> float:
    """0 for different articles. A number alone proves nothing: an inserted article takes over its neighbour's."""
    text = fuzz.ratio(new.text[:1500], old.text[:1500])
    same_number = bool(new.number) and new.number == old.number
    if new.caption and new.caption == old.caption:
        return 100 + text + 5 * same_number
    # Rules share much boilerplate, so under another caption the text must be closer.
    renamed = new.caption and old.caption and fuzz.partial_ratio(new.caption, old.caption) < 75
    return text + 5 * same_number if text >= (85 if renamed else 50 if same_number else 65) else 0
