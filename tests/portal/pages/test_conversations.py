from datetime import timedelta

import pytest
from django.utils import timezone

from agent.history.paging import page_of
from agent.models import Origin, Review, Walk
from knowledge.actions.folders import set_grant
from portal import sample
from tests.company import LEAVE, group, write
from tests.portal.pages.walking import BONUS_QUESTION, LEAVE_QUESTION, ask, marker


@pytest.fixture
def employee(client, company):
    client.force_login(company.employee)
    return client


def shown(client, walk):
    return client.get(f"/conversations/{walk.conversation}/")


def test_a_question_starts_a_conversation_and_a_follow_up_joins_it(employee):
    first = employee.post("/", {"question": LEAVE_QUESTION, "as_of": "2020-04-01"})
    assert 'value="2020-04-01"' in employee.get(first.url).text
    employee.post(first.url, {"question": "And sick leave?"})
    one, two = Walk.objects.order_by("started")
    assert (one.conversation, str(one.as_of), two.as_of) == (two.conversation, "2020-04-01", None)
    listing = employee.get("/conversations/").text
    assert LEAVE_QUESTION in listing
    assert "And sick leave?" not in listing


@pytest.mark.parametrize(
    ("question", "as_of", "cause"),
    [
        (" ", "", "Type a question"),
        ("x" * 2001, "", "2000"),
        ("Leave?", "2999-01-01", "not come"),
        ("Leave?", "x", "date"),
    ],
)
def test_a_refused_question_is_kept_in_the_box(employee, question, as_of, cause):
    response = employee.post("/", {"question": question, "as_of": as_of})
    assert response.status_code == 400
    assert cause in response.text.partition('role="alert">')[2].partition("</p>")[0].replace(",", "")
    assert f"{question}</textarea>" in response.text
    assert not Walk.objects.exists()


def test_too_many_questions_are_refused(employee, settings):
    settings.QUESTIONS_PER_MINUTE = 1
    assert [employee.post("/", {"question": "Leave?"}).status_code for _ in range(2)] == [302, 429]


def test_sample_questions_are_offered_in_the_demo_alone(employee, settings):
    assert sample.QUESTIONS["en"][0] not in employee.get("/").text
    settings.DEMO = True
    assert sample.QUESTIONS["ja"][0] in employee.get("/", headers={"Accept-Language": "ja"}).text


def test_an_old_answer_says_when_its_own_article_has_changed(employee, company, model):
    model.respond = lambda request: f"20 days. {marker(request, 'receive 20 days')}"
    walk = ask(company.employee)
    write(company.rules, "leave", LEAVE.replace("3 days", "5 days"))
    assert "has since changed" not in shown(employee, walk).text
    write(company.rules, "leave", LEAVE.replace("20 days", "25 days"))
    response = shown(employee, walk)
    assert "has since changed" in response.text
    cited = employee.get(response.context["turns"][0].sources[0]["url"]).text
    assert "receive 20 days" in cited.partition('id="cited"')[2]
    assert "This article has since changed" in cited


def test_an_answer_is_hidden_once_its_folder_is_closed(client, company):
    walk = ask(company.hr, BONUS_QUESTION)
    client.force_login(company.hr)
    assert "777,000" in shown(client, walk).text
    set_grant(None, company.secrets, group("HR"), None)
    html = shown(client, walk).text.lower()
    assert not any(word in html for word in ("777,000", "zephyr", "personnel"))


def test_no_answer_shows_where_it_looked_and_whom_to_ask(employee, company, model):
    html = shown(employee, ask(company.employee, "Is there annual leave for pets?")).text
    assert '<details class="route" open>' in html
    assert "Article 1 Annual leave" in html
    assert "General affairs" in html


def test_feedback_is_stored(employee, company):
    walk = ask(company.employee)
    employee.post(f"/walks/{walk.pk}/feedback/", {"verdict": "wrong", "comment": "<b>Out of date</b>"})
    assert Review.objects.values_list("helpful", "comment").get() == (False, "<b>Out of date</b>")
    assert "&lt;b&gt;Out of date" in shown(employee, walk).text
    assert employee.post(f"/walks/{walk.pk}/feedback/", {"verdict": "maybe"}).status_code == 400


def test_tests_run_in_someones_name_stay_out_of_their_conversations(employee, company):
    ask(company.employee, origin=Origin.EVALUATION)
    assert LEAVE_QUESTION not in employee.get("/conversations/").text


def test_paging_loses_and_repeats_no_walk_when_times_tie(company):
    now = timezone.now()
    Walk.objects.bulk_create(Walk(user=company.hr, started=now - timedelta(n // 4)) for n in range(12))
    pages = [page_of(Walk.objects.all(), size=3)]
    while pages[-1].older:
        pages.append(page_of(Walk.objects.all(), pages[-1].older, size=3))
    assert [walk for page in pages for walk in page.walks] == list(Walk.objects.order_by("-started", "-pk"))
    assert len(pages) == 4
