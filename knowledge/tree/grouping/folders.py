"""Putting a folder's documents and subfolders into runs or topics."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache

import pgbulk
from django.db.models import Count, F
from django.db.models.functions import Left

from knowledge.models import Revision
from knowledge.models.tree import GROUPS, Compile, Kind, Node, Pin, Shape
from knowledge.transactions import write_transaction
from knowledge.tree.balancing import Group, Runs, balance, members, recall
from knowledge.tree.extracts import describe, numbered
from knowledge.tree.nodes.staleness import erase, erase_cards

OPENING = 2000  # The characters of a document by which it is clustered.


def regroup(folders: Collection[int]) -> None:
    """Regroup those of the folders that need it. One that is written to meanwhile still needs it afterwards."""
    waiting = Compile.objects.filter(folder__any=folders, needs_regroup=True)
    if not waiting.exists():
        return
    with write_transaction(None):
        shape = Shape.standard()
        tops = Node.objects.filter(kind=Kind.FOLDER, folder__any=list(waiting.values_list("pk", flat=True)))
        nodes = list(tops.select_related("folder__compile"))
        listings = Node.objects.filter(parent__any=[node.pk for node in nodes]).values_list("parent")
        sizes, grouped = dict(listings.annotate(Count("pk"))), {key for [key] in listings.filter(kind__in=GROUPS)}
        long = [n for n in nodes if n.pk in grouped or sizes.get(n.pk, 0) > shape.of(n.folder).max_children]
        waiting.exclude(folder__any=[node.folder_id for node in long]).update(needs_regroup=False, rebuild_groups=False)
    for node in long:
        regrouping = Regrouping(node, shape.of(node.folder))
        with write_transaction(None, changes_content=True):
            if Node.objects.filter(pk=node.pk, version=node.version).exists():
                regrouping.store()
                waiting.filter(folder=node.folder_id).update(needs_regroup=False, rebuild_groups=False)


class Regrouping:
    """Worked out with no lock held, then stored at once, so that readers always see a whole tree."""

    def __init__(self, top: Node, shape: Shape) -> None:
        self.top, self.shape = top, shape
        stored = Node.objects.filter(folder=top.folder_id, document=None, kind__in=GROUPS)
        self.stored = {node.pk: node for node in stored}
        listed = Node.objects.filter(parent__any=[top.pk, *self.stored]).exclude(kind__in=GROUPS)
        fields = ("kind", "parent", "see_also", "revision", "sort_key", "label", "extract", "keywords", "card")
        self.members = sorted(listed.only(*fields), key=lambda node: node.sort_key)
        self.below: dict[int | None, list[int]] = defaultdict(list)
        for node in (*self.stored.values(), *self.members):
            self.below[node.parent_id].append(node.pk)
        # Subfolders with names of their own stay on show for as long as there is room.
        named = [node for node in self.members if node.kind == Kind.FOLDER and not numbered(node.label)]
        self.beside = named if len(named) <= shape.max_children - 2 else []
        self.members = [node for node in self.members if node not in self.beside]
        room = shape.max_children - len(self.beside)
        self.room = room if len(self.members) <= room else min(room, shape.max_top)
        ordered = 2 * sum(numbered(node.label) for node in self.members) > len(self.members)
        self.kind = Kind.RUN if ordered or len(self.members) <= room else Kind.TOPIC
        self.newly_read: list[Node] = []  # The documents whose keywords were found just now.
        self.also: dict[int, Group | None] = dict.fromkeys(range(len(self.members)))  # Each "see also" to set or clear.
        self.result = self._group()
        self.nodes = {group: self._node(group) for group in self.result.descendants()}
        self.shrunk, self.changed = self._compare()
        if self.kind == Kind.TOPIC:
            self._name()
        for group, node in reversed(self.nodes.items()):
            describe(node, self._children(group))

    def store(self) -> None:
        self._mark(self._save())

    def _save(self) -> list[Node]:
        """Gives the nodes that have a new parent."""
        reparented, changed = [], {node.pk: node for node in self.newly_read}
        new = [node for node in self.nodes.values() if not node.pk]
        Node.objects.bulk_create(new, 1000)
        for group, parent in {self.result: self.top, **self.nodes}.items():
            for child in (*self._children(group), *(self.beside if parent is self.top else ())):
                if child.parent_id != parent.pk:
                    child.parent_id = parent.pk
                    reparented.append(child)
        for number, home in self.also.items():
            member, also = self.members[number], self.nodes[home].pk if home else None
            if member.see_also_id != also:
                member.see_also_id, changed[member.pk] = also, member
        changed |= {node.pk: node for node in reparented if node.kind not in GROUPS}
        pgbulk.update(Node, changed.values(), ["parent_id", "see_also_id", "keywords"])
        pgbulk.update(Node, self.nodes.values(), ["parent_id", "kind", "label", "extract", "sort_key", "folded"])
        Node.objects.filter(pk__any=self.stored.keys() - {node.pk for node in self.nodes.values()}).delete()
        return reparented

    def _mark(self, reparented: list[Node]) -> None:
        """Erase the guides that are no longer true, and have the compiler write those that are missing."""
        # A withdrawal erases what lies above the document, so nothing elsewhere may still be derived from it.
        erase([self.nodes[group].pk for group in self.shrunk])
        erase_cards(node.pk for node in reparented if node.card)
        keys = [self.nodes[group].pk for group in self.changed] + [node.parent_id or 0 for node in reparented]
        Node.objects.above(keys).filter(folder=self.top.folder_id).update(stale=True, version=F("version") + 1)
        regrouped = Node.objects.filter(pk__any=[self.nodes[group].pk for group in self.changed])
        regrouped.filter(pin=Pin.CURRENT).update(pin=Pin.CHANGED)

    def _group(self) -> Group:
        before = recall(self.top.pk, self.below, {node.pk: number for number, node in enumerate(self.members)})
        rebuild_groups = self.top.folder.compile.rebuild_groups or any(
            node.kind != self.kind for node in self.stored.values()
        )
        limits = self.shape.max_children, self.room, rebuild_groups
        if self.kind == Kind.RUN:
            return balance(len(self.members), before, Runs(), *limits)
        from knowledge.tree.grouping.topics import Topics

        topics = Topics(self._keywords())
        result = balance(len(self.members), before, topics, *limits)
        for group in result.descendants():
            for child in group.children:
                if isinstance(child, int) and self.members[child].parent_id == group.identity:
                    del self.also[child]
        self.also |= topics.second_homes(result, self.also.keys())
        return result

    def _keywords(self) -> list[str]:
        """Each member's. A document's are found once, and kept in its node."""
        from knowledge.tree.grouping.topics import keywords

        unread = {node.revision_id: node for node in self.members if node.revision_id and not node.keywords}
        texts = Revision.objects.filter(pk__any=unread).values_list("pk", Left("text", OPENING))
        for revision, text in texts.iterator():
            node = unread[revision]
            node.keywords = keywords(node.label, f"{node.extract}\n{text}")
        self.newly_read = list(unread.values())
        return [node.keywords or keywords(node.label, node.extract) for node in self.members]

    def _node(self, group: Group) -> Node:
        node = self.stored.get(group.identity or 0) or Node(folder_id=self.top.folder_id)
        node.kind, node.folded = self.kind, self.shape.compact and not group.subgroups
        return node

    def _children(self, group: Group) -> Sequence[Node]:
        nodes = (self.members[child] if isinstance(child, int) else self.nodes[child] for child in group.children)
        return sorted(nodes, key=lambda node: node.sort_key)

    def _compare(self) -> tuple[set[Group], set[Group]]:
        """The groups that have lost a member, and all whose members are not what they were."""

        def held(key: int) -> set[int]:
            return set().union(*map(held, self.below[key])) if key in self.stored else {key}

        shrunk, changed = set(), set()
        for group, node in self.nodes.items():
            was, now = held(node.pk) if node.pk else set(), {self.members[number].pk for number in members(group)}
            if was - now:
                shrunk.add(group)
            if was != now:
                changed.add(group)
        return shrunk, changed

    def _name(self) -> None:
        """Label the topics that have changed, for as long as the model has not."""
        from knowledge.tree.grouping.topics import name, phrases

        @cache
        def counts(group: Group) -> Counter[str]:
            total: Counter[str] = Counter()
            for child in group.children:
                member = self.members[child] if isinstance(child, int) else None
                total.update(phrases(member.label, member.extract) if member else counts(child))
            return total

        for parent in (self.result, *self.nodes):
            for group in parent.subgroups:
                if group in self.changed or self.nodes[group].stale:
                    self.nodes[group].label = name(counts(group), counts(parent))
