"""People, the glossary, prices, test questions, and the parts of the home page that span all folders."""

from django.contrib.auth.models import User

from agent.evaluation import saved
from agent.history.remarks import give_feedback
from agent.models import Origin, Record, SavedQuestion
from agent.walk.asking import ask
from knowledge.access import Reader, folder_ids
from knowledge.changes.publishing import set_withdrawn
from knowledge.pricing import price_of
from knowledge.search import search
from tests.company import PASSWORD, group
from tests.messages_api import HttpError


def test_a_user_is_added_with_a_group_and_a_role(plant, root):
    form = root.open("auth_user_add")
    role = form.tree.xpath("//input[@name='user_permissions']/@value")
    typed = {"password1": PASSWORD, "password2": PASSWORD, "groups": group("Staff").pk, "user_permissions": role}
    form.press("Save", username="newcomer", **typed)
    user = User.objects.get(username="newcomer")
    assert plant.rules.pk in folder_ids(user)
    assert user.get_all_permissions() == {"agent.review_walks"}


def test_a_superuser_cannot_remove_themselves(plant, root):
    root.open("auth_user_change", plant.admin.pk).press("Save", is_superuser=False, is_active=False)
    assert User.objects.filter(pk=plant.admin.pk, is_superuser=True, is_active=True).exists()
    assert root.open("auth_user_delete", plant.admin.pk).status == 404


def test_deleting_a_group_logs_the_grants_that_go_with_it(plant, root):
    root.open("auth_group_delete", group("HR").pk).press("Yes, I’m sure")
    assert plant.secrets.pk not in folder_ids(plant.hr)
    assert Record.objects.filter(kind="grant.set", actor="admin", data__group="HR").count() == 1


def test_a_glossary_entry_applies_to_the_next_search(plant, root):
    assert not search(Reader.of(plant.employee), "smoko", 3)
    root.open("knowledge_glossaryentry_add").press("Save", everyday="smoko", official="break")
    assert search(Reader.of(plant.employee), "smoko", 3)[0].section.key == "shifts#2"


def test_a_price_replaces_the_assumed_one(root):
    assert "Assumed prices" in root.open("knowledge_price_changelist")
    root.open("knowledge_price_add").press("Save", model="haiku", input=7, output=8, cache_read=1, cache_write=9)
    assert price_of("claude-haiku-5-5").input == 7


def test_a_test_question_shows_when_it_gets_worse(plant, root):
    form = root.open("agent_savedquestion_add")
    typed = {"question": "How many days of annual leave do I get?", "asker": plant.employee.pk}
    assert "No document or section has the ID laeve" in form.press("Save", gold="laeve", **typed)
    listing = form.press("Save", gold="leave\r\n", **typed)
    assert "being asked again" in listing.press("Ask them all again")
    saved.run(SavedQuestion.objects.get().pk)
    assert "Passes (1)" in root.open("agent_savedquestion_changelist")
    set_withdrawn(None, [plant.leave], True)
    saved.run(SavedQuestion.objects.get().pk)
    assert "Test questions that got worse1" in root.open("index")
    assert root.open("agent_savedquestion_changelist", result="worse").all("//td//code") == ["leave"]


def test_wrong_answers_and_the_models_fault_reach_superusers_alone(plant, root, manager, model):
    model.respond = lambda request: HttpError(401)
    give_feedback(plant.employee, ask(plant.employee, "annual leave days", origin=Origin.PORTAL), False)
    for words in ("Answers marked wrong in the last 30 days1", "Failing", "401", "Spent today"):
        assert words in root.open("index")
        assert words not in manager.open("index")
