"""Pins outlive their nodes: when text that went out of force comes back, so do its pins, marked for review."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import QuerySet

from knowledge.models import Folder
from knowledge.models.tree import GROUPS, KeptPin, Kind, Node, Pin
from knowledge.tree.nodes.chapters import Branch
from knowledge.tree.nodes.folders import folder_nodes
from knowledge.tree.nodes.staleness import derive_again, erase_cards


def keep(gone: Collection[int]) -> None:
    """Keep the pins of these nodes of documents, which are about to be deleted."""
    kept = []
    for node in Node.objects.filter(pk__any=gone).exclude(pin=""):
        known_by = Node.objects.below([node.pk]).filter(kind=Kind.SECTION) if node.kind == Kind.RUN else [node]
        kept.append(_kept(node, document_id=node.document_id, match_keys=[each.match_key for each in known_by]))
    KeptPin.objects.bulk_create(kept)


def restore(documents: Sequence[Branch]) -> None:
    """Give the kept pins to these documents' new nodes, before they are stored."""
    by_document, restored = {branch.node.document_id: branch for branch in documents}, []
    for kept in KeptPin.objects.filter(document__any=[key for key in by_document if key]).order_by("-node"):
        if node := _successor(kept, by_document[kept.document_id]):
            # A document's pin may tell of its old siblings, which its new readers may not be allowed to read.
            moved = node.kind == Kind.DOCUMENT and node.folder_id != kept.folder
            node.pinned_text, node.pin = kept.text, Pin.WITHHELD if kept.withheld or moved else Pin.RETURNED
            restored.append(kept.pk)
    KeptPin.objects.filter(pk__any=restored).delete()


def keep_groups(leaving: Collection[int]) -> None:
    """Keep the pins of the topics and runs above these documents' nodes, since few or no members may be left."""
    if not leaving:
        return
    groups = Node.objects.above(leaving).filter(kind__in=GROUPS).exclude(pin="")
    for node in groups.exclude(pk__in=KeptPin.objects.values("node")):
        members = list(_documents(Node.objects.below([node.pk])))
        # A group that has changed since it was pinned may have held any document of its folder.
        sources = members if node.pin == Pin.CURRENT else list(_documents(_under(node.folder_id)))
        _kept(node, parent=node.parent_id, members=members, sources=sources).save()


def restore_groups(returned: Collection[int]) -> None:
    """Put these documents back in their pinned groups. A pin is withheld until all that it may tell of is back."""
    if not returned:
        return
    waiting = [kept for kept in KeptPin.objects.filter(document=None) if not set(kept.members).isdisjoint(returned)]
    for kept in sorted(waiting, key=lambda each: -len(each.members)):  # A group comes before those within it.
        members = Node.objects.filter(kind=Kind.DOCUMENT, folder=kept.folder, document__any=kept.members)
        if Node.objects.filter(pk=kept.node).exists():
            members = members.filter(document__any=returned)
        elif members.count() > 1:
            parent = Node.objects.filter(pk=kept.parent or 0).first() or folder_nodes([kept.folder])[kept.folder]
            Node.objects.create(pk=kept.node, kind=kept.kind, folder_id=kept.folder, parent=parent)
        else:
            continue
        parents = dict(members.values_list("pk", "parent"))
        members.update(parent=kept.node, see_also=None)
        erase_cards(parents)
        derive_again({kept.node, *parents.values()})
        whole = set(kept.sources) <= set(_documents(_under(kept.folder)))
        pin = Pin.RETURNED if whole and not kept.withheld else Pin.WITHHELD
        Node.objects.filter(pk=kept.node).update(pinned_text=kept.text, pin=pin)
        if whole:
            kept.delete()


def _kept(node: Node, **fields: object) -> KeptPin:
    withheld = node.pin == Pin.WITHHELD
    return KeptPin(node.pk, node.kind, folder=node.folder_id, text=node.pinned_text, withheld=withheld, **fields)


def _successor(kept: KeptPin, document: Branch) -> Node | None:
    """The new node with the same match key or, for a run, the one that shares most of its sections."""
    likeness: dict[float, list[Node]] = defaultdict(list)
    wanted, branches = set(kept.match_keys), [document]
    for branch in branches:
        branches += branch.children
        if branch.node.kind == kept.kind and not (branch.node.pk or branch.node.pin):
            known_by = [n for n in branch.nodes() if n.kind == Kind.SECTION] if kept.kind == Kind.RUN else [branch.node]
            keys = {node.match_key for node in known_by}
            likeness[len(keys & wanted) / len(keys | wanted)].append(branch.node)
    return likeness[best][0] if (best := max(likeness, default=0)) else None


def _under(folder: int) -> QuerySet[Node]:
    """The nodes of a folder and of the subfolders that are part of its tree."""
    return Node.objects.filter(folder__any=Folder(pk=folder).subtree("inherits_from"))


def _documents(nodes: QuerySet[Node]) -> QuerySet[Node, int]:
    return nodes.filter(kind=Kind.DOCUMENT).values_list("document", flat=True)
