"""Text for a navigator, with the source of each line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from agent.citations.passages import Passage
from agent.history.steps import Line
from knowledge.models import Revision, Section
from knowledge.models.tree import Kind
from knowledge.tree.browsing import TreeEntry
from knowledge.tree.extracts import numbered

CHAPTER_BYTES = 60
_OUR_TAGS = re.compile(r"<(?=\s*/?\s*(?:section|map|signposts|question|earlier|announced)\b)", re.IGNORECASE)


def tokens(text: str) -> int:
    """An estimate, for budgets and for where no API reports a count."""
    return -(-len(text.encode()) // 3)


def escape_tags(text: str) -> str:
    """Keep people's text from opening or closing the tags that the prompt is built of."""
    return _OUR_TAGS.sub("&lt;", text)


def shortened(text: str, size: int) -> str:
    """On one line, in at most `size` bytes."""
    data = " ".join(text.split()).encode()
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"


def _chapter_note(chapters: list[str]) -> str:
    return f"(in {escape_tags(' > '.join(shortened(chapter, CHAPTER_BYTES) for chapter in chapters[-2:]))})"


@dataclass
class Excerpt:
    lines: list[Line] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    listed: list[str] = field(default_factory=list)  # The IDs of the documents that have a row.
    places: list[dict[str, Any]] = field(default_factory=list)  # Where on the tree this was, for reviewers.
    coming: set[int] = field(default_factory=set)  # As in `Walk`.
    too_early: set[int] = field(default_factory=set)

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def tokens(self) -> int:
        return tokens(self.text)

    @property
    def read(self) -> list[str]:
        """The IDs of the documents whose text is here."""
        return list(dict.fromkeys(passage.section.revision.document.key for passage in self.passages))

    def add_own(self, text: str) -> None:
        """Add a line that comes from no document."""
        self.lines.append(Line(text))

    def add_from(self, section: Section, text: str) -> None:
        """Add a line that comes from a section."""
        self.add_about(section.revision, text)

    def add_about(self, revision: Revision, text: str) -> None:
        self.lines.append(Line(text, revision.document.folder_id, revision.document_id))

    def list_entry(self, entry: TreeEntry, text: str) -> None:
        self.lines.append(Line(escape_tags(text), entry.folder, entry.document, guide=True))
        if entry.key:
            self.listed.append(entry.key)

    def list_section(self, section: Section, text: str) -> None:
        self.add_from(section, escape_tags(text))
        self.listed.append(section.revision.document.key)

    def quote(self, shown: Sequence[Passage], path: Sequence[TreeEntry]) -> None:
        """Add paragraphs of one section, each behind the marker that cites it."""
        section = shown[0].section
        whole = sum(len(passage.text) for passage in shown) == sum(map(len, section.paragraphs))
        self.add_from(section, f"<section {section.handle}{'' if whole else ' partial'}>{escape_tags(section.heading)}")
        # Two articles may differ only in that one is in the chapter on part-timers. A chapter can be a folder.
        if chapters := [heading for heading in section.trail if heading not in section.heading]:
            self.add_from(section, _chapter_note(chapters))
        elif folders := [entry for entry in path if entry.kind == Kind.FOLDER and numbered(entry.label)]:
            self.lines.append(Line(_chapter_note([folders[-1].label]), folders[-1].folder, guide=True))
        self.add_from(section, "\n".join(f"[{passage.marker}] {escape_tags(passage.text)}" for passage in shown))
        self.add_from(section, "</section>")
        self.passages += shown
        self.add_place("read", path, section)

    def add_place(self, action: str, path: Iterable[TreeEntry], section: Section | None = None) -> None:
        nodes = [(entry.id, entry.label, entry.folder, entry.document) for entry in path]
        if section:
            document = section.revision.document
            label = section.label if nodes and nodes[-1][3] else section.heading
            nodes.append((section.handle, label, document.folder_id, document.pk))
        # The log's format calls the path a trail.
        self.places.append({"action": action, "trail": nodes, "section": section.key if section else ""})

    def extend(self, *others: "Excerpt") -> Self:
        for other in others:
            self.lines += other.lines
            self.passages += other.passages
            self.listed += other.listed
            self.places += other.places
            self.coming |= other.coming
            self.too_early |= other.too_early
        return self
