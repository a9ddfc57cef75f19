"""Withdrawing and moving documents, cancelling revisions, and keeping track of which one is in force."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

import pgbulk
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import require
from knowledge.errors import Refused
from knowledge.models import Document, Folder, Level, Revision
from knowledge.transactions import Write, write_transaction
from knowledge.tree.nodes.documents import sync_nodes


def set_withdrawn(user: User | None, documents: Sequence[Document], withdrawn: bool) -> None:
    """Hide documents from every reader, old wordings included, or bring them back."""
    with write_transaction(user) as write:
        for document in (current := _reload_and_require(user, documents, Level.EDIT)):
            action = "document.withdrawn" if withdrawn else "document.reinstated"
            write.log(action, folder=document.folder_id, document=document.key)
        Document.objects.filter(pk__any=[document.pk for document in current]).update(withdrawn=withdrawn)
        update_dates_and_nodes(write, current)


def move(user: User | None, documents: Sequence[Document], folder: Folder) -> None:
    """A move changes who may read, so it takes a manager of the folder that is left."""
    with write_transaction(user) as write:
        require(user, Level.EDIT, folder.pk)
        for document in (current := _reload_and_require(user, documents, Level.MANAGE)):
            write.log("document.moved", folder=folder.pk, document=document.key, previous=document.folder_id)
        for source in {document.folder_id for document in current} - {folder.pk}:
            write.record_move(source, [], [document.pk for document in current if document.folder_id == source])
        Document.objects.filter(pk__any=[document.pk for document in current]).update(folder=folder)
        update_dates_and_nodes(write, current)


def cancel(user: User | None, revision: Revision) -> None:
    """Stop a scheduled revision from ever taking effect."""
    with write_transaction(user) as write:
        [document] = _reload_and_require(user, [revision.document], Level.EDIT)
        if revision.effective <= timezone.localdate():
            raise Refused(_("This revision has already taken effect: restore an earlier wording instead."))
        Revision.objects.filter(pk=revision.pk).update(cancelled=True)
        write.log("revision.cancelled", folder=document.folder_id, document=document.key, revision=revision.number)
        update_dates_and_nodes(write, [document])


def _reload_and_require(user: User | None, documents: Sequence[Document], level: Level) -> list[Document]:
    """The documents as they now stand, if the user holds the level in all their folders."""
    current = list(Document.objects.filter(pk__any=[document.pk for document in documents]))
    require(user, level, *{document.folder_id for document in current})
    return current


def update_dates_and_nodes(write: Write, documents: Sequence[Document]) -> None:
    """Work out the days on which each revision is in force, and bring the index and the tree up to date."""
    today, histories = timezone.localdate(), histories_of(documents)
    redated = []
    for document in documents:
        until, document.due, document.version = date.max, None, write.version
        for revision in sorted(histories[document.pk], key=lambda r: (r.effective, r.number), reverse=True):
            end = revision.effective if revision.cancelled else until
            if revision.until != end:
                revision.until = end
                redated.append(revision)
            if not revision.cancelled:
                until = revision.effective
                document.due = until if until > today else document.due
    pgbulk.update(Revision, redated, ["until"])
    pgbulk.update(Document, documents, ["due", "version"])
    sync_nodes([document.pk for document in documents])


def take_effect() -> None:
    """Let the revisions whose day has come into the tree. Reading and searching go by date, and need no help."""
    due = Document.objects.filter(due__lte=timezone.localdate())
    if due.exists():
        with write_transaction(None, changes_content=True) as write:
            update_dates_and_nodes(write, list(due))


def histories_of(documents: Iterable[Document]) -> dict[int, list[Revision]]:
    histories = defaultdict(list)
    revisions = Revision.objects.filter(document__any=[document.pk for document in documents if document.pk])
    for revision in revisions.defer("text").order_by("number"):
        histories[revision.document_id].append(revision)
    return histories
