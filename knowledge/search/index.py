"""A section's search terms, packed for storage."""

from collections import Counter
from collections.abc import Sequence
from zlib import crc32

import numpy as np

from knowledge.search.words import content_words

ENTRY = np.dtype([("term", "<u4"), ("count", "<f4")])


def encode(title: str, trail: Sequence[str], label: str, paragraphs: Sequence[str]) -> bytes:
    """What `Section.terms` holds."""
    counts = Counter(crc32(word.encode()) for word in content_words("\n".join([title, *trail, label, *paragraphs])))
    return np.array(list(counts.items()), ENTRY).tobytes()
