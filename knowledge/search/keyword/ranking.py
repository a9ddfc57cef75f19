"""Ranking in three passes: BM25 over every visible section, word order among the best, then headings.

Every statistic is taken from the visible rows alone, so a forbidden section cannot move a score by one bit.
"""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from math import log1p, sqrt
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge.search.keyword.index import Index, Rows, Terms, term
from knowledge.search.keyword.query import Query
from knowledge.search.keyword.words import PIECE, READING, SYNONYM, bigrams, folded

K1, B = 1.0, 0.6
PADDING = 50  # Sections assumed to match nothing, so that a word can be rare in a tiny library too.
CANDIDATES, FINALISTS = 200, 70
HEADING, HEADING_B = 0.4, 0.8
ADJACENT, NEAR = 0.6, 0.25
NEAR_IN_QUESTION, NEAR_IN_TEXT = 3, 4
WEAK = 0.4  # Below this strength a match is most likely chance.
FIRST = 1.4  # The first paragraph tends to state the rule, and the others to refine it.
MOST_COMPARED, MOST_SOUGHT = 60_000, 100  # Characters of a section, and terms, by which its best paragraph is chosen.

Floats = NDArray[np.float64]


class Ranking(NamedTuple):
    scores: dict[int, float]  # By section, best first.
    weights: dict[str, float]  # Each term's weight in the question times its rarity.
    scale: float = 1  # A score divided by this is a strength.


def rank(index: Index, visible: NDArray[np.bool_], query: Query, limit: int) -> Ranking:
    total = int(visible.sum())
    if not total:
        return Ranking({}, {})
    lengths = index.rows["length"]
    damping = K1 * (1 - B + B * lengths / (lengths[visible].sum() / total))
    terms, rows, counts = index.find(query.weights, visible)
    term_weights = list(query.weights.values()) * _rarity(np.bincount(terms, minlength=len(query.weights)), total)
    weights = dict(zip(query.weights, term_weights.tolist(), strict=True))
    scores = np.bincount(rows, term_weights[terms] * counts / (counts + damping[rows]), len(visible)).astype(float)
    names, rows, _ = index.find(query.names, visible)
    named = np.bincount(rows, np.array(list(query.names.values()))[names], len(visible))
    # A short question must be matched well as a whole. A long one needs more matches, but not in proportion.
    whole = sum(weights.values()) or 1
    scale = min(whole, sqrt(whole * _rarity(0, total)))
    rows = _best(index, scores + named * max(scores.max(), scale), max(CANDIDATES, limit))
    if not len(rows):
        return Ranking({}, weights)
    scores = scores[rows] + _word_order([index.texts[row] for row in rows], damping[rows], query, total + PADDING)
    scores += named[rows] * max(scores.max(), scale)
    finalists = np.argsort(-scores, kind="stable")[:FINALISTS]
    scores[finalists] += HEADING * _heading_scores(
        [index.headings[row] for row in rows[finalists]], query, total + PADDING
    )
    order = np.argsort(-scores, kind="stable")[:limit]
    sections = index.rows["section"][rows[order]].tolist()
    return Ranking(dict(zip(sections, scores[order].tolist(), strict=True)), weights, scale)


def best_first(texts: Sequence[str], weights: dict[str, float]) -> list[int]:
    """The positions of a section's paragraphs or sentences, in the order of how well each matches.

    Terms are sought as plain strings, which chooses as well as splitting the text into words, and far faster.
    """
    spelled = [(text.lstrip(PIECE + READING), weight) for text, weight in weights.items() if text[0] != SYNONYM]
    sought = nlargest(MOST_SOUGHT, spelled, key=itemgetter(1))
    scores, left = [], MOST_COMPARED
    for whole in texts:
        text, left = folded(whole[:left]), max(left - len(whole), 0)
        found = sum(weight for each, weight in sought if each in text) if text else 0
        scores.append(found / (len(text.encode()) + 400) ** 0.25)
    return sorted(range(len(texts)), key=lambda position: -scores[position] * (1 if position else FIRST))


def _rarity(frequency: Rows | int, total: int) -> Floats:
    return np.log1p((total + PADDING - frequency + 0.5) / (frequency + 0.5))


def _best(index: Index, scores: Floats, count: int) -> Rows:
    """The rows with the highest scores. Ties go to the older section, whatever order the rows were loaded in."""
    rows = np.flatnonzero(scores)
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.lexsort((index.rows["section"][rows], -scores[rows]))[:count]]


def _heading_scores(headings: Sequence[str], query: Query, total: int) -> Floats:
    """BM25 of the characters that each heading shares with the question, so a heading that says little else wins."""
    found = list(map(bigrams, headings))
    shared = [sorted(each & query.bigrams.keys()) for each in found]
    frequency = Counter(pair for each in shared for pair in each)
    scores = np.array([sum(query.bigrams[pair] * log1p(total / frequency[pair]) for pair in each) for each in shared])
    lengths = np.array([len(each) for each in found])
    normalised: Floats = scores / (2 - HEADING_B + HEADING_B * lengths / (lengths.mean() + 1))
    return normalised


def _word_order(texts: Sequence[bytes], damping: Floats, query: Query, total: int) -> Floats:
    """BM25 of the question's pairs of words: those side by side, and those near each other in either order."""
    scores = np.zeros(len(texts))
    asked = np.array([term(word.form) for word in query.words], np.uint32)
    vocabulary, first = np.unique(asked, return_index=True)
    weight = np.array([query.weights.get(query.words[n].form, 0) for n in first])
    size = len(vocabulary)
    if size < 2:
        return scores
    # A sentence end after each text keeps a pair from spanning two of them.
    text = _Occurrences(np.frombuffer(bytes(4).join(texts), "<u4"), vocabulary)
    question = _Occurrences(asked, vocabulary)
    ends = np.cumsum([len(each) // 4 + 1 for each in texts])
    for share, reach_asked, reach, ordered in ((ADJACENT, 1, 1, True), (NEAR, NEAR_IN_QUESTION, NEAR_IN_TEXT, False)):
        wanted, _ = question.pairs(reach_asked, ordered)
        pairs, places = text.pairs(reach, ordered)
        kept = np.isin(pairs, wanted)
        found, counts = np.unique(ends.searchsorted(places[kept], "right") * size**2 + pairs[kept], return_counts=True)
        owners, pairs = np.divmod(found, size**2)
        rarity = np.log1p(total / np.bincount(pairs)[pairs])  # Counted among the candidates, where most of them are.
        value = np.minimum(weight[pairs // size], weight[pairs % size]) * rarity * counts / (counts + damping[owners])
        scores += share * np.bincount(owners, value, len(texts))
    return scores


class _Occurrences:
    """Where the words of a sorted vocabulary stand in a text."""

    def __init__(self, text: Terms, vocabulary: Terms) -> None:
        likely = np.zeros(1 << 16, bool)  # Most words can be ruled out by their last bits, without a search.
        likely[0] = likely[vocabulary.astype(np.uint16)] = True
        places = np.flatnonzero(likely[text.astype(np.uint16)])
        text = text[places]
        numbers = vocabulary.searchsorted(text).clip(max=len(vocabulary) - 1)
        kept = (vocabulary[numbers] == text) & (text != 0)
        self.places, self.words, self.sentences = places[kept], numbers[kept], np.cumsum(text == 0)[kept]
        self.size = len(vocabulary)

    def pairs(self, reach: int, ordered: bool) -> tuple[Rows, Rows]:
        """Each two different words that stand within reach in one sentence, as one number, and where."""
        pairs, where = [], []
        for step in range(1, reach + 1):
            left, right = self.words[:-step], self.words[step:]
            close = (self.places[step:] - self.places[:-step] <= reach) & (left != right)
            close &= self.sentences[step:] == self.sentences[:-step]
            if not ordered:
                left, right = np.minimum(left, right), np.maximum(left, right)
            pairs.append((left * self.size + right)[close])
            where.append(self.places[step:][close])
        return np.concatenate(pairs), np.concatenate(where)
