"""What askers and reviewers say of a walk. Each remark is also logged."""

from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agent.audit import chain
from agent.audit.chain import storable_text
from agent.history.visibility import reviewable_walks, view
from agent.models import Review, SavedQuestion, Status, Walk
from knowledge.errors import NotFound, Refused
from knowledge.transactions import write_transaction

REMARK_CHARS = 2000


def give_feedback(user: User, walk: Walk, helpful: bool | None, comment: str = "") -> None:
    if walk.user_id != user.pk:
        raise NotFound
    _update(user, walk, "walk.rated", helpful=helpful, comment=_clean(comment))


def flag(user: User, walk: Walk, flagged: bool) -> None:
    _require_reviewer(user, walk)
    _update(user, walk, "walk.flagged", flagged=flagged)


def hold(user: User, walk: Walk, held: bool) -> None:
    """A walk under legal hold is never purged."""
    with write_transaction(user):  # A purge takes the same lock.
        _require_reviewer(user, walk)
        _update(user, walk, "walk.held", held=held)


@transaction.atomic
def add_note(user: User, walk: Walk, text: str) -> None:
    _require_reviewer(user, walk)
    if not (text := _clean(text)):
        raise Refused(_("Type a note first."))
    review, _created = Review.objects.select_for_update().get_or_create(walk=walk)
    review.notes.append({"by": user.username, "at": timezone.now().isoformat(), "text": text})
    review.save()
    chain.append("walk.noted", user.username, {"walk": walk.pk, "text": text})


def save_question(user: User, walk: Walk) -> SavedQuestion:
    """Make a test of a walk: asked again by the same person, it should cite the same sections."""
    _require_reviewer(user, walk)
    asker = User.objects.filter(pk=walk.user_id).first()
    if view(user, walk).masked or walk.status not in (Status.ANSWERED, Status.NOT_FOUND) or asker is None:
        raise Refused(_("Only a finished walk whose answer you can see, by a present user, can be saved as a test."))
    if walk.trial or any(date.fromisoformat(each["effective"]) > timezone.localdate() for each in walk.citations):
        raise Refused(_("An answer from a wording that has not taken effect cannot be saved as a test."))
    gold = sorted({citation["section"] for citation in walk.citations}) if walk.status == Status.ANSWERED else []
    same = SavedQuestion.objects.filter(question=walk.question, asker=asker).first()  # An admin may have added several.
    saved = SavedQuestion(pk=same.pk if same else None, question=walk.question, asker=asker, gold=gold, latest=walk)
    saved.save()
    return saved


def _require_reviewer(user: User, walk: Walk) -> None:
    if not reviewable_walks(user).filter(pk=walk.pk).exists():
        raise NotFound


def _clean(text: str) -> str:
    if len(text) > REMARK_CHARS:
        raise Refused(_("A comment or note can be up to %d characters long.") % REMARK_CHARS)
    return storable_text(text).strip()


@transaction.atomic
def _update(user: User, walk: Walk, kind: str, **values: Any) -> None:
    Review.objects.update_or_create(walk=walk, defaults=values)
    chain.append(kind, user.username, {"walk": walk.pk, **values})
