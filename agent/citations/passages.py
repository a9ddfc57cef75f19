"""Original text that a walk has read, and so may cite."""

from typing import Any, NamedTuple

from knowledge.models import Section


class Passage(NamedTuple):
    """A paragraph of a section, or a stretch of one."""

    section: Section
    paragraph: int  # From 1.
    text: str

    @property
    def marker(self) -> str:
        return f"{self.section.handle}.{self.paragraph}"


def passages(section: Section) -> list[Passage]:
    return [Passage(section, number, text) for number, text in enumerate(section.paragraphs, 1)]


def citation(passage: Passage) -> dict[str, Any]:
    section, revision = passage.section, passage.section.revision
    return {
        "document": revision.document.key,
        "section": section.key,
        "revision": revision.number,
        "paragraph": passage.paragraph,
        "quote": passage.text,
        "heading": section.heading,
        "effective": revision.effective.isoformat(),
        "page": section.page,
    }
