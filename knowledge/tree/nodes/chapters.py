"""The nodes of one document: its chapters, runs and sections."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from knowledge.models import Section
from knowledge.models.tree import Kind, Node, Pin
from knowledge.tree.balancing import Item, Runs, balance, stored_group
from knowledge.tree.extracts import describe, section_extract, text_hash


@dataclass
class Branch:
    node: Node
    children: list["Branch"] = field(default_factory=list)

    def nodes(self) -> Iterator[Node]:
        yield self.node
        for child in self.children:
            yield from child.nodes()


class Layout:
    """Builds a wording's nodes. It reuses those of the previous wording, so that unchanged parts keep their guides."""

    def __init__(self, previous: Sequence[Node], max_children: int) -> None:
        self.max_children = max_children
        self.matchable = {node.match_key: node for node in previous if node.kind != Kind.RUN}
        self.runs = {node.pk: node for node in previous if node.kind == Kind.RUN}
        self.children: dict[int | None, list[int]] = defaultdict(list)
        for node in previous:
            self.children[node.parent_id].append(node.pk)
        self.headings: Counter[str] = Counter()

    def build(self, title: str, sections: Sequence[Section]) -> Branch:
        node = self._node(Kind.DOCUMENT, "", title)
        if len(sections) == 1:
            return self._leaf(node, sections[0])
        # A chapter's introduction is labelled as the chapter is, and belongs inside it.
        trails = [
            [*this.trail, this.label] if after and after.trail[len(this.trail) :][:1] == [this.label] else this.trail
            for this, after in zip_longest(sections, sections[1:])
        ]
        return self._with_runs(node, self._chapters(list(zip(trails, sections, strict=True)), 0))

    def _chapters(self, sections: list[tuple[list[str], Section]], depth: int) -> list[Branch]:
        branches = []
        for heading, run in groupby(sections, lambda pair: pair[0][depth : depth + 1]):
            inside = list(run)
            if not heading or len(inside) == 1:
                branches += [self._leaf(self._node(Kind.SECTION, f"§{s.key}", s.label), s) for _, s in inside]
            elif len(inside) == len(sections):
                return self._chapters(inside, depth + 1)  # An only child would be a needless level.
            else:
                self.headings[heading[0]] += 1
                node = self._node(Kind.CHAPTER, f"{self.headings[heading[0]]} {heading[0]}", heading[0])
                branches.append(self._with_runs(node, self._chapters(inside, depth + 1)))
        return branches

    def _node(self, kind: Kind, match_key: str, label: str) -> Node:
        node = self.matchable.get(match_key) or Node(kind=kind, match_key=match_key)
        node.label = label
        return node

    def _leaf(self, node: Node, section: Section) -> Branch:
        if self._update_hash(node, text_hash(node.label, *section.paragraphs)):
            node.extract = section_extract(section.paragraphs)
            node.card = node.guide = node.input_hash = node.fault = ""
        node.section_id, node.sort_key, node.stale = section.pk, f"{section.position:06}", False
        return Branch(node)

    def _with_runs(self, node: Node, branches: list[Branch]) -> Branch:
        """Put the branches below the node, in runs if there are too many."""
        numbers = {branch.node.pk: number for number, branch in enumerate(branches) if branch.node.pk}
        groups: dict[int | None, list[int]] = {key: self.children[key] for key in (node.pk, *self.runs) if key}

        def branch(item: Item) -> Branch:
            if isinstance(item, int):
                return branches[item]
            return self._branch(self.runs.get(item.node_id or 0) or Node(kind=Kind.RUN), [*map(branch, item.children)])

        before = stored_group(node.pk, groups, numbers)
        top = balance(len(branches), before, Runs(), self.max_children, self.max_children)
        return self._branch(node, [*map(branch, top.children)])

    def _branch(self, node: Node, children: list[Branch]) -> Branch:
        below = [child.node for child in children]
        describe(node, below)
        if node.section_id:
            node.section_id, node.card = None, ""
        node.sort_key = below[0].sort_key
        node.stale |= self._update_hash(node, text_hash(node.label, *(child.content_hash for child in below)))
        return Branch(node, children)

    @staticmethod
    def _update_hash(node: Node, now: str) -> bool:
        """Returns whether the node's content has changed."""
        if node.content_hash == now:
            return False
        node.content_hash, node.keywords, node.version = now, "", node.version + 1
        if node.pin == Pin.CURRENT:
            node.pin = Pin.CHANGED
        return True
