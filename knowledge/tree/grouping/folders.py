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
from knowledge.tree.balancing import Group, Runs, balance, members, stored_group
from knowledge.tree.extracts import describe, numbered
from knowledge.tree.nodes.staleness import erase_cards, erase_guides, still_current

CLUSTERED_CHARACTERS = 2000  # A document is clustered by its start alone.


def regroup(folders: Collection[int]) -> None:
    """Regroup those of the folders that need it. One that is written to meanwhile still needs it afterwards."""
    waiting = Compile.objects.filter(folder__any=folders, needs_regroup=True)
    if not waiting.exists():
        return
    with write_transaction(None):  # Most folders are too short to have groups, and are all finished here at once.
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
            if still_current([node]):
                regrouping.store()
                waiting.filter(folder=node.folder_id).update(needs_regroup=False, rebuild_groups=False)


class Regrouping:
    """One folder's new groups: worked out with no lock held, then stored at once, so that readers see a whole tree.

    `topics` is imported where it is used, because scikit-learn is slow to load and most processes never cluster.
    """

    def __init__(self, top: Node, shape: Shape) -> None:
        self.top, self.shape = top, shape
        self.old_groups = Node.objects.filter(folder=top.folder_id, document=None, kind__in=GROUPS).in_bulk()
        rows = Node.objects.filter(parent__any=[top.pk, *self.old_groups]).exclude(kind__in=GROUPS)
        fields = ("kind", "parent", "see_also", "revision", "sort_key", "label", "extract", "keywords", "card")
        listed = sorted(rows.only(*fields), key=lambda node: node.sort_key)
        self.old_children: dict[int | None, list[int]] = defaultdict(list)
        for node in (*self.old_groups.values(), *listed):
            self.old_children[node.parent_id].append(node.pk)

        # Subfolders with names of their own stay directly below the folder for as long as there is room.
        named = [node for node in listed if node.kind == Kind.FOLDER and not numbered(node.label)]
        self.ungrouped = named if len(named) <= shape.max_children - 2 else []
        self.members = [node for node in listed if node not in self.ungrouped]
        room = shape.max_children - len(self.ungrouped)
        fits = len(self.members) <= room
        ordered = 2 * sum(numbered(node.label) for node in self.members) > len(self.members)
        self.kind = Kind.RUN if ordered or fits else Kind.TOPIC

        self.new_keywords: list[Node] = []  # The documents whose keywords are not stored yet.
        self.see_also: dict[int, Group | None] = dict.fromkeys(range(len(self.members)))  # To set or clear, by member.
        self.root = self._group(room if fits else min(room, shape.max_top))
        self.shrunk: list[Node] = []  # The groups that have lost a member.
        self.changed: list[Node] = []  # Those that have lost or gained one.
        self.nodes = {group: self._node(group) for group in self.root.descendants()}
        if self.kind == Kind.TOPIC:
            self._label_topics()
        for group, node in reversed(self.nodes.items()):
            describe(node, self._children(group))

    def store(self) -> None:
        """Save the groups, erase the guides that are no longer true, and have the compiler write the missing ones."""
        reparented = self._save()
        # A withdrawal erases what lies above the document, so nothing elsewhere may still be derived from it.
        erase_guides([node.pk for node in self.shrunk])
        erase_cards(node.pk for node in reparented if node.card)
        changed = [node.pk for node in self.changed]
        above = Node.objects.above(changed + [node.parent_id or 0 for node in reparented])
        above.filter(folder=self.top.folder_id).update(stale=True, version=F("version") + 1)
        Node.objects.filter(pk__any=changed, pin=Pin.CURRENT).update(pin=Pin.CHANGED)

    def _save(self) -> list[Node]:
        """Returns the nodes that have a new parent."""
        reparented, updated = [], set(self.new_keywords)
        Node.objects.bulk_create([node for node in self.nodes.values() if not node.pk], 1000)
        for group, parent in {self.root: self.top, **self.nodes}.items():
            for child in (*self._children(group), *(self.ungrouped if parent is self.top else ())):
                if child.parent_id != parent.pk:
                    child.parent_id = parent.pk
                    reparented.append(child)
        for number, topic in self.see_also.items():
            member, key = self.members[number], self.nodes[topic].pk if topic else None
            if member.see_also_id != key:
                member.see_also_id = key
                updated.add(member)
        updated.update(node for node in reparented if node.kind not in GROUPS)
        pgbulk.update(Node, updated, ["parent_id", "see_also_id", "keywords"])
        pgbulk.update(Node, self.nodes.values(), ["parent_id", "kind", "label", "extract", "sort_key", "folded"])
        Node.objects.filter(pk__any=self.old_groups.keys() - {node.pk for node in self.nodes.values()}).delete()
        return reparented

    def _group(self, max_top: int) -> Group:
        before = stored_group(self.top.pk, self.old_children, {node.pk: n for n, node in enumerate(self.members)})
        rebuild = self.top.folder.compile.rebuild_groups or any(n.kind != self.kind for n in self.old_groups.values())
        if self.kind == Kind.RUN:
            return balance(len(self.members), before, Runs(), self.shape.max_children, max_top, rebuild)
        from knowledge.tree.grouping.topics import Topics

        topics = Topics(self._keywords())
        root = balance(len(self.members), before, topics, self.shape.max_children, max_top, rebuild)
        for group in root.descendants():
            for child in group.children:
                if isinstance(child, int) and self.members[child].parent_id == group.node_id:
                    del self.see_also[child]  # A member that stays in its topic keeps its "see also".
        self.see_also |= topics.see_also(root, self.see_also.keys())
        return root

    def _keywords(self) -> list[str]:
        """The keywords of each member. A document's are found once, and kept in its node."""
        from knowledge.tree.grouping.topics import keywords

        unread = {node.revision_id: node for node in self.members if node.revision_id and not node.keywords}
        texts = Revision.objects.filter(pk__any=unread).values_list("pk", Left("text", CLUSTERED_CHARACTERS))
        for revision, text in texts.iterator():
            node = unread[revision]
            node.keywords = keywords(node.label, f"{node.extract}\n{text}")
        self.new_keywords = list(unread.values())
        return [node.keywords or keywords(node.label, node.extract) for node in self.members]

    def _node(self, group: Group) -> Node:
        """The group's node, stored or new. It is noted in `shrunk` and `changed` if its members differ."""
        node = self.old_groups.get(group.node_id) or Node(folder_id=self.top.folder_id)
        node.kind, node.folded = self.kind, self.shape.compact and not group.subgroups
        before = self._old_members(node.pk) if node.pk else set()
        now = {self.members[number].pk for number in members(group)}
        if before - now:
            self.shrunk.append(node)
        if before != now:
            self.changed.append(node)
            node.stale = True
        return node

    def _old_members(self, key: int) -> set[int]:
        return set().union(*map(self._old_members, self.old_children[key])) if key in self.old_groups else {key}

    def _children(self, group: Group) -> Sequence[Node]:
        nodes = (self.members[child] if isinstance(child, int) else self.nodes[child] for child in group.children)
        return sorted(nodes, key=lambda node: node.sort_key)

    def _label_topics(self) -> None:
        """Name the stale topics by their words. These labels show until the model has written its own."""
        from knowledge.tree.grouping.topics import name, phrases

        @cache
        def counts(group: Group) -> Counter[str]:
            total: Counter[str] = Counter()
            for child in group.children:
                member = self.members[child] if isinstance(child, int) else None
                total.update(phrases(member.label, member.extract) if member else counts(child))
            return total

        for parent in (self.root, *self.nodes):
            for group in parent.subgroups:
                if self.nodes[group].stale:
                    self.nodes[group].label = name(counts(group), counts(parent))
