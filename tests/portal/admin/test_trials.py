"""Trying a change set: one question, and the saved ones."""

from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from agent.audit.verification import verify
from agent.evaluation import trials
from agent.history.visibility import own_walks, reviewable_walks, view
from agent.models import Origin, SavedQuestion, TrialResult, Walk
from agent.state import Trial
from knowledge.changes import approval, planning
from knowledge.errors import NotFound
from knowledge.models import Change
from portal.pages.turns import turns
from tests.agent.changing import APRIL, DAYS, NEW_LEAVE, NEW_TRAVEL, PARKING, draft, editor_of, schedule
from tests.agent.walking import ask, citing, seen
from tests.company import BONUS, person
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.desk import Desk, url

Kind = Change.Kind


@pytest.fixture
def author(company):
    return editor_of(company.rules)


@pytest.fixture(autouse=True)
def worker():
    with patch("agent.evaluation.saved.current_app") as app:
        app.send_task.side_effect = lambda task, keys: trials.run(*keys)
        yield app


def answer(user, change_set, question, day=APRIL):
    return view(user, ask(user, question, origin=Origin.TRIAL, as_of=day, trial=Trial(change_set))).answer


def save(question, asker, *gold):
    return SavedQuestion.objects.create(question=question, asker=asker, gold=list(gold))


def test_a_question_is_answered_as_if_the_set_were_applied(company, author):
    change_set = draft(
        author, company.rules, "parking", PARKING, None, draft(author, company.rules, "leave", NEW_LEAVE)
    )
    planning.add_action(author, change_set, Kind.WITHDRAW, [company.travel])
    assert "27 days" in answer(author, change_set, DAYS)
    assert "20 days" in answer(author, change_set, DAYS, APRIL - timedelta(1))
    assert "4,400" in answer(author, change_set, "parking fee", timezone.localdate())
    assert not answer(author, change_set, "出張の日当")
    assert "20 days" in ask(author, DAYS, as_of=APRIL).answer
    assert ask(author, "parking fee").status == "not_found"


def test_cancellations_new_dates_and_reinstatements_count(company, author):
    leave, travel = schedule(company.rules, "leave", NEW_LEAVE), schedule(company.rules, "travel", NEW_TRAVEL)
    parking = schedule(company.rules, "parking", PARKING, None).document
    planning.add_action(None, withdrawal := planning.start(None), Kind.WITHDRAW, [parking])
    approval.send(None, withdrawal)
    change_set, march = planning.start(author), APRIL.replace(month=3)
    planning.add_action(author, change_set, Kind.CANCEL, [company.leave], revision=leave)
    planning.add_action(author, change_set, Kind.REDATE, [company.travel], revision=travel, effective=march, ends=APRIL)
    planning.add_action(author, change_set, Kind.REINSTATE, [parking])
    assert "20 days" in answer(author, change_set, DAYS)
    assert "3,100" in answer(author, change_set, "出張の日当", march)
    assert not answer(author, change_set, "出張の日当", APRIL + timedelta(1))
    assert "4,400" in answer(author, change_set, "parking fee")


def test_each_owner_tries_their_own_part(plant, editor):
    plant.editor.groups.add(*plant.employee.groups.all())
    change_set = draft(plant.admin, plant.rules, "leave", NEW_LEAVE)
    with pytest.raises(NotFound):
        answer(plant.editor, change_set, DAYS)
    assert editor.open("knowledge_changeset_trial", change_set.pk).status == 404
    draft(plant.admin, plant.plant, "shifts", SHIFTS.replace("8 hours", "7 hours"), change_set=change_set)
    page = editor.open("knowledge_changeset_trial", change_set.pk)
    assert "7 hours" in page.press("Ask", question="How long does a shift last?")
    assert "20 days" in page.press("Ask", question=DAYS)
    assert "Type a question" in page.press("Ask", question=" ")


def test_saved_questions_side_by_side(company, author):
    change_set = draft(author, company.rules, "leave", NEW_LEAVE)
    planning.add_action(author, change_set, Kind.WITHDRAW, [company.travel])
    save(DAYS, company.employee, "leave#1")
    save("出張の日当は？", company.employee, "travel")
    save("doctor's note", company.employee, "leave#2")
    page = Desk(author).open("knowledge_changeset_trial", change_set.pk)
    page = page.press("Run 3 test questions").press("Run 3 test questions")
    assert page.all("//summary/span") == ["Gets worse", "Answer changes", "Same answer"]
    before, after = page.all("(//details)[2]//td")
    assert ("20 days" in before, "27 days" in after) == (True, True)
    assert SavedQuestion.objects.filter(latest=None).count() == 3
    draft(author, company.rules, "parking", PARKING, change_set=change_set)
    assert "altered since you opened it" in page.press("Run 3 test questions")
    assert "for an earlier version of the change set" in Desk(author).get(page.address)


def test_an_editor_learns_nothing_that_they_may_not_read(company, author, model):
    change_set = draft(author, company.rules, "leave", NEW_LEAVE)
    save("What is the zephyr bonus?", company.hr, "zephyr-plan")
    save("Zephyr and leave?", company.hr, "zephyr-plan", "leave")
    save("Is there a zephyr bonus?", company.employee)
    save("Do zephyr directors get annual leave?", company.hr, "leave")
    model.respond = citing("days of annual leave", "Zephyr directors do")
    page = Desk(author).open("knowledge_changeset_trial", change_set.pk).press("Run 1 test question")
    assert "27 days" in page
    assert "zephyr" not in page.html.lower()
    assert not [request for request in model.requests if "777,000" in seen(request)]
    assert not own_walks(author).exists()


def test_a_saved_question_reads_no_more_than_its_asker(company):
    change_set = draft(company.admin, company.secrets, "zephyr-plan", BONUS.replace("777", "888"))
    save("zephyr retention bonus", company.employee)
    trials.start(company.admin, change_set, APRIL)
    assert [walk.status for walk in Walk.objects.all()] == ["not_found", "not_found"]


def test_a_trial_stays_with_the_drafts_editors_after_it_is_discarded(company, author):
    change_set = draft(author, company.rules, "parking", PARKING)
    colleague = person("colleague", "editors", reviewer=True, is_staff=True)
    save("parking fee", company.employee, "leave")
    trials.start(author, change_set, APRIL)
    walk = TrialResult.objects.get().after
    assert turns(colleague, [walk])[0].sources[0]["url"] == url("knowledge_changeset_detail", change_set.pk)
    approval.discard(author, change_set)
    assert "4,400" in Desk(colleague).get(f"/review/walks/{walk.pk}/")
    assert turns(colleague, [walk])[0].sources[0]["url"] == url("knowledge_changeset_changelist")
    assert not reviewable_walks(company.reviewer).exists()
    assert view(company.reviewer, walk).masked
    assert not own_walks(company.employee).exists()
    colleague.groups.set(company.employee.groups.all())
    assert view(colleague, walk).masked
    assert not verify().faults


def test_a_run_stops_when_the_set_changes(company, author, model, worker):
    change_set = draft(author, company.rules, "leave", NEW_LEAVE)
    save(DAYS, company.employee, "leave")
    worker.send_task.side_effect = None
    trials.start(author, change_set, APRIL)
    draft(author, company.rules, "parking", PARKING, change_set=change_set)
    trials.run(TrialResult.objects.get().pk)
    assert not Walk.objects.exists()


def test_runs_have_a_daily_allowance(company, author, model, settings):
    change_set, settings.DAILY_SPEND = draft(author, company.rules, "leave", NEW_LEAVE), 1e-9
    save(DAYS, company.employee, "leave")
    page = Desk(author).open("knowledge_changeset_trial", change_set.pk).press("Run 1 test question")
    assert "today's allowance" in page.press("Run 1 test question")


def test_the_pages_queries_do_not_grow(company, author):
    change_set, desk, counts = draft(author, company.rules, "leave", NEW_LEAVE), Desk(author), []
    for names in ("a", "bcde"):
        for name in names:
            save(DAYS, person(name, "Staff"), "leave")
            answer(author, change_set, DAYS)
        trials.start(author, change_set, APRIL)
        counts.append(desk.open("knowledge_changeset_trial", change_set.pk).queries)
    assert counts[0] == counts[1]
