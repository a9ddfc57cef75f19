"""The tree as one reader sees it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from knowledge.access import Reader
from knowledge.models import Section
from knowledge.models.tree import Kind, Node, keys_in
from knowledge.tree.extracts import numbered

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
MOST_SEE_ALSO = 3
MOST_CHILDREN = 100  # Only a folder that is still being compiled, or is search-only, has more.


@dataclass(frozen=True)
class TreeEntry:
    id: str  # A node's handle, or the ID of a document that has no node.
    kind: str
    label: str
    guide: str  # One line.
    folder: int
    document: int | None
    key: str  # The document's ID, if the entry is or lies in one.
    about: str = ""  # The fuller guide, for the head of its own listing.

    @property
    def is_leaf(self) -> bool:
        return bool(keys_in([self.id], "s"))


def roots(reader: Reader) -> list[TreeEntry]:
    """The folders that the reader may read, and that are not listed in another such folder."""
    tops = reader.folders().exclude(inherits_from__any=reader.folder_ids, inherits_from__isnull=False)
    return list(_entries(reader, _readable(reader, Node.objects.filter(kind=Kind.FOLDER, folder__in=tops))).values())


def children(reader: Reader, ids: Iterable[str]) -> dict[str, list[TreeEntry]]:
    """What lies directly below each node or document. Missing and forbidden IDs are left out."""
    parents, documents = _look_up(reader, ids)
    below = defaultdict(list)
    keys = {node.pk for node in parents.values()}
    while keys:
        for node in (nodes := _readable(reader, Node.objects.filter(parent__any=keys))):
            below[node.parent_id].append(node)
        keys = {node.pk for node in nodes if node.folded} - below.keys()

    def listing(key: int) -> list[Node]:
        return [inner for node in below[key] for inner in (listing(node.pk) if node.folded else [node])]

    shown = {id: listing(parent.pk) for id, parent in parents.items()}
    for siblings in shown.values():
        _drop_common_exceptions(siblings)
    entries = _without_folder_names(reader, _entries(reader, [node for nodes in shown.values() for node in nodes]))
    found = {id: [entries[node.pk] for node in nodes if node.pk in entries] for id, nodes in shown.items()}
    for id, parent in parents.items() if (unfiled := _unfiled(reader)) else ():
        listed = [parent, *(node for node in below[parent.pk] if node.folded)]
        found[id] += [entry for node in listed if node.kind == Kind.FOLDER for entry in unfiled[node.folder_id]]
    sections = _sections(reader, documents.values())
    return found | {id: [*map(_section_entry, sections[key])] for id, key in documents.items() if key in sections}


def too_wide(entries: Iterable[TreeEntry]) -> set[str]:
    """The IDs of those with more children than a listing holds."""
    surplus = Node.objects.filter(parent=OuterRef("pk"))[MOST_CHILDREN:]
    wide = Node.objects.filter(Exists(surplus), pk__any=keys_in(entry.id for entry in entries))
    return {node.handle for node in wide.only("section")}


def see_also(reader: Reader, ids: Iterable[str]) -> dict[str, list[TreeEntry]]:
    """For each topic, a few items that are filed under another but would fit here too."""
    nodes = _readable(reader, Node.objects.filter(see_also__any=keys_in(ids), see_also__folder__any=reader.folder_ids))
    entries, found = _entries(reader, nodes), defaultdict(list)
    for node in nodes:
        if node.pk in entries and node.see_also_id != node.parent_id:
            found[f"n{node.see_also_id}"].append(entries[node.pk])
    return {id: listed[:MOST_SEE_ALSO] for id, listed in found.items()}


def section_paths(reader: Reader, sections: Iterable[Section]) -> dict[int, list[TreeEntry]]:
    """Each section's ancestors, from the reader's root down.

    A section of another day's wording has no leaf, so it is found under its document or else its folder.
    """
    keys = {section.pk for section in sections}
    starts = dict(Node.objects.filter(section__any=keys).values_list("section", "pk"))
    if leafless := keys - starts.keys():
        document = Node.objects.filter(kind=Kind.DOCUMENT, document=OuterRef("revision__document")).values("pk")
        folder = Node.objects.filter(kind=Kind.FOLDER, folder=OuterRef("revision__document__folder")).values("pk")
        others = Section.objects.filter(pk__any=leafless, revision__document__withdrawn=False)
        starts.update(others.values_list("pk", Coalesce(Subquery(document), Subquery(folder), 0)))
    found = _paths_to(reader, starts.values())
    return {key: [entry for entry in found.get(starts.get(key, 0), ()) if not entry.is_leaf] for key in keys}


def paths(reader: Reader, ids: Iterable[str]) -> dict[str, list[TreeEntry]]:
    """The path from the reader's root down to each node or document, which it includes."""
    parents, documents = _look_up(reader, ids)
    tops = {node.document_id: node.pk for node in _document_nodes(reader, documents.values())}
    starts = {id: node.pk for id, node in parents.items()} | {id: tops.get(key, 0) for id, key in documents.items()}
    found = _paths_to(reader, starts.values())
    return {id: found[start] for id, start in starts.items() if found[start]}


def sections_under(reader: Reader, id: str) -> list[Section]:
    """The sections of a document, or of a chapter or run in one."""
    parents, documents = _look_up(reader, [id])
    if id in documents:
        return _sections(reader, [documents[id]])[documents[id]]
    if id not in parents or not parents[id].document_id:
        return []
    leaves = Node.objects.below([parents[id].pk]).values("section")
    return list(reader.sections().filter(pk__in=leaves).order_by("position"))


def _unfiled(reader: Reader) -> dict[int, list[TreeEntry]]:
    """By folder, the documents that only the reader's outlook has in force, so that they have no node yet."""
    found = defaultdict(list)
    if reader.outlook.wordings:
        filed = Node.objects.filter(kind=Kind.DOCUMENT, document=OuterRef("document"))
        wordings = reader.revisions().filter(~Exists(filed), pk__any=reader.outlook.wordings).order_by("pk")
        for title, folder, pk, key in wordings.values_list("title", "document__folder", "document", "document__key"):
            found[folder].append(TreeEntry(key, Kind.DOCUMENT, title, "", folder, pk, key))
    return found


def _paths_to(reader: Reader, starts: Collection[int]) -> dict[int, list[TreeEntry]]:
    """For each node's key, the entries from the reader's root down to it."""
    nodes = {node.pk: node for node in _readable(reader, Node.objects.above(starts))}
    entries = _entries(reader, list(nodes.values()))

    @cache
    def path(key: int) -> list[TreeEntry]:
        if key not in nodes:
            return []
        above = path(nodes[key].parent_id)
        return above if key not in entries or (above and nodes[key].folded) else [*above, entries[key]]

    return {start: path(start) for start in starts}


def _look_up(reader: Reader, ids: Iterable[str]) -> tuple[dict[str, Node], dict[str, int]]:
    """The nodes that these IDs name, and the documents that have no listing for the reader's day."""
    ids = {id for id in ids if not UNSTORABLE.search(id)}
    nodes = {f"n{node.pk}": node for node in _readable(reader, Node.objects.filter(pk__any=keys_in(ids)))}
    documents = {}
    if names := ids - nodes.keys():
        documents = dict(reader.revisions().filter(document__key__in=names).values_list("document__key", "document"))
        nodes |= {node.document.key: node for node in _document_nodes(reader, documents.values()) if node.document}
    parents = {id: node for id, node in nodes.items() if _in_force(reader, node) and not node.section_id}
    documents |= {id: node.document_id or 0 for id, node in nodes.items() if node.kind == Kind.DOCUMENT}
    return parents, {id: document for id, document in documents.items() if id not in parents}


def _document_nodes(reader: Reader, documents: Collection[int]) -> list[Node]:
    return _readable(reader, Node.objects.filter(kind=Kind.DOCUMENT, document__any=documents)) if documents else []


def _readable(reader: Reader, nodes: QuerySet[Node]) -> list[Node]:
    nodes = nodes.select_related("document", "revision").defer("keywords", "revision__text")
    return sorted((node for node in nodes if node.folder_id in reader.folder_ids), key=lambda node: node.sort_key)


def _in_force(reader: Reader, node: Node) -> bool:
    return node.revision is None or reader.has_in_force(node.revision)


def _entries(reader: Reader, nodes: Sequence[Node]) -> dict[int, TreeEntry]:
    """Guides describe today's wording, so the entries for an earlier day have only labels."""
    today = reader.day >= timezone.localdate()
    others = _sections(reader, [node.document_id for node in nodes if node.document_id and not _in_force(reader, node)])
    entries = {}
    for node in nodes:
        if _in_force(reader, node):
            entries[node.pk] = _entry(node) if today else replace(_entry(node), guide="", about="")
        elif node.kind == Kind.DOCUMENT and (sections := others.get(node.document_id or 0)):
            id, title = f"n{node.pk}" if sections[1:] else sections[0].handle, sections[0].revision.title
            entries[node.pk] = replace(_section_entry(sections[0]), id=id, kind=node.kind, label=title)
    return entries


def _entry(node: Node) -> TreeEntry:
    pinned, extract = node.visible_pin(), node.extract.replace("\n", " ")
    label = f"{node.label} {node.display_label}".strip() if node.kind == Kind.RUN else node.display_label or node.label
    guide, about = pinned or node.card or node.guide or extract, pinned or node.guide or node.card or extract
    key = node.document.key if node.document else ""
    return TreeEntry(node.handle, node.kind, label, guide, node.folder_id, node.document_id, key, about)


def _section_entry(section: Section) -> TreeEntry:
    document = section.revision.document
    return TreeEntry(section.handle, "section", section.label, "", document.folder_id, document.pk, document.key)


def _sections(reader: Reader, documents: Collection[int]) -> dict[int, list[Section]]:
    found = defaultdict(list)
    if documents:
        for section in reader.sections().filter(revision__document__any=documents).order_by("position"):
            found[section.revision.document_id].append(section)
    return found


def _drop_common_exceptions(siblings: list[Node]) -> None:
    """An exception that three siblings make in the same words does not help to choose among them."""
    times = Counter(node.extract.partition("\n")[2] for node in siblings)
    for node in siblings:
        first, _, exception = node.extract.partition("\n")
        if times[exception] > 2:
            node.extract = first


def _without_folder_names(reader: Reader, entries: dict[int, TreeEntry]) -> dict[int, TreeEntry]:
    """Below the folder 就業規則, the document “就業規則 第1条” is listed as “第1条”."""
    articles = {key: entry for key, entry in entries.items() if entry.kind == Kind.DOCUMENT and numbered(entry.label)}
    folders = reader.folders().inheritance({entry.folder for entry in articles.values()}) if articles else {}
    for key, entry in articles.items():
        for folder in reversed(folders[entry.folder]):
            rest = entry.label.removeprefix(folder.name)
            if rest[:1].isspace() and rest.strip():
                entries[key] = replace(entry, label=rest.strip())
    return entries
