"""Planning and sending a change set in one step. Each function publishes or, where approval is needed, submits."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from knowledge.changes import approval, planning
from knowledge.changes.dating import Wording
from knowledge.models import Change, ChangeSet, Document, Folder, Revision

Kind = Change.Kind


@transaction.atomic
def publish(user: User | None, wordings: Sequence[Wording], reason: str = "", reference: str = "") -> ChangeSet:
    change_set = planning.start(user, reason, reference)
    planning.add_wordings(user, change_set, wordings)
    return approval.send(user, change_set)


def set_withdrawn(user: User | None, documents: Sequence[Document], withdrawn: bool) -> ChangeSet:
    """Hide documents from every reader, old wordings included, or bring them back."""
    return act(user, Kind.WITHDRAW if withdrawn else Kind.REINSTATE, documents)


def move(user: User | None, documents: Sequence[Document], folder: Folder) -> ChangeSet:
    return act(user, Kind.MOVE, documents, folder=folder)


def cancel(user: User | None, revision: Revision) -> ChangeSet:
    """Stop a scheduled revision from ever taking effect."""
    return act(user, Kind.CANCEL, [revision.document], revision=revision)


def redate(user: User | None, revision: Revision, effective: date, ends: date | None = None) -> ChangeSet:
    return act(user, Kind.REDATE, [revision.document], revision=revision, effective=effective, ends=ends)


@transaction.atomic
def act(user: User | None, kind: Kind, documents: Sequence[Document], **fields: Any) -> ChangeSet:
    change_set = planning.start(user)
    planning.add_action(user, change_set, kind, documents, **fields)
    return approval.send(user, change_set)
