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
