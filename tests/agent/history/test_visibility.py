import pytest
from django.contrib.auth.models import Permission

from agent.evaluation import saved
from agent.history import remarks
from agent.history.steps import routes, steps, walk_record
from agent.history.visibility import WalkVisibility, is_reviewer, readable_by, view
from agent.models import Walk
from knowledge.changes.publishing import move, set_withdrawn
from knowledge.errors import NotFound, Refused
from tests.agent.walking import ask, citing, seen
from tests.company import group, person
from tests.messages_api import tool_use


def everything(viewer, walk):
    return repr(
        [steps(viewer, walk), walk_record(viewer, walk), routes(WalkVisibility.of(viewer, [walk]), [walk])]
    ).lower()


@pytest.fixture
def secret_walk(company, model):
    model.script([tool_use("read_document", ids=["zephyr-plan", "leave"])], citing("777,000", "The zephyr pays"))
    return ask(company.hr, "What is the retention bonus?")


def test_a_reviewer_is_whoever_django_would_permit(company):
    group("Audit").permissions.add(Permission.objects.get(codename="review_walks"))
    group("Clerks").permissions.add(Permission.objects.get(codename="view_user"))
    people = {
        person("direct", reviewer=True): True,
        person("member", "Audit"): True,
        person("root", is_superuser=True): True,
        person("clerk", "Clerks", is_staff=True): False,
        person("left", "Audit", is_superuser=True, is_active=False): False,
    }
    assert {user: is_reviewer(user) for user in people} == people
    assert {user: user.has_perm("agent.review_walks") for user in people} == people


def test_a_reviewer_sees_only_what_comes_from_their_own_folders(company, secret_walk):
    shown = everything(company.reviewer, secret_walk)
    assert not any(word in shown for word in ("zephyr", "777,000", "personnel"))
    assert "20 days" in shown
    assert "[masked]" in shown
    assert not Walk.objects.filter(readable_by(company.reviewer)).exists()
    trusted = person("trusted", "Staff", "HR", reviewer=True)
    assert "the zephyr pays" in everything(trusted, secret_walk)
    assert Walk.objects.filter(readable_by(trusted)).exists()


def test_a_made_up_tool_name_is_masked_like_the_models_other_words(company, model):
    model.script([tool_use("look_up_zephyr", amount="777,000")], citing("777,000", "The zephyr pays"))
    walk = ask(company.hr, "What is the retention bonus?")
    assert "look_up_zephyr" in everything(company.hr, walk)
    assert not any(word in everything(company.reviewer, walk) for word in ("zephyr", "777,000"))


@pytest.mark.parametrize("loss", ["access", "document"])
def test_what_the_asker_loses_leaves_their_history_and_follow_ups(company, model, secret_walk, loss):
    if loss == "access":
        company.hr.groups.remove(company.hr.groups.get(name="HR"))
    else:
        set_withdrawn(None, [company.bonus], True)
    assert "zephyr" not in everything(company.hr, secret_walk)
    model.script("NOT_FOUND")
    ask(company.hr, "And for managers?", conversation=secret_walk.conversation)
    assert "zephyr" not in seen(model.requests[-1]).lower()


def test_a_document_that_moves_out_of_reach_is_masked_in_old_walks(company):
    walk = ask(company.employee, "annual leave")
    move(None, [company.leave], company.secrets)
    assert "20 days" not in everything(company.reviewer, walk)
    assert not Walk.objects.filter(readable_by(company.reviewer)).exists()


def test_others_walks_are_for_reviewers(company):
    walk = ask(company.employee, "annual leave")
    for attempt in (view, steps, walk_record, remarks.save_question):
        with pytest.raises(NotFound):
            attempt(company.hr, walk)
    for attempt in (remarks.flag, remarks.hold, remarks.give_feedback):
        with pytest.raises(NotFound):
            attempt(company.hr, walk, True)


def test_a_saved_question_shows_what_got_worse(company):
    question = remarks.save_question(company.reviewer, ask(company.employee, "annual leave"))
    assert saved.outcome(question) == "pass"
    set_withdrawn(None, [company.leave], True)
    saved.run(question.pk)
    question.refresh_from_db()
    assert (saved.outcome(question), question.latest.origin) == ("worse", "evaluation")


def test_a_masked_walk_cannot_be_saved_as_a_test(company, secret_walk):
    with pytest.raises(Refused):
        remarks.save_question(company.reviewer, secret_walk)
