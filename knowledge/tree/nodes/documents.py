"""Keeping documents' nodes up to date with their wordings, places and limits."""

from collections import defaultdict
from collections.abc import Sequence

import pgbulk
from django.utils import timezone

from knowledge.models import Document, Folder, Revision, Section
from knowledge.models.documents import Revisions
from knowledge.models.tree import Compile, Kind, Node, Pin, Shape
from knowledge.tree.extracts import sort_key
from knowledge.tree.nodes import kept_pins
from knowledge.tree.nodes.chapters import Branch, Layout
from knowledge.tree.nodes.folders import folder_nodes
from knowledge.tree.nodes.staleness import ask_to_regroup, erase_above, erase_cards, mark_stale, set_words

BATCH = 1000
COLUMNS = [field.attname for field in Node._meta.concrete_fields if not field.primary_key]


def sync_nodes(documents: Sequence[int], *, force: bool = False) -> None:
    """Give these documents the nodes of their wordings in force. A new one is its folder's child until regrouped."""
    tops = Node.objects.filter(kind=Kind.DOCUMENT, document__any=documents)
    before = dict(tops.values_list("document", "pk"))
    present = set(_in_force(documents).values_list("document", flat=True))
    kept_pins.keep_groups([top for document, top in before.items() if document not in present])
    left: set[int] = set()
    for start in range(0, len(documents), BATCH):
        left |= _sync_batch(documents[start : start + BATCH], force)
    erase_above(left)
    kept_pins.restore_groups(present - before.keys())


def reshape(folder: Folder, before: Shape, now: Shape) -> None:
    """Update a folder's nodes after a change in the limits that apply to it."""
    if before.max_children != now.max_children:
        sync_nodes(list(folder.documents.values_list("pk", flat=True)), force=True)
    limits = (before.max_children, before.max_top) != (now.max_children, now.max_top)
    if limits or before.compact != now.compact:
        Compile.objects.filter(folder=folder).update(needs_regroup=True, **({"rebuild_groups": True} if limits else {}))
        mark_stale([folder_nodes([folder.pk])[folder.pk].pk], text_changed=False)


def _in_force(documents: Sequence[int]) -> Revisions:
    return Revision.objects.in_force(timezone.localdate()).filter(document__any=documents, document__withdrawn=False)


def _sync_batch(keys: Sequence[int], force: bool) -> set[int]:
    """Returns the nodes that have lost a document."""
    in_force = _in_force(keys).values_list("document", "pk", "title")
    wordings = {document: (key, title) for document, key, title in in_force}
    old, sections = defaultdict(list), defaultdict(list)
    for node in Node.objects.filter(document__any=keys):
        old[node.document_id].append(node)
    texts = Section.objects.filter(revision__any=[key for key, _ in wordings.values()]).defer("terms")
    for section in texts.order_by("position"):
        sections[section.revision_id].append(section)
    documents = list(Document.objects.filter(pk__any=keys).select_related("folder"))
    parents, shape = folder_nodes({document.folder_id for document in documents}), Shape.standard()
    old_sections = {node.pk: node.section_id for nodes in old.values() for node in nodes}

    left, changed = set(), set()  # The nodes that have lost a document, and those with new text below.
    to_regroup = set()  # The folders that must be regrouped.
    moved, gone, branches = [], [], []  # The nodes that change folder, those to delete, and the rebuilt documents.
    for document in documents:
        revision, title = wordings.get(document.pk, (0, ""))
        previous, present = old[document.pk], bool(sections[revision])
        top = next((node for node in previous if node.kind == Kind.DOCUMENT), Node())
        same_folder = top.folder_id == document.folder_id
        if top.parent_id and not (present and same_folder):
            left.add(top.parent_id)
        if not present:
            gone += [node.pk for node in previous]
            continue
        if same_folder and top.revision_id == revision and not force:
            continue
        old_hash, old_sort_key = top.content_hash, top.sort_key
        branch = Layout(previous, shape.of(document.folder).max_children).build(title, sections[revision])
        top = branch.node
        top.sort_key = sort_key(title, document.key)
        for node in (nodes := list(branch.nodes())):
            node.folder_id, node.document_id, node.revision_id = document.folder_id, document.pk, revision
        if not same_folder:
            for node in nodes:
                node.stale, node.version = node.section_id is None, node.version + 1
            # Its pin and card may tell of its old siblings, which its new readers may not be allowed to read.
            top.parent_id, top.see_also_id, top.pin = parents[document.folder_id].pk, None, top.pin and Pin.WITHHELD
            moved += [top.pk] if top.pk else []
        if not same_folder or top.content_hash != old_hash:
            changed.add(top.parent_id or 0)
        if not same_folder or top.sort_key != old_sort_key:
            to_regroup.add(document.folder_id)
        gone += {node.pk for node in previous} - {node.pk for node in nodes}
        branches.append(branch)

    _carry_words(old_sections, [node for branch in branches for node in branch.nodes() if node.pk], gone)
    kept_pins.keep(gone)
    kept_pins.restore(branches)
    Node.objects.filter(pk__any=gone).delete()
    _store(branches)
    erase_cards(moved)
    ask_to_regroup(to_regroup)
    mark_stale(changed)
    return left


def _carry_words(old_sections: dict[int, int | None], kept: list[Node], gone: list[int]) -> None:
    """Move cards' words to the new wording's sections. On the old ones, nothing would ever erase them."""
    old = {key: section for key in (*gone, *(node.pk for node in kept)) if (section := old_sections[key])}
    if old:
        words = dict(Section.objects.filter(pk__any=old.values()).values_list("pk", "words"))
        carried = {n.section_id: words[old[n.pk]] for n in kept if n.card and n.section_id and n.pk in old}
        set_words(dict.fromkeys(words, "") | carried)


def _store(level: list[Branch]) -> None:
    """Save from the top down, since a child needs its parent's key."""
    while level:
        pgbulk.update(Node, [branch.node for branch in level if branch.node.pk], COLUMNS)
        Node.objects.bulk_create([branch.node for branch in level if not branch.node.pk], BATCH)
        for branch in level:
            for child in branch.children:
                child.node.parent_id = branch.node.pk
        level = [child for branch in level for child in branch.children]
