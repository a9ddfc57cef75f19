import csv
import json
from datetime import timedelta
from io import StringIO

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agent.history import remarks
from agent.models import Origin, Record, Review, SavedQuestion, Walk
from portal.review import exports, filters
from tests.company import LEAVE, person, write
from tests.portal.pages.walking import BONUS_QUESTION, LEAVE_QUESTION, ask, marker

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume asynchronous")


@pytest.fixture
def reviewer(client, company):
    client.force_login(company.reviewer)
    return client


def found(client, **conditions):
    return [row.walk for row in client.get("/review/", conditions).context["rows"]]


def exported(client, kind, query="", **data):
    return b"".join(client.post(f"/review/export/{query}", {"format": kind, **data})).decode()


@pytest.mark.parametrize("few", [1, 1000])
def test_filters(reviewer, company, monkeypatch, few):
    monkeypatch.setattr(filters, "SHORTLIST_SIZE", few)
    leave, lodging = ask(company.employee), ask(person("kim", "Staff"), "出張の宿泊費の上限は？（ＰＣ）")
    nothing, test = ask(company.employee, "xylophone"), ask(company.employee, origin=Origin.EVALUATION)
    remarks.give_feedback(company.employee, leave, False)
    remarks.flag(company.reviewer, lodging, True)
    today = timezone.localdate()
    for conditions, walks in [
        ({}, [nothing, lodging, leave]),
        ({"origin": "evaluation"}, [test]),
        ({"person": "Ｋim"}, [lodging]),
        ({"outcome": "not_found"}, [nothing]),
        ({"feedback": "wrong"}, [leave]),
        ({"feedback": "flagged"}, [lodging]),
        ({"text": "pc　９,０００円"}, [lodging]),
        ({"text": "出張 泊"}, [lodging]),
        ({"text": "XYLOphone"}, [nothing]),
        ({"text": "xy"}, [nothing]),
        ({"text": "xylophone leave"}, []),
        ({"text": "%"}, []),
        ({"cited": "travel"}, [lodging]),
        ({"cited": "旅費規程"}, [lodging]),
        ({"cited": leave.citations[0]["section"]}, [leave]),
        ({"since": today, "until": today}, [nothing, lodging, leave]),
        ({"since": "0001-01-01", "until": "9999-12-31"}, [nothing, lodging, leave]),
        ({"until": today - timedelta(1)}, []),
        ({"since": "soon"}, []),
        ({"text": "\0"}, []),
    ]:
        assert found(reviewer, **conditions) == walks, conditions


def test_who_was_told_an_article_before_it_was_revised(reviewer, company, model):
    def told(words):
        model.respond = lambda request: f"So it says. {marker(request, words)}"
        return ask(company.employee, "Annual leave, sick leave and a doctor's note?")

    first, unchanged = told("20 days"), told("doctor")
    write(company.rules, "leave", LEAVE + "\n## Article 3 Forms\n\nUse the form.\n")
    second = told("20 days")
    write(company.rules, "leave", LEAVE.replace("20 days", "25 days"))
    after = told("25 days")
    assert found(reviewer, cited="leave") == [after, second, unchanged, first]
    for name in ("leave", first.citations[0]["section"]):
        assert found(reviewer, cited=name, outdated="on") == [second, first]
    assert found(reviewer, cited=unchanged.citations[0]["section"], outdated="on") == []


def test_a_reviewer_learns_nothing_of_a_folder_that_they_cannot_read(reviewer, company, model):
    model.respond = lambda request: f"A zephyr bonus of 777,000 yen. {marker(request, '777,000')}"
    walk = ask(company.hr, BONUS_QUESTION)
    remarks.give_feedback(company.hr, walk, False, "Is 777,000 right?")
    remarks.add_note(company.admin, walk, "The zephyr plan says so.")
    pages = [reviewer.get(path).text for path in ("/review/", f"/review/walks/{walk.pk}/", "/review/statistics/")]
    for text in (*pages, exported(reviewer, "csv"), exported(reviewer, "jsonl")):
        assert not any(word in text.lower() for word in ("777,000", "zephyr", "personnel"))
    assert BONUS_QUESTION in pages[1]
    for conditions in ({"text": "777"}, {"cited": "zephyr-plan"}, {"cited": "Zephyr Bonus"}):
        assert found(reviewer, **conditions) == []
    reviewer.force_login(company.admin)
    assert found(reviewer, text="777") == [walk]


def test_the_timeline_keeps_what_was_seen_then(reviewer, company):
    walk = ask(company.employee)
    write(company.rules, "leave", LEAVE.replace("20 days", "25 days"))
    opening = reviewer.get(f"/review/walks/{walk.pk}/").context["timeline"][1]
    assert "receive 20 days" in opening.text


def test_remarks(reviewer, company):
    walk = ask(company.employee)
    url = f"/review/walks/{walk.pk}/remark/"
    for action in ("flag", "hold", "note", "save"):
        assert reviewer.post(url, {"action": action, "text": "Checked."}).status_code == 302
    review = Review.objects.get()
    assert (review.flagged, review.held, review.notes[0]["text"]) == (True, True, "Checked.")
    assert SavedQuestion.objects.get().question == LEAVE_QUESTION
    for action in ("unflag", "release"):
        reviewer.post(url, {"action": action})
    assert Review.objects.values_list("flagged", "held").get() == (False, False)
    assert [reviewer.post(url, {"action": action}).status_code for action in ("note", "erase")] == [400, 400]


def test_saving_a_question_that_is_there_twice_adds_no_third(company):
    walk = ask(company.employee)
    for _twice in range(2):
        SavedQuestion.objects.create(question=walk.question, asker=company.employee)
    remarks.save_question(company.reviewer, walk)
    assert list(SavedQuestion.objects.order_by("pk").values_list("latest", flat=True)) == [walk.pk, None]


def test_views_and_exports_are_logged(reviewer, company):
    walk = ask(company.employee)
    reviewer.get("/review/", {"person": "employee"})
    reviewer.get(f"/review/walks/{walk.pk}/")
    exported(reviewer, "csv")
    assert list(Record.objects.filter(actor="reviewer").values_list("kind", "data")) == [
        ("walks.listed", {"filter": {"person": "employee"}, "walks": [str(walk.pk)]}),
        ("walk.viewed", {"walk": str(walk.pk)}),
        ("walks.exported", {"format": "csv", "filter": {}, "walks": [str(walk.pk)]}),
    ]


def test_csv_opens_in_excel_and_holds_no_formula(reviewer, company, monkeypatch):
    monkeypatch.setattr(exports, "BATCH", 2)
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "＝1+1", "\t=1", " \n=1"]
    Walk.objects.bulk_create(Walk(user=company.hr, username=text, question=text) for text in formulas)
    ask(company.employee, '宿泊費の上限は、"いくら"？\n至急')
    text = exported(reviewer, "csv")
    assert text.startswith("\ufeff")
    latest, *rows = csv.DictReader(StringIO(text[1:], newline=""))
    assert latest["question"] == '宿泊費の上限は、"いくら"？\n至急'
    assert "出張旅費規程" in latest["citations"]
    assert sorted((row["user"], row["question"]) for row in rows) == sorted((f"'{f}", f"'{f}") for f in formulas)


def test_an_export_holds_the_ticked_walks_or_all_that_match(reviewer, company):
    one, two, _other = ask(company.employee), ask(company.employee), ask(company.hr)
    lines = exported(reviewer, "jsonl", "?person=employee").splitlines()
    assert [json.loads(line)["walk"] for line in lines] == [str(two.pk), str(one.pk)]
    record = json.loads(exported(reviewer, "jsonl", walk=[one.pk]))
    assert record["walk"] == str(one.pk)
    assert "receive 20 days" in record["steps"][1]["text"]
    assert reviewer.post("/review/export/", {"format": "csv", "walk": "x"}).status_code == 400


def test_an_export_gives_each_walk_its_own_steps_with_no_more_queries(reviewer, company):
    counts = []
    for question in (LEAVE_QUESTION, BONUS_QUESTION):
        ask(company.hr, question)
        with CaptureQueriesContext(connection) as queries:
            records = [json.loads(line) for line in exported(reviewer, "jsonl").splitlines()]
        counts.append(len(queries))
    assert [record["steps"][0]["data"]["question"] for record in records] == [BONUS_QUESTION, LEAVE_QUESTION]
    assert counts[0] == counts[1]


def test_the_verify_button_names_an_edited_record(reviewer, company):
    assert "The log is intact" in reviewer.post("/review/log/").text
    number = Record.objects.first().number
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # As a database superuser could.
        cursor.execute("UPDATE agent_record SET actor = 'someone' WHERE number = %s", [number])
    assert f"Record {number} has been edited" in reviewer.post("/review/log/").text
