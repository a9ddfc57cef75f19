"""What an editor needs to know before sharing a document's original."""

from typing import Any

from django import template

from knowledge.actions import originals
from knowledge.models import Document
from knowledge.models.documents import State

register = template.Library()


@register.simple_tag
def sharing_of(document: Document) -> dict[str, Any]:
    published = document.revisions.filter(state=State.PUBLISHED).order_by("effective", "number")
    files = published.filter(~originals.MANY_DOCUMENTS, source__isnull=False)
    last_file = files.values_list("digest", flat=True).last()
    return {
        "has_file": bool(last_file),
        "stale": last_file != published.values_list("digest", flat=True).last(),
        "inherited": originals.sharing_folders().filter(pk=document.folder_id).exists(),
    }
