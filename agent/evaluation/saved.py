"""Saved test questions, which admins ask again after a revision to see what got worse."""

from collections.abc import Iterable

from celery import current_app
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from kombu.exceptions import OperationalError

from agent.audit import chain
from agent.models import Origin, SavedQuestion, Status, Walk
from agent.walk.asking import ask
from knowledge.errors import NotFound, Refused


def rerun(user: User, questions: Iterable[SavedQuestion]) -> None:
    """Each is asked with its asker's access, so only a superuser may do this."""
    if not user.is_superuser:
        raise NotFound
    queue("agent.tasks.rerun_question", [question.pk for question in questions])


def queue(task: str, keys: Iterable[int]) -> None:
    try:
        for key in keys:
            current_app.send_task(task, [key])
    except OperationalError as error:
        raise Refused(_("The queue cannot be reached. Try again in a moment.")) from error


def run(key: int) -> None:
    for question in SavedQuestion.objects.filter(pk=key).select_related("asker"):
        walk = ask(question.asker, question.question, origin=Origin.EVALUATION)
        with transaction.atomic():
            for stored in SavedQuestion.objects.filter(pk=key).select_for_update():
                _record(stored, walk)


def _record(question: SavedQuestion, walk: Walk) -> None:
    """One that has got worse goes on being compared with the answer that it had before."""
    if outcome(question) != "worse":
        question.previous, question.lost_score = question.latest, 0
    to_match = _to_match(question)
    question.latest, question.lost_score = walk, to_match if score(question, walk) < to_match else 0
    question.save(update_fields=["previous", "latest", "lost_score"])


@transaction.atomic
def accept(user: User, questions: QuerySet[SavedQuestion]) -> int:
    """Take the latest answers of those that got worse as the ones to compare with. Says how many there were."""
    if not user.is_superuser:
        raise NotFound
    locked = questions.select_related("latest", "previous").select_for_update(of=["self"])
    if keys := [question.pk for question in locked if outcome(question) == "worse"]:
        SavedQuestion.objects.filter(pk__any=keys).update(previous=None, lost_score=0)
        chain.append("questions.accepted", user.username, {"questions": keys})
    return len(keys)


def outcome(question: SavedQuestion) -> str:
    """One of new, pass, fail, worse and better."""
    if question.latest is None:
        return "worse" if question.lost_score else "new"
    now = score(question, question.latest)
    before = _to_match(question) if question.previous or question.lost_score else now
    return "worse" if now < before else "better" if now > before else "pass" if now == 1 else "fail"


def _to_match(question: SavedQuestion) -> float:
    return max(question.lost_score, score(question, question.previous) if question.previous else 0)


def score(question: SavedQuestion, walk: Walk) -> float:
    if not question.gold:
        return float(walk.status == Status.NOT_FOUND)
    return len(set(question.gold) & set(walk.cited)) / len(question.gold) if walk.status == Status.ANSWERED else 0
