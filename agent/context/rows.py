"""Rows: one line for a section, by which a navigator can tell whether to read it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from agent.context.excerpts import Excerpt, escape_tags, shortened
from knowledge.models import Section
from knowledge.parsing.numbering import titled_article
from knowledge.tree.browsing import TreeEntry

FULLER_ROW_BYTES, ROW_BYTES = 110, 72
MARKUP = re.compile(r"^ *(?:[#>*-]+|\d+\.) |\*\*|(?<=\])\(\S*", re.MULTILINE)  # Bullets, bold and link addresses.


class Row(NamedTuple):
    section: Section
    regulation: str  # Rows of one regulation stand together under its name.
    text: str


def row_for(section: Section, path: Sequence[TreeEntry] | None) -> Row:
    """Its handle, its label, the start of its text if the label is short, and the node that it lies under.

    Without a path, the row is shorter and names no node.
    """
    size = ROW_BYTES if path is None else FULLER_ROW_BYTES
    title = section.revision.title
    regulation = titled_article(title)[0] if section.label in title else title
    label = section.heading.removeprefix(regulation).strip()
    if not label:
        regulation, label = "", title
    if len(label.encode()) < size / 2 and section.paragraphs:
        label += ": " + MARKUP.sub("", "\n".join(section.paragraphs[:2])[: 2 * size])
    parent = [entry.id for entry in (path or [])[-1:]]
    return Row(section, regulation, " ".join([section.handle, shortened(label, size), *parent]))


def listing(rows: Sequence[Row], budget: int) -> Excerpt:
    """As many of the rows as fit."""
    groups: dict[object, list[tuple[Section, str]]] = defaultdict(list)
    excerpt, left = Excerpt(), 3 * budget  # In bytes.
    for section, regulation, text in rows:
        group = groups[regulation or section]
        lines = [f" {text}" if regulation else text]
        if regulation and not group:
            lines.insert(0, f"{shortened(regulation, 2 * ROW_BYTES)}:")
        if (left := left - sum(len(escape_tags(line).encode()) + 1 for line in lines)) < 0:
            break
        group += [(section, line) for line in lines]
    for group in groups.values():
        for section, line in group:
            excerpt.list_section(section, line)
    return excerpt
