"""Which document a file is, where its name, title or text has changed."""

import pytest

from knowledge.models import ChangeSet, Document, Revision
from tests.company import LEAVE, TRAVEL, person
from tests.knowledge.changes.conftest import readable, rows, statuses

pytestmark = pytest.mark.django_db
RAISED = TRAVEL.replace("9,000", "12,000")
REWORDED = "# 出張旅費規程\n\nホテル代は一晩あたり12,000円まで会社が負担します。領収書を添えてください。"


def in_force():
    return list(readable(person(f"root{Revision.objects.count()}", is_superuser=True)).values())


@pytest.mark.parametrize("text", [REWORDED, RAISED.replace("出張旅費規程", "国内出張の手引き")])
@pytest.mark.parametrize("together", [False, True])
def test_next_years_file_is_the_same_document_though_reworded_or_retitled(run, text, together):
    files = {"travel_2026.md": TRAVEL, "travel_2027.md": text}
    for batch in [files] if together else [{name: files[name]} for name in files]:
        run(batch)
    assert in_force() == [text.strip()]


def test_the_same_title_under_another_name_waits_for_an_answer(run):
    run({"travel.md": TRAVEL})
    [report] = run({"ryohi.md": REWORDED})
    assert [option["answers"]["0"] for option in report["options"]][:2] == [{"revises": "travel"}, {"new": True}]
    assert statuses(run({"ryohi.md": REWORDED}, "--revises", "travel")) == ["revised"]
    assert statuses(run({"ryohi.md": REWORDED + "以上。"})) == ["revised"]
    assert statuses(run({"other.md": LEAVE}, "--revises", "nothing")) == ["failed"]
    assert Document.objects.count() == 1


def test_monthly_minutes_do_not_replace_each_other(run):
    run(
        {
            "議事録_2026-04.md": "# 議事録\n\n新しい食堂について話し合った。",
            "議事録_2026-05.md": "# 議事録\n\n駐車場を広げる。",
        }
    )
    assert statuses(run({"議事録_2026-06.md": "# 2026年6月 議事録\n\n夏の休暇を決めた。"})) == ["imported"]
    assert Document.objects.count() == 3


@pytest.mark.parametrize("names", [("X.md", "X (1).md"), ("X (1).md", "X (2).md"), ("X_最新.md", "X - コピー.md")])
@pytest.mark.parametrize("before", [None, 0, 1])
def test_copies_that_differ_are_a_clash(run, names, before):
    files = dict(zip(names, (TRAVEL, RAISED), strict=True))
    if before is not None:
        run({names[before]: files[names[before]]})
    reports = run(files | {"leave.md": LEAVE})
    assert statuses(reports) == ["failed", "failed", "imported"]
    assert all(name in report["error"] for name in names for report in reports[:2])
    assert Revision.objects.count() == 1 + (before is not None)


def test_four_equal_copies_are_published_once(run):
    reports = run(dict.fromkeys(["X (1).md", "X (2).md", "X - コピー.md", "X.md"], TRAVEL))
    assert statuses(reports) == ["imported", "unchanged", "unchanged", "unchanged"]
    assert all("X (1).md" in report["warnings"][0] for report in reports[1:])
    assert (Revision.objects.count(), ChangeSet.objects.count()) == (1, 1)


@pytest.mark.parametrize("ids", [True, False])
def test_rows_that_left_are_withdrawn_and_most_of_them_only_when_asked(run, ids):
    each = [{"title": key, "text": f"About {key}."} | ({"id": key} if ids else {}) for key in "abcdef"]
    run({"faq.jsonl": rows(*each)})
    assert "most of the rows" in run({"faq.jsonl": rows(*each[:2])})[0]["error"]
    assert statuses(run({"faq.jsonl": rows(*each[:2])}, "--missing", "keep")) == ["unchanged"]
    assert statuses(run({"faq.jsonl": rows(*each[:3])})) == ["revised"]
    run({"faq.jsonl": rows(*each[:1])}, "--missing", "withdraw")
    assert in_force() == ["About a."]
