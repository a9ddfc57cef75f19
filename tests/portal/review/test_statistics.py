import re
from datetime import date

import pytest

from agent.history.steps import Place, StepView
from agent.models import Origin, Walk
from portal.review.charts import Chart, Series
from portal.review.route import backtracks, route_tree
from portal.review.topics import by_topic
from tests.messages_api import tool_use
from tests.portal.pages.walking import ask, marker

TOOLS = {"list": "list_children", "read": "read_document", "search": "search"}


def walk(*turns):
    """Steps from turns such as "list a/b, read a/b/1", where a number is a section."""
    steps = []
    for turn in turns:
        steps.append(StepView(len(steps), None, "call", {}, "", []))
        for verb, path in map(str.split, turn.split(", ")):
            nodes = [(name, name) for name in path.split("/")]
            place = Place("listed", nodes, "") if verb == "list" else Place("read", nodes, nodes[-1][0])
            steps.append(StepView(len(steps), None, "tool", {"name": TOOLS[verb]}, "", [place]))
    return steps


@pytest.mark.parametrize(
    ("turns", "left"),
    [
        (("list a", "list a/b", "read a/b/1"), set()),
        (("list a", "list c", "read c/1"), {"a"}),
        (("list a", "list a/b", "read a/b/2", "read c/1"), {"a"}),
        (("list a", "list a/b", "read a/c/1"), {"b"}),
        (("read a/1", "read c/2"), set()),
        (("read a/2, read c/1",), set()),
        (("search a/2", "read c/1"), set()),
        (("list a", "search c/1"), {"a"}),
    ],
)
def test_what_counts_as_a_backtrack(turns, left):
    assert {nodes[-1][0] for nodes in backtracks(walk(*turns), {"1"})} == left


def test_the_route_tells_opened_read_and_cited_apart():
    a, c = route_tree(walk("list a", "read c/1, read c/2"), {"1"})
    assert (a.state, a.backtracked, a.step_numbers, c.state) == ("opened", True, [1], "passed")
    assert [(node.state, node.step_numbers) for node in c.below.values()] == [("cited", [2]), ("read", [3])]


def test_questions_group_by_subject_and_not_by_manner():
    questions = [
        *("Can I bring my dog to the office?", "Can I get a parking space?", "Are dogs allowed in the office?"),
        *(
            "社宅について教えてください",
            "駐車場について教えてください",
            "社宅の家賃はいくらですか",
            "社宅に入りたい",
            "???",
        ),
    ]
    assert sorted(map(sorted, by_topic(questions))) == [[0, 2], [1], [3, 5, 6], [4], [7]]


@pytest.mark.parametrize(("highest", "top"), [(0, 2), (3, 4), (7, 8), (10, 10), (11, 20), (950, 1000)])
def test_an_axis_ends_on_a_round_even_number(highest, top):
    assert Chart("", [date.min], [Series("", "", [highest])]).top == top


def test_figures_leave_out_tests_and_tool_calls(client, company):
    made = {"user": company.hr, "origin": Origin.PORTAL, "status": "answered", "cost": 0.5}
    Walk.objects.bulk_create(
        Walk(**made | changes)
        for changes in (
            *({"seconds": 1}, {"seconds": 2}, {"seconds": 9, "status": "not_found", "question": "Parking?"}),
            *({"origin": Origin.EVALUATION, "status": "not_found"}, {"origin": Origin.MCP, "navigator": "client"}),
        )
    )
    client.force_login(company.reviewer)
    context = client.get("/review/statistics/", {"days": 7}).context
    assert [context["totals"][name] for name in ("questions", "answered", "median", "spent")] == [3, 2, 2, 1.5]
    assert [chart.rows[-1][1] for chart in context["charts"]] == [(2, 1, 0), (pytest.approx(8.3), 2), (1.5,)]
    assert [[each.question for each in group] for group in context["topics"]] == [["Parking?"]]


def test_backtracks_lead_an_editor_to_the_guide(client, company, model):
    model.script(
        [tool_use("list_children", node_ids=["travel"])],
        [tool_use("read_document", ids=["leave"])],
        lambda request: f"20 days. {marker(request, '20 days')}",
    )
    asked = ask(company.employee)
    for user, editable in ((company.reviewer, False), (company.admin, True)):
        client.force_login(user)
        response = client.get("/review/statistics/")
        [node] = response.context["backtracks"]
        assert (node["place"], node["walks"]) == ("Rules › 出張旅費規程", [asked])
        assert ("Edit the guide" in response.text) == editable
    link = re.search(r'href="([^"]+)">Edit the guide', response.text)[1]
    assert client.get(link).context["title"] == "出張旅費規程"
