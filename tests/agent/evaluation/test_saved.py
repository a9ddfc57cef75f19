from importlib import import_module

import pytest
from django.apps import apps

from agent.evaluation import saved
from agent.models import Record, SavedQuestion
from knowledge.changes.publishing import set_withdrawn
from knowledge.errors import NotFound
from tests.agent.changing import DAYS
from tests.portal.admin.desk import Desk


@pytest.fixture
def worse(company):
    question = SavedQuestion.objects.create(question=DAYS, asker=company.employee, gold=["leave"])
    assert run(question) == "pass"
    set_withdrawn(None, [company.leave], True)
    assert [run(question), run(question), run(question)] == ["worse"] * 3
    return question


def run(question):
    saved.run(question.pk)
    question.refresh_from_db()
    return saved.outcome(question)


def test_it_stays_worse_until_it_is_fixed(company, worse):
    assert "leave" in worse.previous.cited
    SavedQuestion.objects.update(previous=None, latest=None)  # As a purge leaves it.
    assert run(worse) == "worse"
    set_withdrawn(None, [company.leave], False)
    assert [run(worse), run(worse)] == ["pass", "pass"]


def test_or_until_a_superuser_accepts_it(company, worse):
    with pytest.raises(NotFound):
        saved.accept(company.reviewer, SavedQuestion.objects.all())
    page = Desk(company.admin).open("agent_savedquestion_changelist")
    for count in (1, 0):
        assert f"Accepted: {count}." in page.press("Go", action="accept", _selected_action=worse.pk)
    assert Record.objects.filter(kind="questions.accepted").count() == 1
    assert run(worse) == "fail"
    set_withdrawn(None, [company.leave], False)
    assert run(worse) == "better"


def test_the_migration_brings_back_what_a_second_run_erased(worse):
    SavedQuestion.objects.update(previous=worse.latest, lost_score=0)
    import_module("agent.migrations.0007_lost_scores").restore(apps, None)
    assert run(worse) == "worse"
