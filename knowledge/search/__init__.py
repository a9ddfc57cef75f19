"""Keyword search over the sections that one reader may read."""

from dataclasses import dataclass

from knowledge.access import Reader
from knowledge.models import Section
from knowledge.models.glossary import GlossaryEntry
from knowledge.search.loading import current
from knowledge.search.query import parse
from knowledge.search.ranking import rank
from knowledge.search.words import terms_in


@dataclass(frozen=True)
class Hit:
    section: Section
    score: float
    weights: dict[str, float]  # What each of the question's terms is worth.

    def paragraphs(self) -> list[int]:
        """The positions of the section's paragraphs, from 0, the best match first."""
        found = map(terms_in, self.section.paragraphs)
        scores = [sum(weight for text, weight in self.weights.items() if text in terms) for terms in found]
        return sorted(range(len(scores)), key=lambda position: -scores[position])


def search(reader: Reader, query: str, limit: int) -> list[Hit]:
    """The best sections, best first."""
    index = current(reader)
    glossary = tuple(GlossaryEntry.objects.values_list("everyday", "official"))
    ranking = rank(index, index.visible(reader.folder_ids, reader.day), parse(query, glossary), limit)
    sections = {section.pk: section for section in reader.sections().filter(pk__any=ranking.sections)}
    found = zip(ranking.sections, ranking.scores, strict=True)
    return [Hit(sections[key], score, ranking.weights) for key, score in found if key in sections]
