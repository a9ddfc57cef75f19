"""Keyword search over the sections that one reader may read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from knowledge import section_cache
from knowledge.access import Reader
from knowledge.models import Section
from knowledge.models.glossary import GlossaryEntry
from knowledge.search.keyword import loading
from knowledge.search.keyword.query import parse
from knowledge.search.keyword.ranking import best_first, rank


@dataclass(frozen=True)
class Hit:
    section: Section
    score: float
    strength: float  # The score on a scale that holds across questions and libraries. Compare with `ranking.WEAK`.
    weights: dict[str, float]  # What each of the question's terms is worth.

    def order(self, texts: Sequence[str]) -> list[int]:
        """The positions of these texts, from 0, the best match for the question first."""
        return best_first(texts, self.weights)

    @cached_property
    def best_paragraphs(self) -> list[int]:
        return self.order(self.section.paragraphs)


def search(reader: Reader, query: str, limit: int) -> list[Hit]:
    """The best sections, best first."""
    index = loading.current(reader)
    glossary = tuple(GlossaryEntry.objects.values_list("everyday", "official"))
    ranking = rank(index, index.visible(reader.folder_ids, reader.reached), parse(query, glossary), limit)
    sections = section_cache.sections(reader, ranking.scores)
    found = ((sections[key], score) for key, score in ranking.scores.items() if key in sections)
    return [Hit(section, score, score / ranking.scale, ranking.weights) for section, score in found]
