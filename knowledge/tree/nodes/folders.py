"""A folder's own node, and its place in the tree."""

from collections.abc import Collection

from knowledge.models import Folder
from knowledge.models.folders import with_setting
from knowledge.models.tree import Compile, Kind, Node
from knowledge.tree.extracts import sort_key
from knowledge.tree.nodes.staleness import ask_to_regroup, erase_above, mark_folders_stale, mark_stale


def sync_folder_node(folder: Folder, before: Folder | None) -> None:
    """Update the tree after a folder's creation, or a change of its name, place, restriction or search-only mark."""
    node = folder_nodes([folder.pk])[folder.pk]
    if before is None:
        return
    if before.inherits_from != folder.inherits_from:
        left = node.parent_id
        node.parent_id, node.see_also_id, node.folded = _parent_node(folder), None, False
        node.save(update_fields=["parent", "see_also", "folded"])
        erase_above([left] if left else [])
        _regroup_siblings(node)
    if before.name != folder.name:
        Node.objects.filter(pk=node.pk).update(label=folder.name, sort_key=sort_key(folder.name))
        _regroup_siblings(node)
    was_search_only = before.search_only or bool(with_setting("search_only", [before.parent_id or 0]))
    if was_search_only != bool(with_setting("search_only", [folder.pk])):
        mark_folders_stale(folder.subtree())


def delete_nodes(folder: Folder) -> None:
    """Take an empty folder out of the tree."""
    nodes = Node.objects.filter(folder=folder)
    left = [key for key in nodes.filter(kind=Kind.FOLDER).values_list("parent", flat=True) if key]
    nodes.delete()
    erase_above(left)


def folder_nodes(keys: Collection[int]) -> dict[int, Node]:
    """These folders' nodes, made where they are missing."""
    nodes = {node.folder_id: node for node in Node.objects.filter(kind=Kind.FOLDER, folder__any=keys)}
    if missing := list(Folder.objects.filter(pk__any=set(keys) - nodes.keys())):
        parents = folder_nodes({folder.parent_id for folder in missing if folder.parent_id})
        new = {
            folder.pk: Node(
                kind=Kind.FOLDER,
                folder=folder,
                parent=parents.get(folder.inherits_from),
                label=folder.name,
                sort_key=sort_key(folder.name),
            )
            for folder in missing
            if folder.pk not in parents  # Otherwise the recursive call has made it.
        }
        Node.objects.bulk_create(new.values())
        Compile.objects.bulk_create(Compile(folder_id=key) for key in new)
        ask_to_regroup({node.parent.folder_id for node in new.values() if node.parent})
        mark_stale({node.parent.pk for node in new.values() if node.parent})
        nodes |= parents | new
    return nodes


def _parent_node(folder: Folder) -> int | None:
    """A restricted folder has none, so that nothing from it reaches the guides of the folder above."""
    return folder_nodes([folder.inherits_from])[folder.inherits_from].pk if folder.inherits_from else None


def _regroup_siblings(node: Node) -> None:
    """Have the compiler find a moved or renamed folder its place, and rewrite the guides above it."""
    mark_stale([node.pk], text_changed=False)
    if node.parent_id:
        ask_to_regroup(Node.objects.filter(pk=node.parent_id).values_list("folder", flat=True))
        mark_stale([node.parent_id])
