"""What a write does to the guides above it. Everything here runs inside the write's transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta

import pgbulk
from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, Value
from django.db.models.functions import Least
from django.utils import timezone

from knowledge.models import Document, Section
from knowledge.models.tree import GROUPS, Compile, Kind, Node, Pin
from knowledge.search.keyword.index import encode
from knowledge.transactions import current_write
from knowledge.tree.extracts import describe

LONGEST_WAIT = timedelta(minutes=5)  # Saves that never pause cannot put a compile off for longer.


def mark_stale(keys: Collection[int], *, text_changed: bool = True) -> None:
    """Mark these nodes and their ancestors for the compiler."""
    if not keys:
        return
    path = list(Node.objects.above(keys).values_list("pk", "folder"))
    nodes = Node.objects.filter(pk__any=[key for key, _ in path])
    nodes.update(stale=True, version=F("version") + 1)
    if merged := list(nodes.filter(kind=Kind.FOLDER).exclude(display_label="").values_list("pk", flat=True)):
        # A folder shown as "A / B" may no longer hold only its subfolder.
        Node.objects.filter(pk__any=merged).update(display_label="")
        Node.objects.filter(parent__any=merged).update(folded=False)
    if text_changed:
        nodes.filter(pin=Pin.CURRENT).update(pin=Pin.CHANGED)
    now, compiles = timezone.now(), Compile.objects.filter(folder__any={folder for _, folder in path})
    compiles.filter(due=None).update(since=now, total=0, calls=0, input_tokens=0, output_tokens=0, cost=0)
    compiles.update(due=Least(Value(now + timedelta(seconds=settings.COMPILE_DELAY)), F("since") + LONGEST_WAIT))
    current_write.get().needs_compile = True


def mark_folders_stale(folders: Collection[int]) -> None:
    """Have the compiler look at every guide in these folders again."""
    mark_stale(
        list(Node.objects.filter(folder__any=folders, section=None).values_list("pk", flat=True)), text_changed=False
    )


def ask_to_regroup(folders: Iterable[int]) -> None:
    Compile.objects.filter(folder__any=list(folders)).update(needs_regroup=True)


def erase_above(keys: Collection[int]) -> None:
    """Content has left these nodes, so nothing that was derived from it may be shown again."""
    if not keys:
        return
    path = dict(Node.objects.above(keys).values_list("pk", "folder"))
    pins = Node.objects.filter(folder__any=set(path.values())).exclude(pin="")
    # A pin outlives regrouping, so a group that has changed since it was pinned may once have held what has left.
    regrouped = Q(kind__in=GROUPS, document=None, pin__in=(Pin.CHANGED, Pin.RETURNED))
    pins.filter(Q(pk__any=path) | regrouped).update(pin=Pin.WITHHELD)
    derive_again(keys)


def derive_again(keys: Collection[int]) -> None:
    """Drop the guides, cards and labels from these nodes up, and extract new ones from what is below them now."""
    mark_stale(keys)
    path = dict(Node.objects.above(keys).values_list("pk", "folder"))
    nodes = Node.objects.filter(pk__any=path)
    ask_to_regroup(set(path.values()))
    erase_guides(path)
    empty_groups = nodes.filter(~Exists(Node.objects.filter(parent=OuterRef("pk"))), kind__in=GROUPS)
    while empty_groups.delete()[0]:  # Deleting one may empty its parent.
        pass
    nodes.filter(kind=Kind.TOPIC).update(label="")
    redescribe(list(nodes))


def erase_guides(keys: Collection[int]) -> None:
    """Drop all that the model wrote in these nodes' calls."""
    if keys:
        Node.objects.filter(pk__any=keys).update(display_label="", guide="", input_hash="")
        erase_cards(Node.objects.filter(parent__any=keys).exclude(card="").values_list("pk", flat=True))


def erase_cards(keys: Iterable[int]) -> None:
    if keys := list(keys):
        nodes = Node.objects.filter(pk__any=keys).exclude(card="")
        set_words({section: "" for section in nodes.values_list("section", flat=True) if section})
        nodes.update(card="")


def set_words(words: dict[int, str]) -> None:
    """Give sections their cards' everyday words, and tell the keyword index."""
    stored = Section.objects.filter(pk__any=words).values_list("pk", "words") if words else []
    if not (changed := [key for key, old in stored if old != words[key]]):
        return
    sections = list(Section.objects.filter(pk__any=changed).select_related("revision").defer("terms", "revision__text"))
    for section in sections:
        section.words = words[section.pk]
        section.terms = encode(section.revision.title, section.trail, section.label, section.paragraphs, section.words)
    pgbulk.update(Section, sections, ["words", "terms"])
    documents = Document.objects.filter(pk__any={section.revision.document_id for section in sections})
    documents.update(version=current_write.get().version)


def still_current(nodes: Sequence[Node]) -> list[Node]:
    """Those that no write has touched since they were read. Work on the others may draw on content that has left."""
    versions = dict(Node.objects.filter(pk__any=[node.pk for node in nodes]).values_list("pk", "version"))
    return [node for node in nodes if versions.get(node.pk) == node.version]


def children_of(keys: Iterable[int]) -> dict[int, list[Node]]:
    children = defaultdict(list)
    for child in sorted(Node.objects.filter(parent__any=keys).defer("keywords"), key=lambda node: node.sort_key):
        children[child.parent_id or 0].append(child)
    return children


def redescribe(nodes: Sequence[Node]) -> None:
    """Extract these nodes' text again, children first."""
    by_key = {node.pk: node for node in nodes}
    children = children_of(by_key)

    def visit(node: Node) -> Node:
        if node.pk not in by_key:
            return node
        describe(by_key[node.pk], sorted(map(visit, children[node.pk]), key=lambda child: child.sort_key))
        return by_key[node.pk]

    for node in nodes:
        if node.parent_id not in by_key:
            visit(node)
    pgbulk.update(Node, nodes, ["label", "extract", "sort_key"])
