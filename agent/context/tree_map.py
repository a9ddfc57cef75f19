"""The map: a reader's tree from the top, as deep as a budget allows."""

from datetime import date
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

from django.utils import timezone

from agent.context.excerpts import Excerpt, escape_tags, shortened
from knowledge.access import Reader
from knowledge.tree import browsing
from knowledge.tree.browsing import TreeEntry

LABEL_BYTES = 120
NODE_BYTES = 40  # The least that listing a node's children takes. It limits how many nodes are loaded.
MORE = "(There are more: use search.)"
_lock = Lock()


class TreeMap(NamedTuple):
    excerpt: Excerpt
    ids: frozenset[str]  # Of all that it lists.


def tree_map(reader: Reader, budget: int) -> TreeMap:
    """Shared among readers with the same access, until the next write: do not change it."""
    with _lock:  # Without it, every walk that starts just after a write would draw the same map.
        return _draw(reader, budget, timezone.localdate())


@lru_cache(64)
def _draw(reader: Reader, budget: int, today: date) -> TreeMap:
    roots = browsing.roots(reader)
    top, left = [], 3 * budget - len(MORE)  # In bytes.
    for entry in roots:
        if (left := left - _cost([entry], 0)) >= 0:
            top.append(entry)
    expanded = _expand(reader, top, left)
    excerpt, ids = Excerpt(), set()

    def draw(entries: list[TreeEntry], depth: int) -> None:
        for entry in entries:
            excerpt.list_entry(entry, _line(entry, depth))
            ids.add(entry.id)
            draw(expanded.get(entry.id, []), depth + 1)

    draw(top, 0)
    if len(top) < len(roots):
        excerpt.add_own(MORE)
    return TreeMap(excerpt, frozenset(ids))


def _expand(reader: Reader, level: list[TreeEntry], left: int) -> dict[str, list[TreeEntry]]:
    """Whole levels while they fit. Part of a level helps less, so it may fill only the first half of the budget."""
    expanded: dict[str, list[TreeEntry]] = {}
    reserve, depth = left // 2, 1
    while level and left > NODE_BYTES:
        wide = browsing.too_wide(level)
        nodes = [entry.id for entry in level if not entry.is_leaf and entry.id not in wide]
        below = browsing.children(reader, nodes[: left // NODE_BYTES])
        costs = {node: _cost(below[node], depth) for node in nodes if node in below}
        whole = sum(costs.values()) <= left and len(nodes) <= left // NODE_BYTES
        left -= 0 if whole else reserve
        for node in sorted(costs, key=costs.__getitem__):
            if costs[node] <= left:
                expanded[node], left = below[node], left - costs[node]
        level, depth = [child for node in costs for child in expanded[node]] if whole else [], depth + 1
    return expanded


def _line(entry: TreeEntry, depth: int) -> str:
    return f"{' ' * depth}{entry.id} {shortened(escape_tags(entry.label), LABEL_BYTES)}"


def _cost(entries: list[TreeEntry], depth: int) -> int:
    return sum(len(_line(entry, depth).encode()) + 1 for entry in entries)
