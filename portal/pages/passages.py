"""Sections as a reader sees them: their addresses, their linked text, and whether they have since changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString

from knowledge.access import Reader
from knowledge.models import Section
from knowledge.models.documents import in_force
from knowledge.references import resolving
from portal.rendering import document_html

SECTIONS_A_PAGE = 200


@dataclass(frozen=True)
class RenderedSection:
    section: Section
    headings: list[str]  # The chapters that begin here.
    paragraphs: list[SafeString]
    referrers: list[tuple[resolving.Link, str]]  # Each with its address.


def section_url(section: Section) -> str:
    revision, query = section.revision, {}
    if not revision.in_force(timezone.localdate()):
        query["revision"] = revision.number
    if section.position >= SECTIONS_A_PAGE:
        query["page"] = section.position // SECTIONS_A_PAGE + 1
    return reverse("document", args=[revision.document.key], query=query, fragment=f"s{section.position}")


def citation_url(citation: Mapping[str, Any]) -> str:
    query = {name: citation[name] for name in ("revision", "section", "paragraph")}
    return reverse("document", args=[citation["document"]], query=query, fragment="cited")


def render_sections(reader: Reader, sections: Sequence[Section]) -> list[RenderedSection]:
    """Sections of one wording. An earlier wording's references lead to the wordings of its own time."""
    if sections and not sections[0].revision.in_force(reader.day):
        reader = replace(reader, day=sections[0].revision.effective)
    linked, found = resolving.links_of(reader, sections), []
    for section, headings in zip(sections, new_headings(sections), strict=True):
        references: dict[int, dict[str, str]] = defaultdict(dict)
        for link in linked[section.pk]:
            if not link.incoming:
                references[link.paragraph].setdefault(link.text, section_url(link.section))
        paragraphs = [document_html(text, references[n]) for n, text in enumerate(section.paragraphs)]
        referrers = [(link, section_url(link.section)) for link in linked[section.pk] if link.incoming]
        found.append(RenderedSection(section, headings, paragraphs, referrers))
    return found


def new_headings(sections: Sequence[Section]) -> list[list[str]]:
    """For each section, the headings above it that the one before was not under."""
    found = []
    open_headings: list[str] = []
    for section in sections:
        trail = section.trail
        found.append([heading for n, heading in enumerate(trail, 1) if trail[:n] != open_headings[:n]])
        open_headings = [*trail, section.label]
    return found


def has_earlier_wording(reader: Reader) -> Exists:
    """A condition on revisions: this one replaced another that the reader may see."""
    earlier = reader.history().filter(document=OuterRef("document"), until__lte=OuterRef("effective"))
    return Exists(earlier.exclude(pk=OuterRef("pk")))


def outdated(reader: Reader, sections: QuerySet[Section]) -> set[tuple[str, int]]:
    """The section IDs and revision numbers whose text has since been changed or removed.

    `sections` holds every wording of each section, from `reader.past_sections()`.
    """
    rows = list(sections.values_list("key", "revision__number", "revision__effective", "revision__until", "paragraphs"))
    current = {key: paragraphs for key, _, start, until, paragraphs in rows if in_force(start, until, reader.day)}
    return {(key, number) for key, number, *_, paragraphs in rows if current.get(key) != paragraphs}
