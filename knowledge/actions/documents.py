"""Keeping track of which revision is in force."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

import pgbulk
from django.utils import timezone

from knowledge.models import Document, Revision
from knowledge.models.documents import State
from knowledge.references.raising import raise_for_ended
from knowledge.transactions import Write, write_transaction
from knowledge.tree.nodes.documents import sync_nodes


def update_dates_and_nodes(write: Write, documents: Sequence[Document]) -> None:
    """Work out the days on which each revision is in force, and bring the index and the tree up to date."""
    today, histories, redated = timezone.localdate(), defaultdict(list), []
    revisions = Revision.objects.applied().filter(document__any=[document.pk for document in documents])
    for revision in revisions.defer("text").order_by("-effective", "-number"):
        histories[revision.document_id].append(revision)
    for document in documents:
        following = date.max
        for revision in histories[document.pk]:
            until = revision.effective
            if revision.state == State.PUBLISHED:
                until = revision.ends + timedelta(days=1) if revision.ends and revision.ends < following else following
                following = revision.effective
            if revision.until != until:
                revision.until = until
                redated.append(revision)
        published = [revision for revision in histories[document.pk] if revision.state == State.PUBLISHED]
        days = [day for revision in published for day in (revision.effective, revision.until)]
        document.due = min((day for day in days if today < day < date.max), default=None)
        document.title, document.version = published[0].title if published else document.title, write.version
    pgbulk.update(Revision, redated, ["until"])
    pgbulk.update(Document, documents, ["title", "due", "version"])
    sync_nodes([document.pk for document in documents])


def take_effect() -> None:
    """Let the tree follow the revisions that start or end today. Reading and searching go by date, and need no help."""
    due = Document.objects.filter(due__lte=timezone.localdate())
    if due.exists():
        with write_transaction(None, changes_content=True) as write:
            update_dates_and_nodes(write, documents := list(due))
            raise_for_ended(documents)
