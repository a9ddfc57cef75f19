"""Letting readers download a document's original file, as they need to for a form."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q
from django.urls import reverse

from knowledge.access import Reader, editable_documents, require
from knowledge.errors import NotFound
from knowledge.models import Document, Folder, Level, Revision
from knowledge.models.documents import Revisions
from knowledge.models.folders import Folders
from knowledge.transactions import write_transaction

MANY_DOCUMENTS = Q(source__name__iregex=r"\.(nd)?jsonl?$")  # A JSON file can hold documents of any folder.


class Original(NamedTuple):
    revision: int  # The one that it was imported as.
    name: str
    stale: bool  # The text has been edited since.

    @property
    def url(self) -> str:
        return reverse("source", args=[self.revision]) + "?original"


def share_document(user: User, document: Document, shared: bool) -> None:
    with write_transaction(user) as write:
        if not (stored := editable_documents(user).filter(pk=document.pk).first()):
            raise NotFound
        if Document.objects.filter(pk=stored.pk).exclude(share_original=shared).update(share_original=shared):
            write.log("originals.set", folder=stored.folder_id, document=stored.key, shared=shared)


def share_folder(user: User, folder: Folder, shared: bool) -> None:
    with write_transaction(user) as write:
        require(user, Level.EDIT, folder.pk)
        if Folder.objects.filter(pk=folder.pk).exclude(share_originals=shared).update(share_originals=shared):
            write.log("originals.set", folder=folder.pk, shared=shared)


def sharing_folders() -> Folders:
    """The setting is inherited as grants are. It stops at a restricted folder, whose managers may not see it."""
    marked = Folder.objects.filter(share_originals=True).values_list("pk", flat=True)
    return Folder.objects.below(marked, "inherits_from")


def shared(reader: Reader) -> Revisions:
    """The wordings whose file the reader may have as it is."""
    marked = Q(document__share_original=True) | Q(document__folder__in=sharing_folders())
    return (reader.history() | reader.announced()).filter(marked, ~MANY_DOCUMENTS, source__isnull=False)


def of(reader: Reader, wordings: Sequence[Revision]) -> Original | None:
    """The shared file for the first of a document's wordings, which are in order from it back to the oldest."""
    return _nearest(wordings, _names(reader, wordings))


def latest(reader: Reader, keys: Collection[str]) -> dict[str, Original | None]:
    """The shared file for the wording in force, by document ID."""
    sharing = shared(reader).filter(document__key__in=keys).values("document")
    history = reader.history().filter(document__in=sharing).select_related("document").defer("text")
    wordings, by_key = list(history.order_by("-effective", "-number")), defaultdict(list)
    for wording in wordings:
        by_key[wording.document.key].append(wording)
    names = _names(reader, wordings) if wordings else {}
    return {key: _nearest(each, names) for key, each in by_key.items() if each[0].in_force(reader.day)}


def _names(reader: Reader, wordings: Iterable[Revision]) -> dict[int, str]:
    return dict(shared(reader).filter(pk__any=[each.pk for each in wordings]).values_list("pk", "source__name"))


def _nearest(wordings: Sequence[Revision], names: dict[int, str]) -> Original | None:
    """A wording that was written in the editor has no file, so the last file before it stands in, marked as stale."""
    imported = next((each for each in wordings if each.source_id), None)
    if imported is None or imported.pk not in names:
        return None
    return Original(imported.pk, PurePath(names[imported.pk]).name, imported.digest != wordings[0].digest)
