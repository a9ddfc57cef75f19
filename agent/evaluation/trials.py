"""Saved test questions, asked without and with a change set, for one of its editors or approvers.

Both walks are that person's own, and read only what both they and the question's asker may read.
"""

from contextlib import suppress
from datetime import date

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from agent.evaluation import saved
from agent.history.visibility import is_reviewer
from agent.models import Origin, SavedQuestion, Status, TrialResult, Walk
from agent.state import Trial
from agent.walk import limits
from agent.walk.asking import ask
from knowledge.access import Reader, changes_to_try, folder_ids, reading_more_than
from knowledge.errors import Refused
from knowledge.models import ChangeSet, Document, Level


def questions_for(user: User, change_set: ChangeSet) -> list[SavedQuestion]:
    """Those that expect a document which the user's part changes, or one beside a document that it adds.

    The user must be able to read all that a question expects. A superuser gets every question.
    """
    questions = list(SavedQuestion.objects.filter(asker__is_active=True).order_by("pk"))
    if user.is_superuser:
        return questions
    changes, expected = changes_to_try(user, change_set), {key for each in questions for key in _documents(each)}
    known = Document.objects.filter(folder__any=folder_ids(user, Level.EDIT))
    known |= Document.objects.filter(pk__in=Reader.of(user).history().values("document"))
    folder_of = dict(known.filter(key__in=expected).values_list("key", "folder"))
    added_to = set(changes.exclude(document__draft_of=None).values_list("document__folder", flat=True))
    concerned = set(changes.filter(document__draft_of=None).values_list("document__key", flat=True))
    concerned |= {key for key, folder in folder_of.items() if folder in added_to}
    return [each for each in questions if _documents(each) & concerned and _documents(each) <= folder_of.keys()]


def _documents(question: SavedQuestion) -> set[str]:
    return {key.partition("#")[0] for key in question.gold}


def open_askers(user: User, askers: set[User]) -> set[User]:
    """Those whose words the user may see. A question can tell of anything that its asker reads."""
    if is_reviewer(user):  # They see every question in the log.
        return askers
    return askers.difference(reading_more_than(user).filter(pk__any=[asker.pk for asker in askers]))


def results_for(user: User, change_set: ChangeSet) -> QuerySet[TrialResult]:
    questions = [question.pk for question in questions_for(user, change_set)]
    return TrialResult.objects.filter(change_set=change_set, user=user, question__any=questions)


def start(user: User, change_set: ChangeSet, day: date) -> None:
    """Queue a run in place of the user's last."""
    Trial(change_set).reader(user, day)  # Refuses whoever may not try it on that day.
    limits.check_trials(user)
    with transaction.atomic():
        # Of two presses, the second waits here, and then replaces the first.
        list(ChangeSet.objects.filter(pk=change_set.pk).select_for_update(no_key=True))
        TrialResult.objects.filter(change_set=change_set, user=user).delete()
        results = TrialResult.objects.bulk_create(
            TrialResult(change_set=change_set, version=change_set.version, day=day, user=user, question=question)
            for question in questions_for(user, change_set)
        )
    saved.queue("agent.tasks.try_question", [result.pk for result in results])


def run(key: int) -> None:
    waiting = TrialResult.objects.filter(pk=key, after=None)
    for result in waiting.select_related("change_set", "user", "question__asker"):
        result.change_set.version = result.version
        with suppress(Refused):  # The set or the user's rights have changed, and the page says so.
            waiting.update(before=_ask(result, applied=False), after=_ask(result, applied=True))


def _ask(result: TrialResult, *, applied: bool) -> Walk:
    trial = Trial(result.change_set, applied, result.question.asker)
    return ask(result.user, result.question.question, origin=Origin.EVALUATION, as_of=result.day, trial=trial)


def outcome(result: TrialResult) -> str:
    """One of waiting, failed, worse, better, changed and same."""
    before, after = result.before, result.after
    if not (before and after):
        return "waiting"
    if Status.FAILED in (before.status, after.status):
        return "failed"
    if gain := saved.score(result.question, after) - saved.score(result.question, before):
        return "better" if gain > 0 else "worse"
    return "same" if _substance(before) == _substance(after) else "changed"


def _substance(walk: Walk) -> object:
    """A model words the same answer differently each time, so its answer counts as the text that it cites."""
    quotes = sorted(citation["quote"] for citation in walk.citations)
    return walk.status, quotes, walk.answer if walk.navigator == "builtin" else ""
