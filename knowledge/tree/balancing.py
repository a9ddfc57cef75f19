"""Keeping a list short by putting its members in groups, while disturbing the existing groups as little as possible.

Members are the numbers from 0, in their order. A group that overflows splits sideways, as in a B-tree.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import count, pairwise
from math import ceil, log
from typing import Protocol, TypeAlias

Item: TypeAlias = "Group | int"


@dataclass(eq=False)
class Group:
    children: list[Item]
    node_id: int | None = None  # None until the group is stored.

    @property
    def subgroups(self) -> list["Group"]:
        return [child for child in self.children if isinstance(child, Group)]

    def descendants(self) -> Iterator["Group"]:
        """The groups below this one, each before its subgroups."""
        for group in self.subgroups:
            yield group
            yield from group.descendants()

    def by_member(self) -> dict[int, "Group"]:
        """For each member of a group below this one, the group that lists it."""
        return {child: group for group in self.descendants() for child in group.children if isinstance(child, int)}


def members(item: Item) -> list[int]:
    return [item] if isinstance(item, int) else [member for child in item.children for member in members(child)]


def height(item: Item) -> int:
    return 0 if isinstance(item, int) else 1 + max(map(height, item.children))


class Strategy(Protocol):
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
        group_of = top.by_member()
        placed = sorted(group_of)
        for newcomer in newcomers:
            group_of[placed[max(bisect(placed, newcomer) - 1, 0)]].children.append(newcomer)
        for group in set(group_of.values()):
            group.children.sort(key=lambda child: min(members(child)))


def stored_group(key: int | None, groups: Mapping[int | None, Sequence[int]], numbers: Mapping[int, int]) -> Group:
    """The stored groups below a node, given each one's children and the numbers of the members that remain."""
    children: list[Item] = []
    for child in groups.get(key, ()):
        if child in numbers:
            children.append(numbers[child])
        elif child in groups:
            below = stored_group(child, groups, numbers)
            children += [below] if len(below.children) > 1 else below.children
    return Group(sorted(children, key=lambda child: min(members(child))), key)


def balance(
    size: int, before: Group, strategy: Strategy, max_children: int, max_top: int, rebuild: bool = False
) -> Group:
    """Group `size` members so that no group has over `max_children` children, and the result at most `max_top`."""
    all_members: list[Item] = list(range(size))
    if size <= max_top:
        return Group(all_members)
    fill = max(2, int(max_children * strategy.fill))

    def build(items: list[Item], limit: int) -> list[Item]:
        if len(items) <= limit:
            return items
        bottom_groups = max(2, ceil(len(items) / fill))
        levels = next(n for n in count(1) if limit * max_children ** (n - 1) >= bottom_groups)
        # The top is made wide, since every reader sees it. Further down, the levels share the width evenly.
        parts = min(limit, max(ceil(bottom_groups ** (1 / levels)), bottom_groups // 3 if items is all_members else 0))
        most = max_children if levels == 1 else ceil(1.4 * len(items) / parts)
        divided = strategy.divide(items, parts, most)
        return [Group(build(part, max_children)) if part[1:] else part[0] for part in divided]

    def split(items: list[Item]) -> list[list[Item]]:
        parts = max(2, ceil(len(items) / fill))
        return strategy.divide(items, parts, min(max_children, ceil(1.3 * len(items) / parts), len(items) - 1))

    def split_overfull(item: Item) -> list[Item]:
        if isinstance(item, int):
            return [item]
        children = [part for child in item.children for part in split_overfull(child)]
        parts = split(children) if len(children) > max_children else [children]
        largest = max(parts, key=len)
        return [Group(part, item.node_id if part is largest else None) if part[1:] else part[0] for part in parts]

    kept = deepcopy(before.subgroups[0] if len(before.children) == len(before.subgroups) == 1 else before)
    grouped = [member for group in kept.subgroups for member in members(group)]
    # Groups that were formed on a small part of today's members say little about them.
    if rebuild or len(grouped) * 3 < size or (isinstance(strategy, Runs) and grouped != sorted(grouped)):
        kept = Group(build(all_members, max_top))
        _reuse_nodes(before, kept)
    result = Group([*kept.subgroups])
    strategy.place(result, sorted(set(range(size)).difference(members(result))))
    items = [part for child in result.children for part in split_overfull(child)]
    while len(items) > max_top:  # Add a level above as few members as possible.
        parts = split(items)
        smallest = min((part for part in parts if part[1:]), key=lambda part: len(members(Group(part))) / len(part))
        items = [item for part in parts for item in ([Group(part)] if part is smallest else part)]
    result = Group(items)
    lopsided = height(result) > 2 * ceil(log(size, max_children)) + 1  # Too deep, after much growth in one group.
    if lopsided and not rebuild:
        return balance(size, before, strategy, max_children, max_top, rebuild=True)
    return result


def _reuse_nodes(before: Group, after: Group) -> None:
    """A new group takes the node, with its guide and pin, of an old one with which it shares half its members."""
    groups_of, sizes = defaultdict(list), {}
    for old in before.descendants():
        sizes[old] = len(own := members(old))
        for member in own:
            groups_of[member].append(old)
    matches = []
    for new in after.descendants():
        own = members(new)
        shared = Counter(old for member in own for old in groups_of[member])
        matches += [(n / (len(own) + sizes[old] - n), old, new) for old, n in shared.items()]
    for overlap, old, new in sorted(matches, key=lambda match: -match[0]):
        if overlap >= 0.5 and new.node_id is None and sizes.pop(old, 0):
            new.node_id = old.node_id
