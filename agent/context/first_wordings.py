"""Questions about a day before the document that answers them had any wording."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from django.utils import timezone

from agent.context.excerpts import Excerpt, escape_tags
from agent.context.signposts import find
from knowledge.access import Reader
from knowledge.models import Revision
from knowledge.search.keyword.ranking import WEAK

HITS = 6
CLOSE = 0.75  # Of the best match's strength.


@dataclass(frozen=True)
class TooEarly:
    wordings: list[Revision] = field(default_factory=list)  # The first of each such document.
    bar: float = 0  # A match of that day must be as strong as this to stand in for the best of today's.

    @classmethod
    def of(cls, reader: Reader, queries: Sequence[str]) -> Self:
        if reader.day >= timezone.localdate():
            return cls()
        today = replace(reader, day=timezone.localdate())
        hits = sorted(find(today, queries, HITS), key=lambda hit: -hit.strength)
        if not hits or hits[0].strength < WEAK:
            return cls()
        bar = CLOSE * hits[0].strength
        documents = dict.fromkeys(hit.section.revision.document_id for hit in hits if hit.strength >= bar)
        first = today.first_wordings(documents)
        later = [first[key] for key in documents if key in first and first[key].effective > reader.day]
        return cls(later, bar if later and later[0].document_id == hits[0].section.revision.document_id else 0)

    def excerpt(self) -> Excerpt:
        excerpt = Excerpt(too_early={revision.document_id for revision in self.wordings})
        for revision in self.wordings:
            excerpt.add_about(
                revision,
                f"({escape_tags(revision.title)} matches, but its first stored wording is of {revision.effective}, "
                "after the question's date. Unless other text covers the question, say so after NOT_FOUND.)",
            )
        return excerpt
