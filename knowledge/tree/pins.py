"""Guides as their editors see them, and rewrite them."""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from knowledge.access import folder_ids, require
from knowledge.errors import NotFound, Refused
from knowledge.models import Folder, Level
from knowledge.models.tree import Kind, Node, Pin, keys_in
from knowledge.transactions import write_transaction
from knowledge.tree.guides.writer import explain

LONGEST = 1000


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
    return {guide.id: guide for guide in _guides(user, _named(ids))}


def needing_review(user: User) -> list[Guide]:
    return _guides(user, Node.objects.exclude(pin="").exclude(pin=Pin.CURRENT))


def fallbacks(user: User, folder: Folder) -> list[Guide]:
    """The items that have an extract because the model's reply failed."""
    faulty = list(Node.objects.filter(folder=folder).exclude(fault="").values_list("pk", flat=True))
    nodes = Node.objects.filter(Q(pk__any=faulty) | Q(parent__any=faulty), folder=folder)
    return [guide for guide in _guides(user, nodes) if guide.fault]


def pin(user: User, id: str, text: str, version: int) -> None:
    """Put an editor's words in place of a guide, or with no words give it back to the compiler."""
    text = " ".join(text.replace("\0", "").split())
    with write_transaction(user) as write:
        if not (node := _named([id]).first()):
            raise NotFound
        require(user, Level.EDIT, node.folder_id)
        if len(text) > LONGEST:
            raise Refused(_("A guide can have up to %d characters.") % LONGEST)
        if text and node.version != version:
            raise Refused(_("The text below this guide changed while you were writing: look at it again."))
        Node.objects.filter(pk=node.pk).update(pinned_text=text, pin=Pin.CURRENT if text else "")
        write.log("guide.pinned" if text else "guide.unpinned", folder=node.folder_id, node=id)


def _named(ids: Collection[str]) -> QuerySet[Node]:
    return Node.objects.filter(Q(pk__any=keys_in(ids), section=None) | Q(section__any=keys_in(ids, "s")))


def _guides(user: User, nodes: QuerySet[Node]) -> list[Guide]:
    found = []
    for node in nodes.filter(folder__any=folder_ids(user, Level.EDIT)).select_related("parent").order_by("sort_key"):
        # A withheld pin may tell of content that this editor can no longer read.
        pinned = node.pinned_text if node.pin != Pin.WITHHELD or user.is_superuser else ""
        written = node.guide or node.card
        asked = node.parent if node.section_id and node.parent else node
        found.append(
            Guide(
                id=node.handle,
                folder=node.folder_id,
                label=node.display_label if node.kind == Kind.TOPIC and node.display_label else node.label,
                text=pinned or written or node.extract,
                source="pinned" if pinned else "model" if written else "extracted",
                fault="" if (node.card if node.section_id else node.guide) else explain(asked.fault),
                pin=node.pin,
                version=node.version,
            )
        )
    return found
