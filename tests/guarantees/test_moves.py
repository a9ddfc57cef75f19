"""A walk in a large library sees the guide of a folder, but not all that the guide was written from."""

from unittest.mock import patch

import pytest

from agent.context import tools
from agent.context.excerpts import Excerpt
from agent.context.tree_map import TreeMap
from agent.history.visibility import readable_by, view
from agent.models import Walk
from knowledge.actions.folders import delete_folder, save_folder
from knowledge.changes.publishing import move
from tests.agent.walking import ask, citing
from tests.company import folder, person, write
from tests.messages_api import tool_use

QUESTION = "How many days of annual leave?"


@pytest.fixture
def pay(company):
    place = folder("Pay", company.rules)
    write(place, "grades", "# Grades\n\nThere are nine grades.")
    with patch("agent.context.opening.tree_map", lambda reader, budget: TreeMap(Excerpt(), frozenset())):
        yield place


@pytest.fixture(params=["restricted", "moved under a restricted folder", "emptied"])
def depart(request, company, pay):
    def depart():
        if request.param == "emptied":
            return move(None, list(pay.documents.all()), company.secrets)
        pay.restricted, pay.parent = (True, pay.parent) if request.param == "restricted" else (False, company.secrets)
        return save_folder(None, pay)

    return depart


def hidden(viewer, walk):
    masked = view(viewer, walk).masked
    assert masked != Walk.objects.filter(readable_by(viewer), pk=walk.pk).exists()
    return masked


def test_earlier_answers_are_hidden_and_later_ones_are_not(company, pay, depart):
    earlier = ask(company.employee, QUESTION)
    assert pay.pk not in earlier.folders and not hidden(company.reviewer, earlier)
    depart()
    assert hidden(company.reviewer, earlier) and hidden(company.employee, earlier)
    assert not hidden(company.admin, earlier)
    assert not hidden(company.reviewer, ask(company.employee, QUESTION))


def test_a_follow_up_inherits_what_departed(company, depart):
    earlier = ask(company.admin, QUESTION)
    depart()
    with patch("agent.context.opening.find", lambda reader, queries: []):
        assert hidden(company.reviewer, ask(company.admin, "And then?", conversation=earlier.conversation))


def test_a_walk_in_progress_halts(company, depart, model):
    call = tools.call
    model.script([tool_use("list_children", node_ids=[])], citing("20 days"))
    with patch.object(tools, "call", lambda *arguments: (call(*arguments), depart())[0]):
        assert ask(company.employee, QUESTION).ending == "access_changed"


def test_a_move_among_readable_folders_hides_nothing(company, pay):
    earlier = ask(company.employee, QUESTION)
    move(None, list(pay.documents.all()), company.rules)
    assert not hidden(company.reviewer, earlier)


def test_deleting_an_empty_folder_costs_nobody_their_history(company):
    empty = folder("Drafts", readers=["Staff"])
    earlier = ask(company.employee, QUESTION)
    assert empty.pk in earlier.folders
    delete_folder(None, empty)
    assert not view(company.employee, earlier).masked and not view(company.admin, earlier).masked
    assert view(person("other", "HR", reviewer=True), earlier).masked
    assert ask(company.employee, QUESTION, conversation=earlier.conversation).status == "answered"
