"""The keyword index: what is stored with each section, and the arrays that a process searches.

An index never changes. Adding to it gives a new one that shares nearly all its arrays, so threads need no lock.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import cycle
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from knowledge.models.documents import in_force
from knowledge.search.keyword.words import STOP, words

# How much one occurrence counts, in quarters. The lead is the start of the text, which tends to name its subject.
UNIT = 4
TITLE, TRAIL, LABEL, LEAD, BODY, CARD = 4, 2, 8, 8, 4, 4
LEAD_WORDS = 30
HEADING_CHARS = 200

# A posting is one number, so that sorting is fast: 32 bits of term, 24 of row, 8 of count.
TERM_SHIFT, ROW_SHIFT, MOST_COUNT, ROW_MASK = 32, 8, 0xFF, 0xFFFFFF
ROW = np.dtype([(name, "i8") for name in ("section", "document", "folder", "effective", "until", "length")])

Postings = NDArray[np.uint64]
Terms = NDArray[np.uint32]
Rows = NDArray[np.intp]


def term(text: str) -> int:
    """The number that stands for a word. The end of a sentence is 0."""
    return crc32(text.encode(errors="replace"))


def encode(title: str, trail: Sequence[str], label: str, paragraphs: Sequence[str], card: str = "") -> bytes:
    """What `Section.terms` holds: the number of words, the words in order, then each term and its count.

    `card` is `Section.words`.
    """
    title_words, label_words, body = map(words, (title, "" if label in title else label, "\n".join(paragraphs)))
    fields = (
        (title_words, TITLE),
        (label_words, LABEL),
        (body[:LEAD_WORDS], LEAD),
        (body[LEAD_WORDS:], BODY),
        (words("\n".join(trail)), TRAIL),
        (words(card), CARD),
    )
    counts: dict[str, int] = {}
    for found, weight in fields:
        for (form, related, _), times in Counter(found).items():
            for text in (form, *related):
                counts[text] = counts.get(text, 0) + weight * times
    counts.pop(STOP.form, None)
    numbers = {text: term(text) for text in counts}
    order = [numbers.get(word.form, 0) for word in (*title_words, STOP, *label_words, STOP, *body)]
    terms = np.array([len(order), *order, *numbers.values()], "<u4")
    return terms.tobytes() + np.minimum(list(counts.values()), MOST_COUNT).astype(np.uint8).tobytes()


class IndexedSection(NamedTuple):
    """One section on its way into the index."""

    section: int
    document: int
    folder: int
    effective: date
    until: date
    terms: bytes
    heading: str = ""
    names: Sequence[str] = ()  # What looks it up directly: its IDs and article number.


@dataclass(frozen=True)
class Index:
    rows: NDArray[np.void] = field(default_factory=lambda: np.empty(0, ROW))
    texts: tuple[bytes, ...] = ()  # Each row's words in order.
    headings: tuple[str, ...] = ()
    runs: tuple[Postings, ...] = ()  # Each is sorted, and at most half as long as the one before.

    def without(self, documents: Collection[int]) -> "Index":
        """Hide these documents. Their rows stay, but are in force on no day."""
        rows = self.rows.copy()
        rows["until"][np.isin(rows["document"], list(documents))] = 0
        return replace(self, rows=rows)

    def mostly_replaced(self) -> bool:
        """Whether building it again would free more than half of the memory."""
        return 2 * int(np.count_nonzero(self.rows["until"])) < len(self.rows)

    def plus(self, entries: Sequence[IndexedSection]) -> "Index":
        rows, texts, terms, counts = [], [], [], []
        for section, document, folder, effective, until, data, _, names in entries:
            length = int.from_bytes(data[:4], "little")
            start = 4 + 4 * length
            end = len(data) - (len(data) - start) // 5
            rows.append((section, document, folder, effective.toordinal(), until.toordinal(), length))
            texts.append(data[4:start])
            terms.append(data[start:end] + b"".join(term(name).to_bytes(4, "little") for name in names))
            counts.append(data[end:] + bytes([UNIT]) * len(names))
        numbers = np.arange(len(self.rows), len(self.rows) + len(rows), dtype=np.uint64)
        run: Postings = np.frombuffer(b"".join(terms), "<u4").astype(np.uint64)
        run <<= TERM_SHIFT
        run |= np.repeat(numbers << ROW_SHIFT, [len(each) for each in counts])
        run |= np.frombuffer(b"".join(counts), np.uint8)
        run.sort()
        runs = list(self.runs)
        while runs and len(runs[-1]) < 2 * len(run):
            run = np.concatenate([runs.pop(), run])
            run.sort(kind="stable")  # Merges the two sorted halves in one pass.
        headings = (*self.headings, *(entry.heading[:HEADING_CHARS] for entry in entries))
        return Index(np.concatenate([self.rows, np.array(rows, ROW)]), (*self.texts, *texts), headings, (*runs, run))

    def visible(self, folders: Collection[int], day: date) -> NDArray[np.bool_]:
        """Which rows lie in these folders and are in force on this day."""
        current: NDArray[np.bool_] = in_force(self.rows["effective"], self.rows["until"], day.toordinal())
        return current & np.isin(self.rows["folder"], list(folders))

    def find(self, texts: Iterable[str], visible: NDArray[np.bool_]) -> tuple[Rows, Rows, NDArray[np.float64]]:
        """For each visible row that holds one of these terms: which term, which row, and how often."""
        first = np.array([term(text) for text in texts], np.uint64) << TERM_SHIFT
        starts = np.array([run.searchsorted(first) for run in self.runs]).T
        ends = np.array([run.searchsorted(first | 0xFFFFFFFF, "right") for run in self.runs]).T
        spans = zip(cycle(self.runs), starts.ravel().tolist(), ends.ravel().tolist())
        postings = np.concatenate([first[:0], *(run[start:end] for run, start, end in spans)])
        which = np.repeat(np.arange(len(first)), (ends - starts).sum(axis=1))
        rows = (postings >> ROW_SHIFT & ROW_MASK).astype(np.intp)
        seen = visible[rows]
        return which[seen], rows[seen], postings.astype(np.uint8)[seen] / UNIT
