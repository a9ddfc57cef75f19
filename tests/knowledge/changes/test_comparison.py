import pytest

from knowledge.changes.comparison import compare
from tests.company import write

OLD = (
    "# 規則\n第1条（目的）定める。\n第2条（制服）着用する。\n第3条（日当）日当は10,000円とする。\n第4条（休日）日曜日。"
)
NEW = (
    "# 規則\n第1条（目的）定める。\n第2条（日当）日当は12,000円とする。\n第3条（休日）日曜日。\n第4条（副業）届け出る。"
)


def test_articles_are_paired_by_identity_and_figures_are_marked_whole(company):
    write(company.rules, "rules", OLD)
    old, new = (each.sections.all() for each in write(company.rules, "rules", NEW).revisions.order_by("number"))
    rows = compare(old, new)
    assert [row.status for row in rows] == ["same", "removed", "changed", "renumbered", "added"]
    assert (rows[2].old.label, rows[2].new.label) == ("第3条（日当）", "第2条（日当）")
    assert rows[2].old_text == [("日当は", False), ("10,000", True), ("円とする。", False)]
    assert rows[2].new_text == [("日当は", False), ("12,000", True), ("円とする。", False)]
    assert rows[2].labels[1] == [("第", False), ("2", True), ("条（日当）", False)]


A, B, C = "第1条（目的）定める。", "第2条（始業）九時とする。", "第3条（休日）日曜日とする。"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["第1章 総則", A, "第2章 勤務", B, C], []),
        (["第1章 総則", A, "第2章 労働時間", B, C], [(1, "第2章 勤務", "第2章 労働時間")]),
        (["第1章 総則", A, "第2章 勤務", B, "第3章 休日", C], [(2, "", "第3章 休日")]),
        (["第1章 総則", A, B, C], [(1, "第2章 勤務", "")]),
        (["第1章 総則", A, B, "第2章 勤務", C], [(1, "第2章 勤務", "第1章 総則")]),
        (["第1章 総則", A, "第2章 始業", B, "第3章 勤務", C], [(1, "第2章 勤務", "第2章 始業"), (2, "", "第3章 勤務")]),
    ],
    ids=["unchanged", "renamed", "added", "removed", "article moved", "split"],
)
def test_a_chapter_that_differs_is_listed_once(company, lines, expected):
    write(company.rules, "rules", "\n".join(["# 規則", "第1章 総則", A, "第2章 勤務", B, C]))
    revisions = write(company.rules, "rules", "\n".join(["# 規則", *lines])).revisions
    rows = compare(revisions.earliest("number").sections.all(), revisions.latest("number").sections.all())
    found = [
        (n, *("".join(span.text for span in side) for side in pair))
        for n, row in enumerate(rows)
        for pair in row.headings
    ]
    assert found == expected
    assert [n for n, row in enumerate(rows) if row.status != "same"] == [n for n, *_ in expected]
