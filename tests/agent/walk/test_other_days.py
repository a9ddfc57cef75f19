"""Questions about a day to come, about announced changes, and about a day before a document's first wording."""

import json
from datetime import date, timedelta

import pytest
from django.utils import timezone

from agent.audit.verification import verify
from agent.history.steps import steps, walk_record
from agent.history.visibility import view
from agent.models import Origin
from knowledge.changes import publishing
from knowledge.errors import Refused
from knowledge.models.announcements import Announcement
from portal.pages.turns import turns
from portal.review.filters import WalkFilter
from tests.agent.changing import APRIL, DAYS, NEW_LEAVE, NEW_TRAVEL, PARKING, announce, editor_of, on, schedule
from tests.agent.walking import ask, citing, marker, seen
from tests.company import LEAVE, folder, write
from tests.messages_api import tool_use
from tests.portal.admin.desk import Desk

DAY = f"April 1, {APRIL.year}"


def found(reviewer, **chosen):
    return list(WalkFilter(chosen).walks(reviewer))


def test_a_future_day_has_the_scheduled_wordings_that_are_edited_or_announced(company):
    site = folder("Site", company.rules)
    editor, leave = editor_of(site), schedule(company.rules, "leave", NEW_LEAVE)
    schedule(site, "parking", PARKING)
    assert "4,400" in ask(editor, "parking fee", as_of=APRIL).answer
    assert ask(editor, "parking fee", as_of=APRIL - timedelta(1)).status == "not_found"
    assert "20 days" in ask(editor, DAYS, as_of=APRIL).answer
    announce(leave)
    walk = ask(editor, DAYS, as_of=APRIL)
    assert "27 days" in walk.answer
    assert f"not in force before {DAY}" in view(editor, walk).notice
    assert "20 days" in ask(editor, DAYS).answer
    with pytest.raises(Refused, match="has not come"):
        ask(company.employee, DAYS, as_of=APRIL)


def test_the_model_finds_a_coming_document_on_the_map(company, model):
    schedule(company.rules, "parking", PARKING)
    replies = iter([lambda request: [tool_use("read_document", ids=["parking"])], citing("4,400")])
    model.respond = lambda request: next(replies)(request)
    walk = ask(editor_of(company.rules), "駐車場は?", as_of=APRIL)
    assert "parking Parking Rules" in seen(model.requests[0])
    assert walk.cited[0] == "parking"


def test_reviewers_see_a_future_answer_only_once_its_wording_has_taken_effect(company):
    editor, reviewer = editor_of(company.rules), company.reviewer
    revision = schedule(company.rules, "leave", NEW_LEAVE.replace("Annual leave", "Annual leave quokka"))
    walk = ask(editor, DAYS, as_of=APRIL, origin=Origin.PORTAL)
    assert "quokka" not in f"{steps(reviewer, walk)}{walk_record(reviewer, walk)}"
    assert not found(reviewer, text="quokka")
    assert turns(editor, [walk])[0].sources[0]["url"] == f"/admin/knowledge/document/{company.leave.pk}/revisions/2/"
    with on(APRIL):
        assert "27 days" in view(reviewer, walk).answer
        assert found(reviewer, text="quokka") == [walk]
        assert turns(editor, [walk])[0].sources[0]["url"].startswith("/documents/leave?revision=2")
    publishing.cancel(None, revision)
    with on(APRIL):
        assert view(reviewer, walk).masked
        assert not view(editor, walk).masked
    assert not verify().faults


def test_a_look_ahead_tells_nobody_a_rule(company):
    told, _ahead = ask(company.employee, DAYS), ask(editor_of(company.rules), DAYS, as_of=APRIL)
    write(company.rules, "leave", NEW_LEAVE)
    assert found(company.reviewer, cited="leave", outdated="on") == [told]


def test_an_answer_says_that_its_article_will_change(company, model):
    model.respond = citing("20 days")
    earlier, revision = ask(company.employee, DAYS), schedule(company.rules, "leave", NEW_LEAVE)
    assert not view(company.employee, earlier).notice
    announce(revision)
    notice = walk_record(company.employee, ask(company.employee, DAYS))["notice"]
    assert f"Article 1 Annual leave takes effect on {DAY}. /changes/leave?revision=2" in notice
    assert view(company.employee, earlier).notice == notice
    assert "27" in Desk(company.employee).get(notice.split()[-1])
    assert "27 days" not in seen(model.requests[-1])
    model.respond = citing("doctor")
    assert not view(company.employee, ask(company.employee, "sick leave note")).notice
    with on(APRIL):
        assert not view(company.employee, earlier).notice


@pytest.mark.parametrize(
    ("question", "figures"),
    [
        ("4月から何が変わりますか", "20 27 2,500 3,100"),
        ("４月の変更点を教えてください", "20 27 2,500 3,100"),
        ("来年度から規程はどう変わるの？", "20 27 2,500 3,100"),
        ("What is changing in April?", "20 27 2,500 3,100"),
        ("Are there any upcoming changes to the rules?", "20 27 2,500 3,100"),
        ("What will change from 1 April?", "20 27 2,500 3,100"),
        ("四月一日からの変更は？", "20 27 2,500 3,100"),
        ("4月からの変更を教えて", "20 27 2,500 3,100"),
        ("4月の改定について教えてください", "20 27 2,500 3,100"),
        ("4月1日から変わることを教えて", "20 27 2,500 3,100"),
        ("春から何が変わりますか", "20 27 2,500 3,100"),
        ("新年度に見直されるものをざっくり知りたい", "20 27 2,500 3,100"),
        ("今度の改正のポイントは？", "20 27 2,500 3,100"),
        ("Does anything change in April?", "20 27 2,500 3,100"),
        ("Give me a quick rundown of the April updates", "20 27 2,500 3,100"),
        ("4月の日当の改定について教えて", "2,500 3,100"),
        ("4月に引っ越します。住所変更の手続きは？", ""),
        ("How do I change my bank account?", ""),
        ("May I change desks?", ""),
        ("旅費規程の改定内容を教えて", "2,500 3,100"),
        ("住所変更は？", ""),
        ("日当は変わりますか", "2,500 3,100"),
        ("4月からの出張の日当はいくらですか", "2,500 3,100"),
        ("Is annual leave changing?", "20 27"),
        ("出張の日当はいくらですか", "2,500"),
        ("住所変更の手続きは？", ""),
        ("結婚して名字が変わる場合は？", ""),
        ("How do I change my address in April?", ""),
    ],
)
def test_what_is_changing(company, question, figures):
    announce(schedule(company.rules, "leave", NEW_LEAVE), schedule(company.rules, "travel", NEW_TRAVEL))
    announce(schedule(company.secrets, "parking", PARKING))
    answer = ask(company.employee, question).answer
    words = {"20": "20 days", "27": "27 days", "2,500": "2,500", "3,100": "3,100", "secret": "4,400"}
    assert [figure for figure, text in words.items() if text in answer] == figures.split()
    for part in answer.split("\n\n**"):
        assert (f"From {DAY} (not yet in force)" in part) == ("27 days" in part or "3,100" in part)


@pytest.mark.parametrize("question", ["4月から何が変わりますか", "最近何が変わりましたか", "What changed in April?"])
def test_an_announced_change_is_told_as_past_for_a_while(company, question):
    announce(schedule(company.rules, "leave", NEW_LEAVE), schedule(company.secrets, "parking", PARKING))
    schedule(company.rules, "travel", NEW_TRAVEL)
    schedule(company.rules, "leave", LEAVE.replace("20 days", "33 days"), APRIL.replace(month=10))
    for days in (0, 60):
        with on(APRIL + timedelta(days)):
            walk = ask(company.employee, question, origin=Origin.PORTAL)
            old, new = walk.answer.split("\n\n**")
            assert f"Before {DAY}:" in old and "20 days" in old
            assert f"From {DAY}:" in new and "27 days" in new
            assert not view(company.employee, walk).warnings
            for source in turns(company.employee, [walk])[0].sources:
                assert Desk(company.employee).get(source["url"]).status == 200
            assert "20 days" not in ask(company.employee, f"{DAYS} In April.").answer
    with on(APRIL + timedelta(61)):
        assert "20 days" not in ask(company.employee, question).answer


def test_a_past_change_and_a_coming_one_to_the_same_article(company, model):
    later = schedule(company.rules, "leave", LEAVE.replace("20 days", "33 days"), APRIL.replace(month=10))
    announce(schedule(company.rules, "leave", NEW_LEAVE), later)
    with on(APRIL):
        ask(company.employee, "What changed in April?")
        ask(company.employee, "What changes in October?")
    april, october = (seen(each).partition("<announced>")[2] for each in (model.requests[0], model.requests[-1]))
    assert f"From {APRIL} (the change is in force):" in april
    assert [days in april for days in ("20 days", "27 days", "33 days")] == [True, True, False]
    assert [days in october for days in ("20 days", "27 days", "33 days")] == [False, True, True]


def test_the_model_is_told_which_rows_of_a_table_differ(company, model):
    table = "# Fees\n\n| Grade | Yen |\n|---|---|\n" + "".join(f"| G{n} | {n}00 |\n" for n in range(1, 30))
    write(company.rules, "fees", table)
    announce(schedule(company.rules, "fees", table.replace("1700", "1750")))
    ask(company.employee, "What is changing?")
    assert "| G17 | 1750 |)" in seen(model.requests[0]).partition("1 in all:")[2]


def test_added_and_removed_articles_and_the_month_asked_about(company):
    shorter = LEAVE.partition("## Article 2")[0]
    announce(
        schedule(company.rules, "leave", shorter), schedule(company.rules, "parking", PARKING, APRIL.replace(month=10))
    )
    april, october = (ask(company.employee, f"What is changing in {month}?").answer for month in ("April", "October"))
    assert f"To be removed on {DAY}: Leave Policy Article 2" in april
    assert ("4,400" in april, "4,400" in october, "doctor" in october) == (False, True, False)


def test_a_long_revision_does_not_crowd_out_the_others(company):
    long = "# Long Rules\n\n" + "".join(f"## Article {n} Point\n\n1. {'Words. ' * 400}\n\n" for n in range(1, 60))
    announce(schedule(company.rules, "long", long), schedule(company.rules, "leave", NEW_LEAVE))
    record = walk_record(company.employee, ask(company.employee, "What is changing?"))
    assert "27 days" in record["answer"]
    assert f"More changes on {DAY} in “Long Rules”" in record["answer"]
    assert record["opening"]["question_tokens"] < 7500


def test_the_model_gets_both_wordings_only_while_they_are_announced(company, model):
    question = "What is changing in April?"
    ask(company.employee, question)
    revision = schedule(company.rules, "leave", NEW_LEAVE)
    ask(company.employee, question)
    assert model.requests[0]["messages"] == model.requests[1]["messages"]
    announce(revision)
    model.respond = lambda r: f"20 days {marker(r, '20 days')}, and 27 from 1 April {APRIL.year} {marker(r, '27 days')}"
    walk = ask(company.employee, question)
    assert f"From {APRIL}:" in seen(model.requests[-1])
    assert "⟦" not in walk.answer
    assert f"the wording in [2] is not in force before {DAY}" in view(company.employee, walk).notice
    assert [source["url"][:16] for source in turns(company.employee, [walk])[0].sources] == [
        "/documents/leave",
        "/changes/leave?r",
    ]


UNDOINGS = {
    "retracted": lambda company, revision: Announcement.objects.update(retracted=True),
    "cancelled": lambda company, revision: publishing.cancel(None, revision),
    "superseded": lambda company, revision: schedule(company.rules, "leave", LEAVE.replace("20 days", "33 days")),
}


@pytest.mark.parametrize("undoing", UNDOINGS)
def test_what_is_no_longer_announced_is_hidden_again(company, model, undoing):
    announce(revision := schedule(company.rules, "leave", NEW_LEAVE))
    model.respond = citing("27 days", "It will be 27 days")
    first = ask(company.employee, "What is changing?", origin=Origin.PORTAL)
    model.respond = citing("20 days", "As I said, 27 days soon")
    second = ask(company.employee, DAYS, conversation=first.conversation)
    UNDOINGS[undoing](company, revision)
    for viewer in (company.employee, company.reviewer):
        for walk in (first, second):
            assert "27 days" not in f"{steps(viewer, walk)}{json.dumps(walk_record(viewer, walk))}"
    model.respond = lambda request: "NOT_FOUND"
    ask(company.employee, "What is changing?", conversation=first.conversation)
    assert not [words for words in ("27 days", "33 days") if words in seen(model.requests[-1])]
    assert "27 days" not in Desk(company.employee).get(f"/conversations/{first.conversation}/").html


def test_an_unannounced_wording_between_does_not_show_through(company):
    schedule(company.rules, "leave", NEW_LEAVE)
    announce(schedule(company.rules, "leave", LEAVE.replace("20 days", "33 days"), APRIL.replace(month=10)))
    answer = ask(company.employee, "What is changing?").answer
    assert ("20 days" in answer, "27 days" in answer, "33 days" in answer) == (True, False, True)


def test_a_day_before_the_first_wording(company):
    old = "# Old Rules\n\n## Article 1 Gates\n\n1. The gates near the parking lot close at six."
    write(company.rules, "old", old, effective=date(2015, 1, 1))
    write(company.secrets, "parking", PARKING, effective=date(2020, 4, 1))
    walk = ask(company.hr, "parking fee", as_of=date(2019, 1, 1))
    assert (walk.status, walk.citations) == ("not_found", [])
    assert view(company.hr, walk).notice == (
        "Tadoru has no wording of “Parking Rules” for that day: its first took effect on April 1, 2020."
    )
    assert "Parking Rules" not in f"{walk_record(company.reviewer, walk)}{steps(company.reviewer, walk)}"
    hidden = ask(company.employee, "parking fee", as_of=date(2019, 1, 1))
    assert "Parking Rules" not in view(company.employee, hidden).notice
    for question, day in (("When do the gates close?", date(2019, 1, 1)), ("parking fee", date(2020, 4, 1))):
        walk = ask(company.hr, question, as_of=day)
        assert (walk.status, walk.too_early) == ("answered", [])


def test_the_model_hears_of_a_later_first_wording_when_it_searches(company, model):
    replies = iter([[tool_use("search", queries=["出張 日当"])], "NOT_FOUND Nothing."])
    model.respond = lambda request: next(replies)
    walk = ask(company.employee, "Per diem?", as_of=date(2019, 1, 1))
    assert f"first stored wording is of {timezone.localdate()}" in seen(model.requests[-1])
    assert "“出張旅費規程”" in view(company.employee, walk).notice


def test_a_notice_stops_answering_after_its_last_day(company):
    today, editor = timezone.localdate(), editor_of(folder("Site", company.rules))
    publishing.redate(None, write(company.rules, "parking", PARKING).revisions.get(), today, APRIL)
    for day, status in ((APRIL, "answered"), (APRIL + timedelta(1), "not_found")):
        assert ask(editor, "parking fee", as_of=day).status == status
        with on(day):
            walk = ask(company.employee, "parking fee")
            assert walk.status == status
            assert ("parking" in walk_record(company.employee, walk)["opening"]["read"]) == (status == "answered")
