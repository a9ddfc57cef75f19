"""Guides as their editors see them."""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from knowledge.access import folder_ids
from knowledge.models import Folder, Level
from knowledge.models.tree import Kind, Node, Pin, nodes_named
from knowledge.tree.guides.writer import explain


@dataclass(frozen=True)
class Guide:
    id: str  # As in `browsing`.
    folder: int
    label: str
    text: str
    source: str  # pinned, model or extracted.
    fault: str  # Why the model's text is missing.
    pin: str
    version: int


def guides(user: User, ids: Collection[str]) -> dict[str, Guide]:
    """Missing IDs, and those in folders where the user may not edit, are left out."""
    return {guide.id: guide for guide in _guides(user, nodes_named(ids))}


def needing_review(user: User) -> list[Guide]:
    return _guides(user, Node.objects.exclude(pin="").exclude(pin=Pin.CURRENT))


def fallbacks(user: User, folder: Folder) -> list[Guide]:
    """The items that have an extract because the model's reply failed."""
    faulty = list(Node.objects.filter(folder=folder).exclude(fault="").values_list("pk", flat=True))
    nodes = Node.objects.filter(Q(pk__any=faulty) | Q(parent__any=faulty), folder=folder)
    return [guide for guide in _guides(user, nodes) if guide.fault]


def _guides(user: User, nodes: QuerySet[Node]) -> list[Guide]:
    found = []
    for node in nodes.filter(folder__any=folder_ids(user, Level.EDIT)).select_related("parent").order_by("sort_key"):
        pinned = node.pinned_text if user.is_superuser else node.visible_pin()
        written = node.guide or node.card
        described = node.parent if node.section_id and node.parent else node  # A leaf has no call of its own.
        found.append(
            Guide(
                id=node.handle,
                folder=node.folder_id,
                label=node.display_label if node.kind == Kind.TOPIC and node.display_label else node.label,
                text=pinned or written or node.extract,
                source="pinned" if pinned else "model" if written else "extracted",
                fault="" if (node.card if node.section_id else node.guide) else explain(described.fault),
                pin=node.pin,
                version=node.version,
            )
        )
    return found
