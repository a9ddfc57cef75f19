"""The map: a reader's tree from the top, as deep as a budget allows."""

from agent.excerpts import Excerpt, tokens
from knowledge.access import Reader
from knowledge.tree import browsing
from knowledge.tree.browsing import Entry


def outline(reader: Reader, budget: int) -> Excerpt:
    top: list[Entry] = []
    for entry in browsing.roots(reader):
        if (budget := budget - _cost(entry)) >= 0:
            top.append(entry)
    opened: dict[str, list[Entry]] = {}
    level = top
    while level and budget > 0:
        below = browsing.children(reader, [entry.id for entry in level if not entry.is_leaf])
        for node, children in below.items():
            if (cost := sum(map(_cost, children))) <= budget:
                opened[node], budget = children, budget - cost
        level = [child for entry in level for child in opened.get(entry.id, [])]
    excerpt = Excerpt()

    def draw(entries: list[Entry], depth: int) -> None:
        for entry in entries:
            excerpt.list_entry(entry, f"{' ' * depth}{entry.id} {entry.label}")
            draw(opened.get(entry.id, []), depth + 1)

    draw(top, 0)
    return excerpt


def _cost(entry: Entry) -> int:
    return tokens(f"{entry.id} {entry.label}") + 2
