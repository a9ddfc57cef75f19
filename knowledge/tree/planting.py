"""Keeping the tree in step with documents and folders, inside the transaction of the write that changes them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.utils import timezone

from knowledge.models import Document, Folder, Revision, Section
from knowledge.models.tree import Compile, Kind, Node, Pin, Shape, update_all
from knowledge.tree.extracts import rank
from knowledge.tree.outlines import Branch, Outline
from knowledge.tree.staleness import bereave, erase_cards, regroup, set_words, touch

BATCH = 1000
COLUMNS = [field.attname for field in Node._meta.concrete_fields if not field.primary_key]


def replant(documents: Sequence[int], *, force: bool = False) -> None:
    """Give these documents the nodes of their wordings in force. A newcomer hangs directly under its folder."""
    left: set[int] = set()
    for start in range(0, len(documents), BATCH):
        left |= _replant(documents[start : start + BATCH], force)
    bereave(left)


def refit(folder: Folder, before: Folder | None) -> None:
    """Follow a folder's creation, or a change of its name, place, restriction or settings."""
    node = _folder_nodes([folder.pk])[folder.pk]
    if before is None:
        return
    if (before.parent_id, before.restricted) != (folder.parent_id, folder.restricted):
        left = node.parent_id
        node.parent_id, node.also_id, node.folded = _host(folder), None, False
        node.save(update_fields=["parent", "also", "folded"])
        bereave([left] if left else [])
        _announce(node)
    if before.name != folder.name:
        Node.objects.filter(pk=node.pk).update(label=folder.name, rank=rank(folder.name))
        _announce(node)
    standard = Shape.standard()
    reshape(folder, standard.of(before), standard.of(folder))
    if search_only([folder.pk]) != ({folder.pk} if before.search_only or search_only([before.parent_id]) else set()):
        reopen(subtree(folder))


def reshape(folder: Folder, before: Shape, now: Shape) -> None:
    """Follow a change in the limits that apply to a folder."""
    if before.max_children != now.max_children:
        replant(list(folder.documents.values_list("pk", flat=True)), force=True)
    limits = (before.max_children, before.max_top) != (now.max_children, now.max_top)
    if limits or before.compact != now.compact:
        Compile.objects.filter(folder=folder).update(regroup=True, **({"afresh": True} if limits else {}))
        touch([_folder_nodes([folder.pk])[folder.pk].pk], text_changed=False)


def uproot(folder: Folder) -> None:
    """Take an empty folder out of the tree."""
    nodes = Node.objects.filter(folder=folder)
    left = [key for key in nodes.filter(kind=Kind.FOLDER).values_list("parent", flat=True) if key]
    nodes.delete()
    bereave(left)


def reopen(folders: Collection[int]) -> None:
    """Have the compiler look at every guide in these folders again."""
    touch(list(Node.objects.filter(folder__any=folders, section=None).values_list("pk", flat=True)), text_changed=False)


def subtree(folder: Folder) -> list[int]:
    found = level = [folder.pk]
    while level := list(Folder.objects.filter(parent__any=level).values_list("pk", flat=True)):
        found = found + level
    return found


def search_only(folders: Iterable[int | None]) -> set[int]:
    """Those of the folders that are search-only, or lie in one that is."""
    if not (keys := {key for key in folders if key}):
        return set()
    rows = list(Folder.objects.filter(pk__any=keys).values_list("pk", "parent", "search_only"))
    above = search_only(parent for _, parent, marked in rows if not marked)
    return {key for key, parent, marked in rows if marked or parent in above}


def _replant(keys: Sequence[int], force: bool) -> set[int]:
    """Gives the nodes from which a document has departed."""
    today = timezone.localdate()
    in_force = Revision.objects.filter(document__any=keys, effective__lte=today, until__gt=today, cancelled=False)
    titles = {document: (key, title) for document, key, title in in_force.values_list("document", "pk", "title")}
    old, sections = defaultdict(list), defaultdict(list)
    for node in Node.objects.filter(document__any=keys):
        old[node.document_id].append(node)
    texts = Section.objects.filter(revision__any=[key for key, _ in titles.values()]).defer("terms")
    for section in texts.order_by("position"):
        sections[section.revision_id].append(section)
    documents = list(Document.objects.filter(pk__any=keys).select_related("folder"))
    hosts, shape = _folder_nodes({document.folder_id for document in documents}), Shape.standard()
    planted = {node.pk: node.section_id for nodes in old.values() for node in nodes}

    left, changed, joined, moved, gone, tops = set(), set(), set(), [], [], []
    for document in documents:
        revision, title = titles.get(document.pk, (0, ""))
        previous, present = old[document.pk], sections[revision] and not document.withdrawn
        top = next((node for node in previous if node.kind == Kind.DOCUMENT), Node())
        stays = top.folder_id == document.folder_id
        if top.parent_id and not (present and stays):
            left.add(top.parent_id)
        if not present:
            gone += [node.pk for node in previous]
            continue
        if stays and top.revision_id == revision and not force:
            continue
        was, stood = top.fingerprint, top.rank
        branch = Outline(previous, shape.of(document.folder).max_children).grow(title, sections[revision])
        top = branch.node
        top.rank = rank(title, document.key)
        for node in (nodes := list(branch.nodes())):
            node.folder_id, node.document_id, node.revision_id = document.folder_id, document.pk, revision
            if not stays:
                node.stale, node.version = node.section_id is None, node.version + 1
        if not stays:
            top.parent_id, top.also_id, top.pin = hosts[document.folder_id].pk, None, top.pin and Pin.WITHHELD
            moved += [top.pk] if top.pk else []
        if not stays or top.fingerprint != was:
            changed.add(top.parent_id or 0)
        if not stays or top.rank != stood:
            joined.add(document.folder_id)
        gone += {node.pk for node in previous} - {node.pk for node in nodes}
        tops.append(branch)

    _carry_words(planted, [node for branch in tops for node in branch.nodes() if node.pk], gone)
    Node.objects.filter(pk__any=gone).delete()
    _store(tops)
    erase_cards(moved)
    regroup(joined)
    touch(changed)
    return left


def _carry_words(planted: dict[int, int | None], kept: list[Node], gone: list[int]) -> None:
    """A card's words follow it to the new wording. None stay behind, where nothing would erase them."""
    old = {key: section for key in (*gone, *(node.pk for node in kept)) if (section := planted[key])}
    if old:
        words = dict(Section.objects.filter(pk__any=old.values()).values_list("pk", "words"))
        carried = {n.section_id: words[old[n.pk]] for n in kept if n.card and n.section_id and n.pk in old}
        set_words(dict.fromkeys(words, "") | carried)


def _store(level: list[Branch]) -> None:
    while level:
        update_all(Node, [branch.node for branch in level if branch.node.pk], *COLUMNS)
        Node.objects.bulk_create([branch.node for branch in level if not branch.node.pk], BATCH)
        for branch in level:
            for child in branch.children:
                child.node.parent_id = branch.node.pk
        level = [child for branch in level for child in branch.children]


def _folder_nodes(keys: Collection[int]) -> dict[int, Node]:
    """These folders' nodes, made where they are missing."""
    nodes = {node.folder_id: node for node in Node.objects.filter(kind=Kind.FOLDER, folder__any=keys)}
    if missing := list(Folder.objects.filter(pk__any=set(keys) - nodes.keys())):
        hosts = _folder_nodes({folder.parent_id for folder in missing if folder.parent_id})
        new = {
            folder.pk: Node(
                kind=Kind.FOLDER,
                folder=folder,
                parent=hosts[folder.parent_id] if folder.parent_id and not folder.restricted else None,
                label=folder.name,
                rank=rank(folder.name),
            )
            for folder in missing
            if folder.pk not in hosts
        }
        Node.objects.bulk_create(new.values())
        Compile.objects.bulk_create(Compile(folder_id=key) for key in new)
        regroup({node.parent.folder_id for node in new.values() if node.parent})
        touch({node.parent.pk for node in new.values() if node.parent})
        nodes |= hosts | new
    return nodes


def _host(folder: Folder) -> int | None:
    if folder.restricted or folder.parent_id is None:
        return None
    return _folder_nodes([folder.parent_id])[folder.parent_id].pk


def _announce(node: Node) -> None:
    """Have a folder placed among its siblings."""
    if node.parent_id:
        regroup(Node.objects.filter(pk=node.parent_id).values_list("folder", flat=True))
    touch([node.pk], text_changed=False)
    touch([node.parent_id] if node.parent_id else [])
