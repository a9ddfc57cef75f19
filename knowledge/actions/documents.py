"""What editors do to documents, short of writing them."""

from collections.abc import Sequence
from datetime import date

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import require
from knowledge.actions.changes import changing
from knowledge.actions.publishing import Wording, publish, settle
from knowledge.errors import Refused
from knowledge.models import Document, Folder, Level, Revision


def set_withdrawn(user: User | None, documents: Sequence[Document], withdrawn: bool) -> None:
    """Hide documents from every reader, old wordings included, or bring them back."""
    with changing(user) as change:
        for document in (held := _held(user, documents, Level.EDIT)):
            action = "document.withdrawn" if withdrawn else "document.reinstated"
            change.log(action, folder=document.folder_id, document=document.key)
        Document.objects.filter(pk__any=[document.pk for document in held]).update(withdrawn=withdrawn)
        settle(change, held)


def move(user: User | None, documents: Sequence[Document], folder: Folder) -> None:
    """A move changes who may read, so it takes a manager of the folder that is left."""
    with changing(user) as change:
        require(user, Level.EDIT, folder.pk)
        for document in (held := _held(user, documents, Level.MANAGE)):
            change.log("document.moved", folder=folder.pk, document=document.key, previous=document.folder_id)
        for left in Folder.objects.filter(pk__any={document.folder_id for document in held} - {folder.pk}):
            change.depart(left, [], [document.pk for document in held if document.folder_id == left.pk])
        Document.objects.filter(pk__any=[document.pk for document in held]).update(folder=folder)
        settle(change, held)


def restore(
    user: User | None, revision: Revision, effective: date | None = None, based_on: int | None = None
) -> Revision | None:
    """Publish an earlier wording again, as a new revision."""
    day = effective or timezone.localdate()
    return publish(user, [Wording(revision.document, revision.title, revision.text, day, revision.source, based_on)])[0]


def cancel(user: User | None, revision: Revision) -> None:
    """Stop a scheduled revision from ever taking effect."""
    with changing(user) as change:
        [document] = _held(user, [revision.document], Level.EDIT)
        if revision.effective <= timezone.localdate():
            raise Refused(_("This revision has already taken effect: restore an earlier wording instead."))
        Revision.objects.filter(pk=revision.pk).update(cancelled=True)
        change.log("revision.cancelled", folder=document.folder_id, document=document.key, revision=revision.number)
        settle(change, [document])


def _held(user: User | None, documents: Sequence[Document], level: Level) -> list[Document]:
    """The documents as they now stand, if the user holds the level in all their folders."""
    current = list(Document.objects.filter(pk__any=[document.pk for document in documents]))
    require(user, level, *{document.folder_id for document in current})
    return current
