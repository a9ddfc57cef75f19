"""Keeping a list short by putting its members in groups, while disturbing the existing groups as little as possible.

Members are the numbers from 0, in their order. A group that overflows splits sideways, as in a B-tree.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from math import ceil, log
from typing import Protocol, TypeAlias

Item: TypeAlias = "Group | int"


@dataclass(eq=False)
class Group:
    children: list[Item]
    identity: int | None = None  # The key of the node that already stands for it.

    @property
    def subgroups(self) -> list["Group"]:
        return [child for child in self.children if isinstance(child, Group)]

    def descendants(self) -> Iterator["Group"]:
        """The groups below this one, each before its own."""
        for group in self.subgroups:
            yield group
            yield from group.descendants()


def members(item: Item) -> list[int]:
    return [item] if isinstance(item, int) else [member for child in item.children for member in members(child)]


def height(item: Item) -> int:
    return 0 if isinstance(item, int) else 1 + max(map(height, item.children))


class Sorter(Protocol):
    """Decides what belongs together."""

    fill: float  # How full a new group is made.

    def divide(self, items: list[Item], parts: int, most: int) -> list[list[Item]]:
        """At most `parts` lists, none empty and none longer than `most`."""

    def place(self, top: Group, newcomers: list[int]) -> None:
        """Put each newcomer in one of the groups below `top`."""


class Runs:
    """Neighbours belong together."""

    fill = 1.0

    def divide(self, items: list[Item], parts: int, most: int) -> list[list[Item]]:
        return [items[start:end] for start, end in pairwise(len(items) * n // parts for n in range(parts + 1))]

    def place(self, top: Group, newcomers: list[int]) -> None:
        holders = {child: group for group in top.descendants() for child in group.children if isinstance(child, int)}
        placed = sorted(holders)
        for newcomer in newcomers:
            holders[placed[max(bisect(placed, newcomer) - 1, 0)]].children.append(newcomer)
        for group in set(holders.values()):
            group.children.sort(key=lambda child: min(members(child)))


def recall(key: int | None, groups: Mapping[int | None, Sequence[int]], numbers: Mapping[int, int]) -> Group:
    """The stored groups below a node, given each one's children and the numbers of the members that remain."""
    children: list[Item] = []
    for child in groups.get(key, ()):
        if child in numbers:
            children.append(numbers[child])
        elif child in groups:
            below = recall(child, groups, numbers)
            children += [below] if len(below.children) > 1 else below.children
    return Group(sorted(children, key=lambda child: min(members(child))), key)


def balance(size: int, before: Group, sorter: Sorter, widest: int, top: int, rebuild: bool = False) -> Group:
    """Group `size` members so that no group has over `widest` children, and the result at most `top`."""
    everyone: list[Item] = list(range(size))
    if size <= top:
        return Group(everyone)
    fill = max(2, int(widest * sorter.fill))

    def build(items: list[Item], limit: int) -> list[Item]:
        if len(items) <= limit:
            return items
        lowest = max(2, ceil(len(items) / fill))
        levels = next(n for n in count(1) if limit * widest ** (n - 1) >= lowest)
        # The top is made wide, since it is always on show. Further down, the levels share the width evenly.
        parts = min(limit, max(ceil(lowest ** (1 / levels)), lowest // 3 if items is everyone else 0))
        most = widest if levels == 1 else ceil(1.4 * len(items) / parts)
        return [Group(build(part, widest)) if part[1:] else part[0] for part in sorter.divide(items, parts, most)]

    def split(items: list[Item]) -> list[list[Item]]:
        parts = max(2, ceil(len(items) / fill))
        return sorter.divide(items, parts, min(widest, ceil(1.3 * len(items) / parts), len(items) - 1))

    def mend(item: Item) -> list[Item]:
        if isinstance(item, int):
            return [item]
        children = [mended for child in item.children for mended in mend(child)]
        parts = split(children) if len(children) > widest else [children]
        heir = max(parts, key=len)
        return [Group(part, item.identity if part is heir else None) if part[1:] else part[0] for part in parts]

    kept = _copy(before.subgroups[0] if len(before.children) == len(before.subgroups) == 1 else before)
    settled = [member for group in kept.subgroups for member in members(group)]
    # Groups that were formed on a small part of today's members say little about them.
    if rebuild or len(settled) * 3 < size or (isinstance(sorter, Runs) and settled != sorted(settled)):
        kept = Group(build(everyone, top))
        _inherit(before, kept)
    result = Group([*kept.subgroups])
    sorter.place(result, sorted(set(range(size)).difference(members(result))))
    items = [mended for child in result.children for mended in mend(child)]
    while len(items) > top:
        parts = split(items)
        lightest = min((part for part in parts if part[1:]), key=lambda part: len(members(Group(part))) / len(part))
        items = [item for part in parts for item in ([Group(part)] if part is lightest else part)]
    result = Group(items)
    if height(result) > 2 * ceil(log(size, widest)) + 1 and not rebuild:  # Growth at one spot has made it lopsided.
        return balance(size, before, sorter, widest, top, rebuild=True)
    return result


def _copy(group: Group) -> Group:
    return Group([child if isinstance(child, int) else _copy(child) for child in group.children], group.identity)


def _inherit(before: Group, after: Group) -> None:
    """A new group takes the identity of an old one with which it shares most of its members."""
    holders, sizes = defaultdict(list), {}
    for old in before.descendants():
        sizes[old] = len(held := members(old))
        for member in held:
            holders[member].append(old)
    matches = []
    for new in after.descendants():
        held = members(new)
        shared = Counter(old for member in held for old in holders[member])
        matches += [(n / (len(held) + sizes[old] - n), old, new) for old, n in shared.items()]
    for overlap, old, new in sorted(matches, key=lambda match: -match[0]):
        if overlap >= 0.5 and new.identity is None and sizes.pop(old, 0):
            new.identity = old.identity
