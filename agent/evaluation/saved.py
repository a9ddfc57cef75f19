"""Saved test questions, which admins ask again after a revision to see what got worse."""

from collections.abc import Iterable

from celery import current_app
from django.contrib.auth.models import User
from django.db.models import F
from django.utils.translation import gettext as _
from kombu.exceptions import OperationalError

from agent.models import Origin, SavedQuestion, Status, Walk
from agent.walk.asking import ask
from knowledge.errors import NotFound, Refused


def rerun(user: User, questions: Iterable[SavedQuestion]) -> None:
    """Each is asked with its asker's access, so only a superuser may do this."""
    if not user.is_superuser:
        raise NotFound
    try:
        for question in questions:
            current_app.send_task("agent.tasks.rerun_question", [question.pk])
    except OperationalError as error:
        raise Refused(_("The queue cannot be reached. Try again in a moment.")) from error


def run(key: int) -> None:
    for question in SavedQuestion.objects.filter(pk=key).select_related("asker"):
        walk = ask(question.asker, question.question, origin=Origin.EVALUATION)
        SavedQuestion.objects.filter(pk=key).update(previous=F("latest"), latest=walk)


def outcome(question: SavedQuestion) -> str:
    """One of new, pass, fail, worse and better."""
    if question.latest is None:
        return "new"
    now = _score(question, question.latest)
    before = _score(question, question.previous) if question.previous else now
    return "worse" if now < before else "better" if now > before else "pass" if now == 1 else "fail"


def _score(question: SavedQuestion, walk: Walk) -> float:
    if not question.gold:
        return float(walk.status == Status.NOT_FOUND)
    return len(set(question.gold) & set(walk.cited)) / len(question.gold) if walk.status == Status.ANSWERED else 0
