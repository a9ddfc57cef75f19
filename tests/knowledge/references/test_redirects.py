import pytest

from knowledge.changes import approval, planning
from knowledge.changes.redirects import correct, redirected
from knowledge.errors import Conflict, NotFound
from knowledge.models import ChangeSet
from knowledge.models.review_items import ReviewItem
from tests.company import write
from tests.knowledge.references.conftest import AFTER, PAY, day, on, rules, wording
from tests.knowledge.references.test_meanings import CORRECTED, outdated


def plan(user, *wordings):
    change_set = planning.start(user, "April")
    planning.add_wordings(user, change_set, wordings)
    return change_set


def correct_all(user, change_set):
    correct(user, change_set, {each.revision.pk for each in redirected(user, change_set)})
    assert redirected(user, change_set) == []
    return {revision.document.key: revision.text for revision in change_set.revisions.all()}


def test_a_reader_suggests_the_correction_and_its_managers_approve(office):
    change_set = plan(office.author, wording("work", rules(*AFTER), day(30)))
    [found] = redirected(office.author, change_set)
    assert [(each.words, each.corrected) for each in found.corrections] == [("就業規則第2条", "就業規則第3条")]
    as_first_seen = ChangeSet.objects.get(pk=change_set.pk)
    with pytest.raises(NotFound):
        correct(office.admin, change_set, {found.revision.pk})
    assert correct_all(office.author, change_set)["pay"] == CORRECTED
    with pytest.raises(Conflict):
        correct(office.author, as_first_seen, {found.revision.pk})
    assert approval.send(office.author, change_set).state == "submitted"
    approval.approve(office.chief, change_set)
    assert office.pay.revisions.get(number=2).effective == day(30)
    assert not ReviewItem.objects.exists()
    with on(30):
        assert outdated(office.employee) == []


def test_only_what_the_user_may_see_is_listed_or_built_on(office):
    write(office.secrets, "side", "# 覚書\n就業規則第2条による。")
    write(office.payroll, "pay", PAY + "\n第2条（賞与）\n就業規則第3条の賞与は廃止する。", effective=day(10))
    change_set = plan(office.author, wording("work", rules(*AFTER), day(30)))
    assert redirected(office.clerk, change_set) == []
    assert len(redirected(office.admin, change_set)) == 2
    assert correct_all(office.author, change_set) == {"work": rules(*AFTER), "pay": CORRECTED}
    assert "could not see revision 2" in change_set.changes.get(document=office.pay).notes[-1]


def test_drafts_in_the_set_are_rewritten(office):
    swap = "（振替）\n第2条の休日は、前条の休暇に振り替えない。"
    write(office.labour, "work", rules("hours", "holidays", "leave", swap))
    both = wording("work", rules(*AFTER, "home", swap)), wording("pay", PAY + "\n第2条（賞与）\n年2回。")
    assert correct_all(office.admin, plan(office.admin, *both)) == {
        "work": rules(*AFTER, "home", "（振替）\n第3条の休日は、第4条の休暇に振り替えない。"),
        "pay": CORRECTED + "\n第2条（賞与）\n年2回。",
    }


def test_a_removed_article_is_listed_without_a_correction(office):
    [found] = redirected(office.author, plan(office.author, wording("work", rules("hours", "leave"))))
    assert (found.correctable, found.corrections[0].targets) == (False, [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("就業規則第２条第１項第３号による。", "就業規則第３条第１項第３号による。"),
        ("就業規則第二条ただし書による。", "就業規則第三条ただし書による。"),
        ("就業規則第1条から第3条までによる。", "就業規則第1条から第4条までによる。"),
        ("就業規則第2条及び第3条による。", "就業規則第3条及び第4条による。"),
        ("労基法第2条と就業規則第2条と第2条。就業規則第2条。", "労基法第2条と就業規則第3条と第2条。就業規則第3条。"),
        ("[就業規則](第2条.md)**第2条**による。", "[就業規則](第2条.md)**第3条**による。"),
    ],
)
def test_the_style_is_kept_and_nothing_else_changes(office, before, after):
    text = "# 賃金規程\n第1条（休日）\n{}\n\n第2条（賞与）\n年2回。"
    write(office.payroll, "pay", text.format(before))
    assert correct_all(office.admin, plan(office.admin, wording("work", rules(*AFTER))))["pay"] == text.format(after)


def test_branch_numbers_and_chapters(office):
    write(office.labour, "by", "# 休暇細則\n第1章 休暇\n第1条（年休）甲。\n第1条の2（病休）乙。\n第2条（特休）丙。")
    write(office.payroll, "memo", "# 覚書\n休暇細則第一章、第一条の二第二項及び第二条による。")
    new = "# 休暇細則\n第1章 総則\n第1条（目的）丁。\n第2章 休暇\n第2条（年休）甲。\n"
    new += "第10条（病休）乙。\n第10条の2（特休）丙。"
    texts = correct_all(office.admin, plan(office.admin, wording("by", new)))
    assert texts["memo"] == "# 覚書\n休暇細則第二章、第十条第二項及び第十条の二による。"


def test_english(office):
    def policy(n, first=""):
        return (
            f"# Trip Policy\n{first}## {n} Hotels\n### {n}.1 Rates\n{n}.1.1 Pay less.\n### {n}.2 Claims\nSend receipts."
        )

    memo = (
        "# Memo\nWithin 1 day, see\nSections {0}.1 and {0}.2(a) of the Trip Policy, or section {0} of the Trip Policy."
    )
    write(office.labour, "trip", policy(1))
    write(office.payroll, "memo", memo.format(1))
    change_set = plan(office.admin, wording("trip", policy(2, "## 1 Scope\nIt covers everyone.\n")))
    assert correct_all(office.admin, change_set)["memo"] == memo.format(2)
