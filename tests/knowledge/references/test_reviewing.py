import pytest

from knowledge.changes.publishing import cancel, move, publish, set_withdrawn
from knowledge.errors import NotFound
from knowledge.models import Document
from knowledge.models.announcements import Announcement
from knowledge.models.review_items import ReviewItem
from knowledge.references.extracting.figures import figures
from knowledge.references.reviewing import count_open, items_for, set_closed
from tests.company import LEAVE, TRAVEL, write
from tests.knowledge.references.conftest import AFTER, BEFORE, PAY, day, on, rules, wording

SATURDAY = rules(*BEFORE).replace("日曜日", "土曜日")
REFERS = [("refers", "pay#1", "就業規則第2条")]


def listed(user, closed=False):
    return list(items_for(user, closed).order_by("pk").values_list("kind", "section", "words"))


def test_one_item_stays_until_it_is_closed(office):
    write(office.labour, "work", SATURDAY)
    write(office.labour, "work", SATURDAY.replace("土曜日", "金曜日"))
    write(office.payroll, "pay", PAY + "\n第2条（賞与）\n年2回。")
    assert (listed(office.clerk), listed(office.author), count_open(office.clerk)) == (REFERS, [], 1)
    keys = [items_for(office.clerk).get().pk]
    for user in (office.author, office.employee, office.outsider):
        with pytest.raises(NotFound):
            set_closed(user, keys, True)
    for user in (office.clerk, office.chief):
        set_closed(user, keys, True)
    assert (listed(office.clerk), items_for(office.chief, True).get().closed_by) == ([], "payclerk")
    set_closed(office.chief, keys, False)
    write(office.labour, "work", SATURDAY)
    set_closed(office.clerk, keys, True)
    assert listed(office.clerk) == REFERS  # The last change had not been seen.


def test_a_renumbering_and_a_removal(office):
    write(office.labour, "work", rules(*AFTER))
    assert listed(office.clerk) == [("renumbered", "pay#1", "就業規則第2条")]
    write(office.labour, "work", rules("hours", "side", "leave"))
    assert listed(office.clerk)[1:] == REFERS


def test_a_scheduled_cause_is_hidden_until_it_is_announced_or_in_force(office):
    revision = write(office.labour, "work", SATURDAY, effective=day(30)).revisions.get(number=2)
    assert (listed(office.clerk), listed(office.admin)) == ([], REFERS)
    with on(30):
        assert listed(office.clerk) == REFERS
    Announcement.objects.create().revisions.add(revision)
    assert listed(office.clerk) == REFERS
    cancel(None, revision)
    assert not ReviewItem.objects.exists()


def test_a_correction_of_the_cause_reopens_only_what_it_touches(office):
    write(office.labour, "work", SATURDAY, effective=day(30))
    set_closed(office.admin, [ReviewItem.objects.get().pk], True)
    write(office.labour, "work", SATURDAY.replace("8時間", "7時間"), effective=day(30))
    assert (listed(office.admin), listed(office.admin, True)) == ([], REFERS)
    write(office.labour, "work", SATURDAY.replace("土曜日", "金曜日"), effective=day(30))
    assert (listed(office.admin), listed(office.admin, True)) == (REFERS, [])
    write(office.labour, "work", rules(*BEFORE, "side"), effective=day(30))
    assert not ReviewItem.objects.exists()


def test_a_change_that_a_later_revision_keeps_is_raised_again(office):
    write(office.labour, "work", SATURDAY, effective=day(30))
    write(office.labour, "work", SATURDAY.replace("8時間", "7時間"), effective=day(60))
    cancel(None, office.work.revisions.get(number=2))
    assert [item.cause.number for item in items_for(office.admin)] == [3]


def test_cancelling_a_renumbering_points_out_its_corrections(office):
    publish(None, [wording("work", rules(*AFTER), day(30)), wording("pay", PAY.replace("第2条", "第3条"), day(30))])
    cancel(None, office.work.revisions.get(number=2))
    assert listed(office.clerk) == [("renumbered", "pay#1", "就業規則第3条")]


def test_a_forbidden_cause_raises_nothing_that_can_be_seen(office):
    write(office.labour, "work", SATURDAY)
    move(None, [office.work], office.secrets)
    assert listed(office.clerk) == []
    with pytest.raises(NotFound):
        set_closed(office.clerk, [ReviewItem.objects.get().pk], True)


def test_a_withdrawal_and_its_undoing(office):
    write(office.payroll, "memo", "# 覚書\n詳細は就業規則による。")
    write(office.labour, "work", rules(*BEFORE).replace("8時間", "7時間"))
    assert listed(office.clerk) == []
    for _ in range(2):
        set_withdrawn(None, [office.work], True)
        assert sorted(listed(office.clerk)) == [("refers", "memo#top", "就業規則"), *REFERS]
        set_withdrawn(None, [office.work], False)
        assert listed(office.clerk) == []


@pytest.mark.parametrize(
    ("title", "text", "words"),
    [
        ("宿泊費の上限は？", "1泊九千円までです。", "九千円"),
        ("FAQ", "出張のホテル代はいくらまでですか。\n\n￥９，０００です。", "¥9,000"),
        ("有給はいつまでに申請しますか", "３日前までです。", "3日"),
        ("Holidays", "You get twenty working days of annual leave.", "twenty working days"),
        ("資格手当は？", "月額9,000円です。", None),
        ("宿泊費の上限は？", "19,000円です。", None),
        ("慶弔休暇の申請は？", "3日前までに申請します。", None),
        ("有給の一斉取得", "5月3日です。", None),
        ("Sick leave", "Sick leave lasts up to 20 days.", None),
    ],
)
def test_an_old_figure_on_the_same_subject(office, title, text, words):
    write(office.payroll, "faq", text, title=title)
    changes = {"work": rules(*BEFORE).replace("3日", "5日"), "travel": TRAVEL.replace("9,000", "12,000")}
    publish(None, [wording(*each) for each in (changes | {"leave": LEAVE.replace("20 days", "25 days")}).items()])
    assert listed(office.clerk) == ([("figure", "faq#top", words)] if words else [])


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("1万2千円、1.2万円、12,000 yen", ["12000円"]),
        ("3ヶ月、三か月、3 months", ["3か月"]),
        ("6割、60％", ["60%"]),
        ("令和9年4月1日、2027年、第3回、毎月25日、9時30分、3分の1", []),
    ],
)
def test_spellings_of_a_figure(text, keys):
    assert [each.key for each in figures("", [text])] == keys


def test_a_scheduled_revision_that_lacks_a_later_fix(office):
    def undone():
        return [(item.cause.number, item.undone_by.number) for item in items_for(office.author).filter(kind="undone")]

    write(office.labour, "work", rules(*BEFORE, "side"), effective=day(30))
    write(office.labour, "work", SATURDAY)
    assert undone() == [(3, 2)]
    write(office.labour, "work", rules(*BEFORE, "home"), effective=day(30))
    assert undone() == [(3, 4)]
    write(office.labour, "work", rules(*BEFORE, "home").replace("日曜日", "土曜日"), effective=day(30))
    assert undone() == []


def test_a_second_document_of_the_same_title(office):
    write(office.labour, "elsewhere", PAY)
    write(office.payroll, "pay2", PAY)
    [item] = items_for(office.admin)
    assert (item.kind, item.document.key, item.cause.document) == ("duplicate", "pay2", office.pay)
    set_withdrawn(None, [Document.objects.get(key="pay")], True)
    assert listed(office.admin) == []
