"""Which wording is in force after an import, by command."""

from datetime import date, timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from knowledge.access import Reader
from knowledge.actions.documents import take_effect
from knowledge.changes.publishing import cancel, redate
from knowledge.errors import Refused
from knowledge.models import ChangeSet, Document, Folder, Revision, Source
from knowledge.models.tree import Node
from knowledge.search import search
from tests.company import TRAVEL, person, write
from tests.knowledge.changes.conftest import statuses

pytestmark = pytest.mark.django_db


def day(offset):
    return timezone.localdate() + timedelta(offset)


def travel(amount, *days):
    clauses = "".join(f"\n附則\n\nこの規程は、{d.year}年{d.month}月{d.day}日より改定施行する。\n" for d in days)
    return TRAVEL.replace("9,000", amount) + clauses


def amount_on(when):
    texts = Revision.objects.published(when).in_force(when).values_list("text", flat=True)
    return [text.partition("1泊")[2].partition("円")[0] for text in texts]


OLD = date(2014, 4, 1)


def test_the_supplement_dates_old_rules_and_schedules_new_ones(run):
    [first] = run({"t.md": travel("9,000", OLD)})
    [second] = run({"t.md": travel("12,000", OLD, day(90))})
    assert [each["documents"][0]["effective"] for each in (first, second)] == [str(OLD), str(day(90))]
    assert "改定施行" in second["documents"][0]["dated_by"]
    assert [amount_on(each) for each in (date(2013, 1, 1), OLD, day(89), day(90))] == [
        [],
        ["9,000"],
        ["9,000"],
        ["12,000"],
    ]
    assert statuses(run({"t.md": travel("12,000", OLD, day(90))})) == ["unchanged"]


def test_a_given_date_outranks_the_text_and_the_report_says_so(run):
    [report] = run({"t.md": travel("9,000", day(90))}, "--effective", str(day(0)))
    assert "although the text says" in report["warnings"][0]
    run({"t.md": travel("9,500", day(90))})
    assert amount_on(day(0)) == amount_on(day(90)) == ["9,500"]


def test_cancelling_a_correction_leaves_nothing_scheduled(run):
    for amount, days in (("9,000", [OLD]), ("500,000", [OLD, day(9)]), ("50,000", [OLD, day(9)])):
        run({"t.md": travel(amount, *days)})
    assert amount_on(day(9)) == ["50,000"]
    cancel(None, Revision.objects.get(number=3))
    assert (amount_on(day(9)), Document.objects.get().due) == (["9,000"], None)


@pytest.mark.parametrize("how", ["option", "text", "front matter"])
@pytest.mark.parametrize("moved", [5, 60])
def test_only_the_date_changes(run, how, moved):
    run({"t.md": TRAVEL})
    for when in (day(30), day(moved)):
        texts = {"option": travel("12,000"), "text": travel("12,000", when)}
        text = texts.get(how) or f"---\neffective: {when}\n---\n{travel('12,000')}"
        assert statuses(run({"t.md": text}, *["--effective", str(when)] * (how == "option"))) == ["revised"]
    assert (amount_on(day(moved - 1)), amount_on(day(moved))) == (["9,000"], ["12,000"])
    assert Revision.objects.filter(state="published").count() == 2


def test_a_file_does_not_undo_the_date_that_an_admin_corrected(run):
    run({"t.md": travel("9,000", OLD)})
    run({"t.md": travel("12,000", OLD, day(30))})
    redate(None, Revision.objects.get(number=2), day(60))
    assert statuses(run({"t.md": travel("12,000", OLD, day(30))})) == ["unchanged"]
    run({"t.md": travel("13,000", OLD, day(30))})
    assert (amount_on(day(59)), amount_on(day(60))) == (["9,000"], ["13,000"])


def test_a_cancelled_file_can_be_published_again(run):
    run({"t.md": TRAVEL})
    retitled = travel("12,000").replace("出張旅費規程", "旅費規程")
    run({"t.md": retitled}, "--effective", str(day(30)))
    cancel(None, Revision.objects.get(number=2))
    assert Document.objects.get().title == "出張旅費規程"
    assert statuses(run({"t.md": retitled})) == ["revised"]
    assert (amount_on(day(0)), Document.objects.get().title) == (["12,000"], "旅費規程")


def test_it_can_also_after_a_correction_and_an_edit(run):
    run({"t.md": travel("9,000", OLD)})
    run({"t.md": travel("12,000", OLD, day(30))})
    write(None, "t", travel("13,000", OLD, day(30)))
    assert statuses(run({}, paths=["t.md"])) == ["unchanged"]
    cancel(None, Revision.objects.get(number=3))
    write(None, "t", travel("9,000", OLD).replace("実家", "自宅"))
    assert (statuses(run({}, paths=["t.md"])), amount_on(day(30))) == (["revised"], ["12,000"])


def test_a_new_amount_under_the_old_date_starts_today_also_after_an_edit(run):
    run({"t.md": travel("9,000", OLD)})
    write(None, "t", travel("9,000", OLD).replace("実家", "自宅"))
    [report] = run({"t.md": travel("12,000", OLD)})
    assert "was edited here" in report["warnings"][0]
    assert (amount_on(day(-1)), amount_on(day(0))) == (["9,000"], ["12,000"])


@pytest.mark.parametrize(("answer", "today"), [("--backdate", "9,000"), ("--effective", "12,000")])
def test_a_file_that_a_later_edit_would_hide_is_asked_about(run, answer, today):
    def dated(amount):
        return {"t.md": f"---\neffective: 2020-04-01\n---\n{travel(amount)}"}

    run(dated("9,000"))
    write(None, "t", TRAVEL.replace("実家", "自宅"))
    [report] = run(dated("12,000"))
    assert (report["status"], "has been in force since" in report["error"]) == ("failed", True)
    run(dated("12,000"), answer, *[str(day(0))] * (answer == "--effective"))
    assert amount_on(day(0)) == [today]
    assert statuses(run(dated("12,000"))) == ["unchanged"]


def test_an_undated_correction_of_a_scheduled_file_is_not_put_in_force(run):
    run({"t.md": TRAVEL})
    run({"t.md": travel("12,000")}, "--effective", str(day(30)))
    [report] = run({"t.md": travel("12,000").replace("実家", "自宅")})
    assert [option["label"] for option in report["options"]][:2] == [f"From {day(30)}", "From today"]
    [report] = run({"t.md": TRAVEL.replace("実家", "自宅")})
    assert "Revision 2 takes over" in report["warnings"][0]
    assert amount_on(day(0)) == ["9,000"]


def test_different_days_for_different_articles_are_asked_about(run):
    text = travel("12,000", date(2098, 4, 1)).rstrip() + "ただし、第2条の規定は、2098年10月1日から施行する。"
    [report] = run({"t.md": text})
    assert ("2098-04-01, 2098-10-01" in report["error"], Document.objects.exists()) == (True, False)
    assert statuses(run({"t.md": text}, "--effective", "2098-10-01")) == ["imported"]
    [report] = run({"u.md": text.replace("2098", "2018")}, into="Past")
    assert report["documents"][0]["effective"] == "2018-10-01"


def test_a_coming_day_added_to_an_old_supplement_is_asked_about(run):
    run({"t.md": travel("9,000", OLD)})
    [report] = run({"t.md": travel("12,000", OLD).rstrip() + "ただし、第2条の規定は、2098年4月1日から施行する。"})
    assert [option["label"] for option in report["options"]][:2] == ["From 2098-04-01", "From today"]
    assert amount_on(day(0)) == ["9,000"]


def test_a_notice_stops_answering_after_its_last_day(run):
    run({"n.md": "# Closure\n\nThe canteen is shut."}, "--readers", "Staff", "--ends", str(day(3)))
    write(None, "n", "# Closure\n\nThe canteen is closed.")
    employee, last = person("employee", "Staff"), day(3)
    for when, found in ((last, 1), (last + timedelta(1), 0)):
        with patch("django.utils.timezone.localdate", lambda *_, when=when: when):
            assert len(search(Reader.of(employee), "canteen", 5)) == found
            take_effect()
            assert Node.objects.filter(kind="document").count() == found
    assert "before it starts" in run({"m.md": "Over."}, "--ends", str(day(-1)))[0]["error"]


def test_a_corrected_date_cannot_bring_an_old_wording_back(run):
    run({"t.md": travel("9,000", OLD)})
    run({"t.md": travel("12,000", OLD, day(30))})
    with pytest.raises(Refused, match="keep their order"):
        redate(None, Revision.objects.get(number=2), OLD - timedelta(1))


def test_a_dry_run_stores_nothing(run):
    [report] = run({"t.md": travel("9,000", OLD)}, "--dry-run", "--readers", "Staff", into="A/B")
    assert (report["status"], report["documents"][0]["effective"]) == ("imported", str(OLD))
    assert not any(model._base_manager.exists() for model in (Folder, Document, Source, ChangeSet))
