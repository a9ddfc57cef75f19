"""Editions, copies and backups, named and placed as people do."""

import pytest

from knowledge.changes import approval, planning
from knowledge.changes.dating import Wording
from knowledge.models import Document, Revision
from tests.knowledge.changes.conftest import rows, statuses
from tests.knowledge.changes.samples import FAQ, LATER, answering, brief, faq, parking, rule, zipped

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("backup", ["旅費規程 - コピー.md", "【旧】旅費規程.md", "旅費規程 (1).md"])
def test_a_backup_copy_beside_an_edited_file_makes_no_second_document(run, backup):
    run({"d/旅費規程.md": rule("2,000")}, paths=["d"])
    reports = run({f"d/{backup}": rule("2,000"), "d/旅費規程.md": rule("3,000")}, paths=["d"])
    assert len(answering()) == 1, (answering(), brief(reports))


@pytest.mark.parametrize("nights", [0, 1, 2])
def test_correcting_the_new_edition_beside_the_old_makes_no_second_document(run, nights):
    old, new = rule("2,000", "2020年4月1日"), rule("500,000", "2099年4月1日")
    run({"d/旅費規程_2020.md": old, "d/旅費規程_2099.md": new}, paths=["d"])
    for _night in range(nights):
        assert statuses(run({}, paths=["d"])) == ["unchanged"] * 2
    reports = run({"d/旅費規程_2099.md": new.replace("500,000", "50,000")}, paths=["d"])
    assert answering(day=LATER) == [("旅費規程", "日当は1日につき50,000円とする。")], brief(reports)


def test_the_old_file_does_not_return_after_a_retitled_version(run):
    [first] = run({"d/旅費規程.md": rule("2,000")}, paths=["d"])
    run({"d/出張規則.md": rule("3,000", title="出張規則")}, "--revises", first["documents"][0]["id"])
    reports = run({}, paths=["d"])
    assert len(answering()) == 1, (answering(), brief(reports))


def test_revises_is_for_one_file_in_the_command(run):
    run({"d/旅費規程.md": rule("2,000", "2020年4月1日")}, paths=["d"])
    files = {"e/出張.md": rule("3,000", "2024年4月1日"), "e/駐車場.md": parking("500", "2025年4月1日")}
    try:
        reports = brief(run(files, "--revises", "旅費規程", paths=["e"]))
    except AssertionError:  # Refused as a whole.
        reports = []
    assert answering(), reports


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"旅費規程.md": rule("3,000"), "旧/旅費規程.md": rule("2,000")}),
        ({"規程集2026/旅費規程.md": rule("2,000")}, {"規程集2027/旅費規程.md": rule("3,000")}),
        ({"旅費規程.md": rule("2,000")}, {"改定/旅費規程.md": rule("3,000")}),
    ],
    ids=["old-subfolder", "year-folders", "wrapped"],
)
def test_editions_in_other_subfolders_are_at_least_mentioned(run, first, second):
    if first:
        run({"a.zip": zipped(first)})
    reports = run({"b.zip": zipped(second)})
    assert len(answering()) == 1 or any(each["warnings"] for each in reports), (answering(), brief(reports))


@pytest.mark.parametrize(
    "name",
    [
        "旅費規程_20990401", "【改定版】旅費規程", "旅費規程（令和9年4月1日施行）", "旅費規程_R9.4", "旅費規程2",
        "旅費規程_改", "新旅費規程", "旅費規程_改定案", "旅費規程_最終_山田", "旅費規程（2027年4月一部改正）",
        "旅費規程_修正済", "旅費規程_02", "国内旅費規程", "旅費規程_0401",
    ],
)  # fmt: skip
def test_names_as_people_save_them_give_one_document_or_a_question(run, name):
    run({"旅費規程.md": rule("2,000", "2020年4月1日")})
    reports = run({f"{name}.md": rule("3,000", "2099年4月1日")})
    assert len(answering(day=LATER)) == 1, brief(reports)


def test_two_copies_of_a_json_file_clash(run):
    newer = [(FAQ[0][0], "結婚祝金は50,000円です。"), *FAQ[1:]]
    reports = run({"faq.jsonl": faq(*FAQ), "faq (1).jsonl": faq(*newer)})
    assert len(answering("結婚祝金")) <= 1, (Document.objects.count(), brief(reports))


def test_a_json_file_under_next_years_name_replaces_its_rows(run):
    run({"faq_2026.jsonl": faq(*FAQ)})
    reports = run({"faq_2027.jsonl": faq((FAQ[0][0], "結婚祝金として5万円を支給します。"), *FAQ[1:3])})
    assert statuses(reports) == ["failed"] or (len(answering("結婚祝金")), answering("自転車で")) == (1, []), (
        answering("結婚祝金"), answering("自転車で"), brief(reports),
    )  # fmt: skip


def test_rows_are_not_withdrawn_before_the_files_day(run):
    run({"faq.jsonl": faq(*FAQ)})
    reports = run({"faq.jsonl": faq(*FAQ[:3])}, "--effective", str(LATER))
    assert answering("自転車で"), brief(reports)


def test_a_row_that_moves_to_a_later_file_stays(run):
    each = [{"id": f"q{n}", "title": title, "text": text} for n, (title, text) in enumerate(FAQ)]
    run({"d/a.jsonl": rows(*each[:3]), "d/b.jsonl": rows(each[3])}, paths=["d"])
    reports = run({"d/a.jsonl": rows(*each[:2]), "d/b.jsonl": rows(*each[2:])}, paths=["d"])
    assert answering("毎年6月"), brief(reports)


def test_what_a_killed_command_had_planned_is_cleared_by_the_next(run, company):
    planning.add_wordings(None, left := planning.start(None), [Wording(company.leave, "Leave", "None.")])
    assert not approval.may_discard(company.admin, left)
    run({"a.md": rule("2,000")})
    assert not Revision.objects.filter(state="draft").exists()
