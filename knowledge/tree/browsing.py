"""The tree as one reader sees it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from typing import NamedTuple

from django.utils import timezone

from knowledge.access import Reader
from knowledge.database import fetch
from knowledge.models import Section
from knowledge.models.tree import AND_ANCESTORS, Kind, Node, Pin
from knowledge.tree.extracts import numbered

NODE_ID = re.compile(r"n([1-9][0-9]{0,17})")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
MOST_ALSO = 3
MOST_CHILDREN = 100  # Only a folder that is still being compiled, or is search-only, has more.

# A section that has no leaf, being of another day's wording, is found under its document or else its folder.
_STARTS = """
SELECT section.id, COALESCE(
    (SELECT id FROM knowledge_node WHERE section_id = section.id),
    (SELECT id FROM knowledge_node WHERE document_id = document.id AND kind = 'document'),
    (SELECT id FROM knowledge_node WHERE folder_id = document.folder_id AND kind = 'folder')
)
FROM knowledge_section section
JOIN knowledge_revision revision ON revision.id = section.revision_id
JOIN knowledge_document document ON document.id = revision.document_id
WHERE section.id = ANY(%(keys)s) AND NOT document.withdrawn
"""
_ROWS = """
SELECT node.id, parent_id, also_id, kind, node.folder_id, node.document_id, section_id, rank, folded, label, extract,
    caption, guide, card, pinned, pin, document.key, revision.effective, revision.until
FROM knowledge_node node
LEFT JOIN knowledge_document document ON document.id = node.document_id
LEFT JOIN knowledge_revision revision ON revision.id = node.revision_id
WHERE
"""
# Ways to choose those rows by a set of keys.
_NAMED = "node.id = ANY(%(keys)s)"
_BELOW = "parent_id = ANY(%(keys)s)"
_ALSO_BELOW = "also_id = ANY(%(keys)s)"
_OF_FOLDERS = "kind = 'folder' AND node.folder_id = ANY(%(keys)s)"
_OF_DOCUMENTS = "kind = 'document' AND node.document_id = ANY(%(keys)s)"
_NAMED_AND_ABOVE = f"node.id = ANY({AND_ANCESTORS.format('%(keys)s')})"
_WIDE = """
SELECT key FROM unnest(%(keys)s::bigint[]) key
WHERE EXISTS (SELECT FROM knowledge_node WHERE parent_id = key OFFSET %(most)s)
"""


@dataclass(frozen=True)
class TreeEntry:
    id: str  # `n…` for a node with children, and the section's handle for a leaf.
    kind: str
    label: str
    guide: str  # One line.
    folder: int
    document: int | None
    key: str  # The document's ID, if the entry is or lies in one.
    about: str = ""  # The fuller guide, for the head of its own listing.

    @property
    def is_leaf(self) -> bool:
        return self.id.startswith("s")


class _Row(NamedTuple):
    pk: int
    parent: int
    also: int
    kind: str
    folder: int
    document: int | None
    section: int | None
    rank: str
    folded: bool
    label: str
    extract: str
    caption: str
    guide: str
    card: str
    pinned: str
    pin: str
    key: str | None
    effective: date | None
    until: date


def roots(reader: Reader) -> list[TreeEntry]:
    """The folders that the reader may read, and that hang in no other such folder."""
    folders = reader.folders().values_list("pk", "parent", "restricted")
    tops = [key for key, parent, restricted in folders if restricted or parent not in reader.folder_ids]
    return list(_entries(reader, _rows(reader, _OF_FOLDERS, tops)).values())


def children(reader: Reader, ids: Iterable[str]) -> dict[str, list[TreeEntry]]:
    """What lies directly below each node or document. Missing and forbidden IDs are left out."""
    parents, documents = _resolve(reader, ids)
    listed = defaultdict(list)
    keys = {row.pk for row in parents.values()}
    while keys:
        for row in (rows := _rows(reader, _BELOW, keys)):
            listed[row.parent].append(row)
        keys = {row.pk for row in rows if row.folded} - listed.keys()

    def listing(key: int) -> list[_Row]:
        return [inner for row in listed[key] for inner in (listing(row.pk) if row.folded else [row])]

    shown = {id: _without_boilerplate(listing(parent.pk)) for id, parent in parents.items()}
    entries = _shortened(reader, _entries(reader, [row for rows in shown.values() for row in rows]))
    found = {id: [entries[row.pk] for row in rows if row.pk in entries] for id, rows in shown.items()}
    sections = _sections(reader, documents.values())
    return found | {id: [*map(_bare, sections[key])] for id, key in documents.items() if key in sections}


def too_wide(entries: Iterable[TreeEntry]) -> set[str]:
    """The IDs of those with more children than a listing holds."""
    keys = set(_keys(entry.id for entry in entries))
    return {f"n{key}" for [key] in fetch(_WIDE, keys=keys, most=MOST_CHILDREN)}


def see_also(reader: Reader, ids: Iterable[str]) -> dict[str, list[TreeEntry]]:
    """For each topic, a few items that are filed under another but would fit here too."""
    topics = [row.pk for row in _rows(reader, _NAMED, _keys(ids))]
    rows = _rows(reader, _ALSO_BELOW, topics)
    entries, found = _entries(reader, rows), defaultdict(list)
    for row in rows:
        if row.pk in entries and row.also != row.parent:
            found[f"n{row.also}"].append(entries[row.pk])
    return {id: listed[:MOST_ALSO] for id, listed in found.items()}


def trails(reader: Reader, sections: Iterable[Section]) -> dict[int, list[TreeEntry]]:
    """Each section's ancestors, from the reader's root down, without its own leaf."""
    keys = [section.pk for section in sections]
    starts = dict(fetch(_STARTS, keys=set(keys)))
    found = _paths(reader, [node for node in starts.values() if node])
    return {key: [entry for entry in found.get(starts.get(key, 0), ()) if not entry.is_leaf] for key in keys}


def paths(reader: Reader, ids: Iterable[str]) -> dict[str, list[TreeEntry]]:
    """The way from the reader's root down to each node or document, which it includes."""
    parents, documents = _resolve(reader, ids)
    tops = {row.document: row.pk for row in _rows(reader, _OF_DOCUMENTS, documents.values())}
    starts = {id: row.pk for id, row in parents.items()} | {id: tops.get(key, 0) for id, key in documents.items()}
    found = _paths(reader, starts.values())
    return {id: found[start] for id, start in starts.items() if found[start]}


def sections_under(reader: Reader, id: str) -> list[Section]:
    """The sections of a document, or of a chapter or run in one."""
    parents, documents = _resolve(reader, [id])
    if id in documents:
        return _sections(reader, [documents[id]]).get(documents[id], [])
    if id not in parents or not (document := parents[id].document):
        return []
    below, keys = [parents[id].pk], set()
    while rows := list(Node.objects.filter(parent__any=below).values_list("pk", "section")):
        below = [key for key, section in rows if not section]
        keys |= {section for _, section in rows}
    return [section for section in _sections(reader, [document]).get(document, []) if section.pk in keys]


def _paths(reader: Reader, starts: Collection[int]) -> dict[int, list[TreeEntry]]:
    rows = {row.pk: row for row in _rows(reader, _NAMED_AND_ABOVE, starts)}
    entries = _entries(reader, list(rows.values()))

    @cache
    def path(key: int) -> list[TreeEntry]:
        if key not in rows:
            return []
        above = path(rows[key].parent)
        return above if key not in entries or (above and rows[key].folded) else [*above, entries[key]]

    return {start: path(start) for start in starts}


def _keys(ids: Iterable[str]) -> list[int]:
    return [int(match[1]) for id in ids if (match := NODE_ID.fullmatch(id))]


def _resolve(reader: Reader, ids: Iterable[str]) -> tuple[dict[str, _Row], dict[str, int]]:
    """The nodes that these IDs name, and the documents that have no listing for the reader's day."""
    ids = {id for id in ids if not UNSTORABLE.search(id)}
    rows = {f"n{row.pk}": row for row in _rows(reader, _NAMED, _keys(ids))}
    documents = {}
    if names := ids - rows.keys():
        documents = dict(reader.revisions().filter(document__key__in=names).values_list("document__key", "document"))
        rows |= {row.key or "": row for row in _rows(reader, _OF_DOCUMENTS, documents.values())}
    parents = {id: row for id, row in rows.items() if _in_force(reader, row) and not row.section}
    documents |= {id: row.document for id, row in rows.items() if row.kind == Kind.DOCUMENT and row.document}
    return parents, {id: document for id, document in documents.items() if id not in parents}


def _rows(reader: Reader, choice: str, keys: Iterable[int]) -> list[_Row]:
    rows = map(_Row._make, fetch(_ROWS + choice, keys=chosen) if (chosen := set(keys)) else [])
    return sorted((row for row in rows if row.folder in reader.folder_ids), key=lambda row: row.rank)


def _in_force(reader: Reader, row: _Row) -> bool:
    return row.effective is None or row.effective <= reader.day < row.until


def _entries(reader: Reader, rows: Sequence[_Row]) -> dict[int, TreeEntry]:
    """Guides describe today's wording, so another day's has labels alone."""
    today = reader.day >= timezone.localdate()
    others = _sections(reader, [row.document for row in rows if row.document and not _in_force(reader, row)])
    entries = {}
    for row in rows:
        if _in_force(reader, row):
            entries[row.pk] = _entry(row) if today else replace(_entry(row), guide="", about="")
        elif row.kind == Kind.DOCUMENT and (sections := others.get(row.document or 0)):
            id = f"n{row.pk}" if sections[1:] else sections[0].handle
            entries[row.pk] = replace(_bare(sections[0]), id=id, kind=row.kind, label=sections[0].revision.title)
    return entries


def _entry(row: _Row) -> TreeEntry:
    pinned = "" if row.pin == Pin.WITHHELD else row.pinned
    label = f"{row.label} {row.caption}".strip() if row.kind == Kind.RUN else row.caption or row.label
    id = f"s{row.section}" if row.section else f"n{row.pk}"
    extract = row.extract.replace("\n", " ")
    guide, about = pinned or row.card or row.guide or extract, pinned or row.guide or row.card or extract
    return TreeEntry(id, row.kind, label, guide, row.folder, row.document, row.key or "", about)


def _bare(section: Section) -> TreeEntry:
    document = section.revision.document
    return TreeEntry(
        section.handle, Kind.SECTION.value, section.label, "", document.folder_id, document.pk, document.key
    )


def _sections(reader: Reader, documents: Iterable[int]) -> dict[int, list[Section]]:
    found = defaultdict(list)
    if keys := set(documents):
        for section in reader.sections().filter(revision__document__any=keys).order_by("position"):
            found[section.revision.document_id].append(section)
    return found


def _without_boilerplate(siblings: list[_Row]) -> list[_Row]:
    """An exception that three siblings make in the same words sets none of them apart."""
    lines = [row.extract.partition("\n") for row in siblings]
    times = Counter(exception for *_, exception in lines)
    return [
        row._replace(extract=first) if times[exception] > 2 else row
        for row, (first, _, exception) in zip(siblings, lines, strict=True)
    ]


def _shortened(reader: Reader, entries: dict[int, TreeEntry]) -> dict[int, TreeEntry]:
    """Below the folder 就業規則, the document “就業規則 第1条” is listed as “第1条”."""
    articles = {key: entry for key, entry in entries.items() if entry.kind == Kind.DOCUMENT and numbered(entry.label)}
    if not articles:
        return entries
    starts = {row.folder: row.pk for row in _rows(reader, _OF_FOLDERS, (entry.folder for entry in articles.values()))}
    path = {row.pk: row for row in _rows(reader, _NAMED_AND_ABOVE, starts.values())}
    for key, entry in articles.items():
        row = path.get(starts[entry.folder])
        while row:
            rest = entry.label.removeprefix(row.label)
            if row.kind == Kind.FOLDER and rest[:1].isspace() and rest.strip():
                entries[key] = replace(entry, label=rest.strip())
            row = path.get(row.parent)
    return entries
