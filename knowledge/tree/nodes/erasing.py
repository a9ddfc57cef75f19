"""Erasing all that the tree has derived from a document, pins included."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from knowledge.models import Document
from knowledge.models.tree import GROUPS, KeptPin, Kind, Node, Pin
from knowledge.tree.nodes.staleness import derive_again, erase_cards, erase_guides, mark_stale


def pins_about(document: Document, folders: Collection[int]) -> tuple[QuerySet[Node], QuerySet[KeptPin]]:
    """The pins on a document, and those that are or may once have been above it in these folders."""
    own = Node.objects.filter(document=document, kind=Kind.DOCUMENT).values_list("pk", flat=True)
    above = Q(pk__in=Node.objects.above(list(own))) | Q(kind=Kind.FOLDER) | (Q(kind__in=GROUPS) & ~Q(pin=Pin.CURRENT))
    nodes = Node.objects.filter(Q(document=document) | Q(above, document=None, folder__any=folders)).exclude(pin="")
    groups = Q(sources__contains=[document.pk]) | Q(document=None, withheld=True, folder__any=folders)
    return nodes, KeptPin.objects.filter(Q(document=document) | groups)


def erase_pins(document: Document, folders: Collection[int]) -> None:
    pinned, kept = pins_about(document, folders)
    pinned.update(pin="", pinned_text="")
    kept.delete()


def erase_derived(document: Document) -> None:
    """Leave nothing on or above the document but what is extracted from the text that is there now."""
    nodes = list(Node.objects.filter(document=document))
    branches = [node.pk for node in nodes if not node.section_id]
    erase_guides(branches)
    erase_cards(node.pk for node in nodes)
    mark_stale(branches)
    derive_again([node.parent_id for node in nodes if node.kind == Kind.DOCUMENT and node.parent_id])
