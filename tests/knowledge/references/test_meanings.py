import pytest

from knowledge.access import Reader
from knowledge.changes.publishing import cancel, publish, redate, set_withdrawn
from knowledge.errors import NotFound
from knowledge.models import Document
from knowledge.models.references import Anchor, Mention, OutdatedReferences
from knowledge.references import checking
from knowledge.tasks import sweep
from tests.company import folder, write
from tests.knowledge.references.conftest import AFTER, BEFORE, PAY, day, on, rules, wording
from tests.knowledge.references.test_resolving import linked

CORRECTED = PAY.replace("第2条", "第3条")


def outdated(user):
    return [mention.text for mention in checking.outdated(Reader.of(user))]


def broken(user, **options):
    return [mention.text for mention in checking.broken(Reader.of(user), **options)]


def test_a_reference_follows_its_article_until_it_is_corrected(office):
    user = office.employee
    write(office.labour, "work", rules(*AFTER))
    for text in (PAY, PAY.replace("支給する", "支払う"), PAY.replace("働いた", "勤務した")):
        write(office.payroll, "pay", text)
        assert linked(user, "pay#1") == [">work#2"]
        assert (linked(user, "work#2"), linked(user, "work#2v2")) == (["<pay#1"], [])
        assert outdated(user) == ["就業規則第2条"]
    write(office.payroll, "pay", CORRECTED)
    assert (linked(user, "pay#1"), outdated(user)) == ([">work#2"], [])
    write(office.labour, "work", rules("home", *AFTER))
    assert (linked(user, "pay#1"), outdated(user)) == ([">work#2"], ["就業規則第3条"])
    assert linked(user, "pay#1", day(-1)) == [">work#2"]


def test_a_new_reference_means_todays_number(office):
    write(office.labour, "work", rules(*AFTER))
    write(office.payroll, "pay", PAY + "\n2 副業の収入は就業規則第2条により届け出る。")
    assert linked(office.employee, "pay#1") == [">work#2", ">work#2v2"]


def test_a_removed_article_leaves_a_broken_reference(office):
    write(office.labour, "work", rules("hours", "leave"))
    assert linked(office.employee, "pay#1") == linked(office.employee, "work#3") == []
    assert broken(office.employee) == ["就業規則第2条"]
    write(office.labour, "work", rules(*BEFORE))
    assert (linked(office.employee, "pay#1"), broken(office.employee)) == ([">work#2"], [])


def test_a_number_that_is_gone_is_not_broken_while_its_article_stands(office):
    write(office.labour, "work", rules("holidays"))
    assert (linked(office.employee, "pay#1"), broken(office.employee)) == ([">work#2"], [])


@pytest.mark.parametrize(("words", "corrected"), [("第2条", "第3条"), ("前条", "第3条")])
def test_a_reference_inside_the_renumbered_document(office, words, corrected):
    def publish_with(reference, *before):
        write(office.labour, "work", rules(*before, f"（振替）\n{reference}の休日は振り替えることがある。"))
        [key] = Reader.of(office.employee).sections().filter(label__contains="振替").values_list("key", flat=True)
        return linked(office.employee, key), words in outdated(office.employee)

    assert publish_with(words, "hours", "holidays") == ([">work#2"], False)
    assert publish_with(words, "hours", "side", "holidays", "home") == ([">work#2"], True)
    assert publish_with(corrected, "hours", "side", "holidays", "home") == ([">work#2"], False)


@pytest.mark.parametrize("days", [0, 30, -30])
@pytest.mark.parametrize("order", ["together", "rules first", "pay first"])
@pytest.mark.parametrize("text", [CORRECTED, PAY + "\n第2条（賞与）\n賞与は年2回とする。"])
def test_both_are_revised_in_any_order(office, days, order, text):
    both = [wording("work", rules(*AFTER), day(days)), wording("pay", text, day(days))]
    for wordings in {"together": [both], "rules first": [both[:1], both[1:]], "pay first": [both[1:], both[:1]]}[order]:
        publish(None, wordings)
    for n in (0, 30):
        with on(n):
            assert linked(office.employee, "pay#1") == [">work#2"]


def test_neighbouring_numbers_are_not_mistaken_for_each_other(office):
    write(office.payroll, "pay", "# 賃金規程\n第1条 就業規則第2条及び第3条の日は無給とする。")
    write(office.labour, "work", rules(*AFTER))
    write(office.payroll, "pay", "# 賃金規程\n第1条 就業規則第3条及び第4条の日は無給とする。")
    assert (linked(office.employee, "pay#1"), outdated(office.employee)) == ([">work#2", ">work#3"], [])


def test_a_document_imported_late_means_the_numbers_of_its_own_day(office):
    write(office.labour, "work", rules(*AFTER), effective=day(-100))
    write(office.payroll, "old", "# 覚書\n就業規則第2条による。", effective=day(-200))
    write(office.payroll, "new", "# 通知\n就業規則第2条による。", effective=day(-50))
    assert (linked(office.employee, "old#top"), linked(office.employee, "new#top")) == ([">work#2"], [">work#2v2"])


def test_a_scheduled_wording_does_not_mean_numbers_that_came_after_it_was_written(office):
    write(office.payroll, "memo", "# 覚書\n就業規則第2条による。", effective=day(60))
    write(office.labour, "work", rules(*AFTER), effective=day(30))
    with on(60):
        assert linked(office.employee, "memo#top") == [">work#2"]


@pytest.mark.parametrize("undo", [cancel, lambda user, revision: redate(user, revision, day(200))])
def test_a_correction_outlives_the_renumbering_that_it_was_for(office, undo):
    publish(None, [wording("work", rules(*AFTER), day(30)), wording("pay", CORRECTED, day(30))])
    undo(None, office.work.revisions.get(number=2))
    with on(30):
        assert (linked(office.employee, "pay#1"), outdated(office.employee)) == ([">work#2"], ["就業規則第3条"])


def test_a_chapter_and_a_range_take_in_new_articles(office):
    first = "# 休暇細則\n第1章 総則\n第1条（目的）甲。\n第2章 休暇\n第2条（年休）乙。\n第3条（病休）丙。"
    write(office.labour, "by", first)
    write(office.payroll, "memo", "# 覚書\n第1条 休暇細則第2章による。\n第2条 休暇細則第2条から第3条までによる。")
    write(office.labour, "by", first.replace("第3条", "第2条の2（特休）丁。\n第3条"))
    assert linked(office.employee, "memo#1") == linked(office.employee, "memo#2") == [">by#2", ">by#2-2", ">by#3"]
    assert outdated(office.employee) == []


def test_rows_follow_their_article(office):
    place = folder("規程集", office.rules)
    write(place, "r1", "日曜日とする。", title="休日規程 第1条 休日")
    write(place, "memo", "休日規程第1条による。", title="覚書")
    write(place, "r1", "日曜日とする。", title="休日規程 第2条 休日")
    write(place, "r0", "この規程は休日を定める。", title="休日規程 第1条 目的")
    assert linked(office.employee, "memo#top") == [">r1#1"]


def test_a_regulation_that_is_uploaded_anew_takes_over(office):
    set_withdrawn(None, [office.work], True)
    assert broken(office.employee) == ["就業規則第2条"]
    write(office.labour, "again", rules(*BEFORE))
    assert (linked(office.employee, "pay#1"), broken(office.employee)) == ([">again#2"], [])


def test_a_forbidden_history_changes_nothing(office):
    write(office.secrets, "hidden", rules("hours", "holidays"), effective=day(-400))
    write(office.secrets, "hidden", rules("hours"))
    set_withdrawn(None, [office.work], True)
    write(office.labour, "again", rules(*BEFORE))
    assert (linked(office.employee, "pay#1"), broken(office.employee)) == ([">again#2"], [])


def test_an_editor_can_say_that_the_new_article_is_meant(office):
    write(office.payroll, "pay", PAY + "\n第2条（賞与）\n年2回。", effective=day(30))
    write(office.labour, "work", rules(*AFTER))
    [mention] = checking.outdated(Reader.of(office.clerk))
    with pytest.raises(NotFound):
        checking.confirm(office.author, mention.pk)
    for _ in range(2):
        checking.confirm(office.clerk, mention.pk)
    for n in (0, 30):
        with on(n):
            assert (linked(office.employee, "pay#1"), outdated(office.employee)) == ([">work#2v2"], [])


def test_a_dismissal_lasts_while_the_words_do(office):
    text = PAY + "\n第2条（旅費）\n転勤規程第9条による。"
    write(office.payroll, "pay", text)
    [mention] = checking.broken(Reader.of(office.clerk))
    for user in (office.author, office.employee, office.outsider):
        with pytest.raises(NotFound):
            checking.set_dismissed(user, mention.pk, True)
    for _ in range(2):
        checking.set_dismissed(office.clerk, mention.pk, True)
    write(office.payroll, "pay", text.replace("第2条（旅費）", "第2条（賞与）\n年2回。\n第3条（旅費）"))
    assert (broken(office.clerk), broken(office.clerk, dismissed=True)) == ([], ["転勤規程第9条"])
    checking.set_dismissed(office.clerk, checking.broken(Reader.of(office.clerk), dismissed=True).get().pk, False)
    assert broken(office.clerk) == ["転勤規程第9条"]


def test_the_sweep_records_again_what_an_earlier_version_stored(office):
    write(office.labour, "work", rules(*AFTER))
    write(office.payroll, "pay", PAY.replace("支給する", "支払う"))
    counts = Anchor.objects.count(), Mention.objects.count()
    Mention.objects.update(written=None)
    OutdatedReferences.objects.bulk_create(OutdatedReferences(document=each) for each in Document.objects.all())
    assert linked(office.employee, "pay#1") == [">work#2v2"]
    sweep()
    assert linked(office.employee, "pay#1") == [">work#2"]
    assert (Anchor.objects.count(), Mention.objects.count(), OutdatedReferences.objects.count()) == (*counts, 0)


def test_an_article_number_does_not_lead_to_a_numbered_item(office):
    text = "# 手引\n## １ 意義\n甲。\n## ２ 内容\n乙。\n# 第1章 総則\n第1条 第2条及び労基則第1条による。\n第2条 丙。"
    write(office.labour, "guide", text)
    write(office.labour, "notice", "# 通知\n## 1. 目的\n甲。\n## 2. 対象\n第1条による。")
    assert (linked(office.employee, "guide#1"), linked(office.employee, "notice#2")) == ([">guide#2"], [])
    assert broken(office.employee) == []


def test_an_ordinance_and_a_documents_own_kind_are_not_broken(office):
    text = "第1条 服務規程に定める。クレーン規則（昭和47年労働省令第34号）による。\n第2条 クレーン規則第5条。"
    write(office.labour, "model", text, title="モデル服務規程")
    assert broken(office.employee) == []


def test_a_reference_that_was_broken_at_first_remembers_what_it_came_to_mean(office):
    write(office.payroll, "memo", "# 覚書\n就業規則第4条による。")
    write(office.labour, "work", rules(*BEFORE, "home"))
    write(office.labour, "work", rules(*AFTER, "home"))
    assert linked(office.employee, "memo#top") == [">work#4"]


def test_looking_ahead_takes_no_account_of_a_hidden_wording(office):
    write(office.labour, "work", rules(*AFTER), effective=day(10))
    write(office.payroll, "memo", "# 覚書\n就業規則第3条による。", effective=day(20))
    assert linked(office.clerk, "memo#top", day(30)) == [">work#3"]
    assert linked(office.admin, "memo#top", day(30)) == linked(office.admin, "pay#1", day(30)) == [">work#2"]
