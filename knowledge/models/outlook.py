"""What would be in force on a coming day, or if a change set were applied. Nothing here is stored."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from django.utils import timezone

from knowledge.models.changes import Change
from knowledge.models.documents import Revision

Kind = Change.Kind


@dataclass(frozen=True)
class Outlook:
    """These documents have these wordings, or else none, whatever their stored dates say."""

    documents: frozenset[int] = frozenset()
    wordings: frozenset[int] = frozenset()

    @classmethod
    def on(cls, day: date, published: Iterable[Revision], changes: Sequence[Change], folders: Collection[int]) -> Self:
        """`published` has all that a reader of these folders may know of the documents in question.

        A stored `until` is of no use here: it may come from a scheduled revision that the reader does not know of.
        """
        revisions = {revision.pk: revision for revision in published}
        documents = {revision.document_id for revision in revisions.values()} | {each.document_id for each in changes}
        gone = {change.document_id for change in changes if _is_gone(change, folders)}
        for change in changes:
            revisions.pop(change.replaces_id or 0, None)
            if change.kind == Kind.CANCEL:
                revisions.pop(change.revision_id or 0, None)
            elif change.kind == Kind.WORDING and (draft := change.revision):
                draft.effective, revisions[draft.pk] = change.effective or timezone.localdate(), draft
            elif change.effective and (redated := revisions.get(change.revision_id or 0)):
                redated.effective, redated.ends = change.effective, change.ends
        # On one day, a draft follows what is published.
        ordered = sorted(revisions.values(), key=lambda each: (each.effective, not each.number, each.number, each.pk))
        latest = {each.document_id: each for each in ordered if each.effective <= day and each.document_id not in gone}
        return cls(frozenset(documents), frozenset(each.pk for each in latest.values() if day <= (each.ends or day)))


def _is_gone(change: Change, folders: Collection[int]) -> bool:
    if change.kind == Kind.MOVE and change.folder_id not in folders:
        return True
    return change.kind == Kind.WITHDRAW or (change.document.withdrawn and change.kind != Kind.REINSTATE)
