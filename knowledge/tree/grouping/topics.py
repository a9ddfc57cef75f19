"""Clustering by topic. It is deterministic, and uses no statistics but those of the members that it is given."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from math import log

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from threadpoolctl import ThreadpoolController

from knowledge.search.keyword.words import KANJI, content_words
from knowledge.tree.balancing import Group, Item, members

KEYWORDS, DIMENSIONS, NEIGHBOURS, SAMPLE = 50, 96, 8, 2500
# A second topic must be this similar to a member, and have this share of the similarity of the member's own topic.
ALSO_AT_LEAST, ALSO_SHARE = 0.5, 0.9
_PHRASE = re.compile(rf"[々{KANJI}ァ-ヺー]{{2,12}}|[A-Za-z][A-Za-z-]{{2,24}}")

Vectors = NDArray[np.float32]
_threads = ThreadpoolController()  # Used to keep to one thread: sums on several round differently from run to run.


def keywords(title: str, text: str) -> str:
    """The words by which a member is clustered. A word is repeated to count for more."""
    counts = Counter(word for word in content_words(title) * 3 + content_words(text) if not word[0].isdigit())
    return " ".join(word for word, times in counts.most_common(KEYWORDS) for _ in range(min(times, 4)))


class Topics:
    """Members that use like words belong together."""

    fill = 0.75  # Leaves room to grow.

    def __init__(self, keywords: Sequence[str]) -> None:
        # Two dummy words keep the vocabulary from being empty.
        weights = TfidfVectorizer(analyzer=str.split, sublinear_tf=True, dtype=np.float32, max_features=20_000)
        counts = weights.fit_transform(f"{each} - +" for each in keywords)
        sample = _sample(counts)
        with _threads.limit(limits=1), np.errstate(invalid="ignore", divide="ignore"):
            reduction = TruncatedSVD(min(DIMENSIONS, *sample.shape), n_iter=3, random_state=0).fit(sample)
        self.vectors = _unit(counts @ reduction.components_.T)

    def divide(self, items: list[Item], parts: int, most: int) -> list[list[Item]]:
        vectors = np.array([self._centre(item) for item in items])
        with _threads.limit(limits=1), warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            vectors = _smoothed(vectors, neighbours=min(NEIGHBOURS, len(items) // parts // 3))
            centres = KMeans(parts, n_init=3, random_state=0).fit(_sample(vectors)).cluster_centers_
            similarity = vectors @ _unit(centres).T
        choices, ordered = np.argsort(-similarity, kind="stable"), np.sort(similarity)
        chosen: list[list[int]] = [[] for _ in range(parts)]
        # Those with the clearest preference choose first, so that a full topic turns away its doubtful members.
        for index in np.argsort(ordered[:, -2] - ordered[:, -1], kind="stable"):
            next(chosen[choice] for choice in choices[index] if len(chosen[choice]) < most).append(index)
        return [[items[index] for index in sorted(part)] for part in chosen if part]

    def place(self, top: Group, newcomers: list[int]) -> None:
        for group, placed in list(self._descend(top, np.array(newcomers, int))):
            group.children += placed

    def see_also(self, top: Group, asked: Collection[int]) -> dict[int, Group]:
        """For each of these members, a topic in another branch that fits it nearly as well as its own, if any."""
        topic_of = top.by_member()
        branches = top.subgroups
        found: dict[int, Group] = {}
        total = cache(lambda group: self.vectors[members(group)].sum(axis=0))
        for branch in branches if branches[1:] else ():
            others = Group([other for other in branches if other is not branch])
            for group, placed in self._descend(others, np.array([m for m in members(branch) if m in asked], int)):
                vectors = self.vectors[placed]
                here = (vectors * _unit(np.array([total(topic_of[member]) for member in placed]) - vectors)).sum(axis=1)
                fits = vectors @ _unit(total(group)) >= np.maximum(ALSO_AT_LEAST, ALSO_SHARE * here)
                found |= {member: group for member, fit in zip(placed, fits, strict=True) if fit}
        return found

    def _descend(self, group: Group, placed: NDArray[np.int_]) -> Iterator[tuple[Group, list[int]]]:
        """Take each member down through the nearest subgroups. Yields the lowest groups, with those that reach them."""
        if not len(placed):
            return
        if not (below := group.subgroups):
            yield group, placed.tolist()
            return
        nearest = np.einsum("ad,gd->ag", self.vectors[placed], [self._centre(each) for each in below]).argmax(axis=1)
        for index, subgroup in enumerate(below):
            yield from self._descend(subgroup, placed[nearest == index])

    def _centre(self, item: Item) -> Vectors:
        return self.vectors[item] if isinstance(item, int) else _unit(self.vectors[members(item)].sum(axis=0))


def phrases(title: str, extract: str) -> Counter[str]:
    """The words of a member that could name a topic, as people wrote them."""
    found: Counter[str] = Counter()
    for text, weight in ((title, 3), (extract, 1)):
        written = {phrase if phrase.isupper() else phrase.lower() for phrase in _PHRASE.findall(text)}
        found.update({phrase: weight for phrase in written if phrase.lower() not in ENGLISH_STOP_WORDS})
    return found


def name(own: Counter[str], around: Counter[str]) -> str:
    """The three phrases that best set a topic apart from the one around it."""
    share = own.total() / max(around.total(), 1)
    scores = {phrase: count * log(count / (around[phrase] + 2) / share + 1e-9) for phrase, count in own.items()}
    chosen: list[str] = []
    for phrase in sorted(scores, key=lambda phrase: (-scores[phrase], phrase))[:20]:
        if len(chosen) < 3 and not any(phrase[:6] in other or other[:6] in phrase for other in chosen):
            chosen.append(phrase)
    return (", " if "".join(chosen).isascii() else "・").join(chosen)


def _smoothed(vectors: Vectors, neighbours: int) -> Vectors:
    """Subtract the mean, and average each vector with its nearest, so that near duplicates share a topic."""
    vectors = _unit(vectors - vectors.mean(axis=0))
    if neighbours < 2 or len(vectors) > SAMPLE:
        return vectors
    similarity = vectors @ vectors.T
    nearest = np.argpartition(similarity, -neighbours)[:, -neighbours:]
    return _unit((vectors[nearest] * np.take_along_axis(similarity, nearest, 1).clip(0)[..., None]).sum(axis=1))


def _sample(rows: Vectors) -> Vectors:
    return rows[np.random.default_rng(0).permutation(rows.shape[0])[:SAMPLE]] if rows.shape[0] > SAMPLE else rows


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit
