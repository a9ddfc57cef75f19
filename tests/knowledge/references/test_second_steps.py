"""References and review items, when what they rest on is moved, called off, restored or erased."""

from datetime import date, timedelta

import pytest
from django.utils import timezone

from agent.walk import erasing
from knowledge.access import Reader
from knowledge.actions.documents import take_effect
from knowledge.changes import announcing, approval, planning, publishing, redirects
from knowledge.changes.dating import Wording
from knowledge.models import Document, Revision
from knowledge.references import checking, raising, resolving, reviewing
from tests.company import folder, person, write
from tests.portal.admin.desk import Desk

YEAR = timezone.localdate().year + 1
PAST, APRIL, OCTOBER = date(2020, 4, 1), date(YEAR, 4, 1), date(YEAR, 10, 1)
PURPOSE, HOLIDAY = ("目的", "この規程は社員の処遇を定める。"), ("休日", "法定休日は日曜日とする。")
REMOTE, TRIPS = ("在宅勤務", "在宅勤務は週2日まで認める。"), ("出張", "出張は所属長が命じる。")
PERSONAL = ("振込先", "山田太郎 普通1234567")


def regulation(title, *articles):
    numbered = enumerate([PURPOSE, *articles], 1)
    return f"# {title}\n\n" + "".join(f"## 第{n}条（{caption}）\n\n{text}\n\n" for n, (caption, text) in numbered)


def travel(yen, *more):
    return regulation(
        "旅費規程", ("宿泊費", f"宿泊費は1泊{yen}円を上限とする。"), ("日当", "日当は1日2,500円とする。"), *more
    )


def pay(article, rate=35):
    return regulation(
        "給与規程", ("休日手当", f"就業規則第{article}条の法定休日の勤務には、{rate}%の割増賃金を支払う。")
    )


def faq(yen):
    return f"# 出張FAQ\n\n宿泊費は{yen}円までです。\n"


WORK, RENUMBERED = regulation("就業規則", HOLIDAY, TRIPS), regulation("就業規則", REMOTE, HOLIDAY, TRIPS)
SIDE_JOBS = regulation("副業規程", ("制限", "副業は、就業規則第3条の休日には行わない。"))


def revision(key, number=2):
    return Revision.objects.get(document__key=key, number=number)


class Office:
    """The clerk edits 就業規則 and 旅費規程. The payer edits 給与規程 and the FAQ, which depend on them."""

    def __init__(self, monkeypatch):
        self.monkeypatch = monkeypatch
        self.personnel = folder("人事", readers=["Staff"], editors=["Clerks"], managers=["Heads"])
        self.payroll = folder("給与", readers=["Staff"], editors=["Payers"], managers=["Heads"])
        self.work = write(self.personnel, "work", WORK, effective=PAST)
        self.travel = write(self.personnel, "travel", travel("9,000"), effective=PAST)
        self.pay = write(self.payroll, "pay", pay(2), effective=PAST)
        write(self.payroll, "faq", faq("9,000"), effective=PAST)
        self.employee, self.root = person("employee", "Staff"), person("root", is_staff=True, is_superuser=True)
        self.clerk, self.payer, self.head = (
            person(name, "Staff", name.title() + "s", is_staff=True) for name in ("clerk", "payer", "head")
        )

    def revise_for_april(self):
        """A new 第2条 with its correction in 給与規程, a new regulation, and a higher hotel limit, all announced."""
        change_set, new = planning.start(self.clerk, "春の改定"), Document(key="side-jobs", folder=self.personnel)
        texts = (
            (self.work, "就業規則", RENUMBERED),
            (self.travel, "旅費規程", travel("12,000")),
            (new, "副業規程", SIDE_JOBS),
        )
        planning.add_wordings(self.clerk, change_set, [Wording(*each, APRIL) for each in texts])
        wrong = {each.revision.pk for each in redirects.redirected(self.clerk, change_set)}
        redirects.correct(self.clerk, change_set, wrong)
        approval.approve(self.head, approval.send(self.clerk, change_set))
        announcing.announce(self.head, list(change_set.revisions.values_list("pk", flat=True)), "春の改定です")

    def go_to(self, day):
        def localdate(moment=None):
            return timezone.localtime(moment).date() if moment else day

        self.monkeypatch.setattr("django.utils.timezone.localdate", localdate)
        take_effect()

    def targets(self, key):
        reader = Reader.of(self.employee)
        found = resolving.links_of(reader, reader.sections().filter(revision__document__key=key))
        return [link.section.label for links in found.values() for link in links if not link.incoming]

    def to_review(self, key):
        return [item.kind for item in reviewing.items_for(self.root) if item.document.key == key]

    def erase(self, document, number):
        erasing.erase(self.root, document.pk, "個人情報", [number])


@pytest.fixture
def office(db, monkeypatch):
    return Office(monkeypatch)


@pytest.mark.parametrize("second_step", ["cancel", "correct", "postpone"])
def test_a_faq_that_followed_an_announced_figure_is_reviewed_when_that_does_not_come(office, second_step):
    office.revise_for_april()
    write(office.payroll, "faq", faq("12,000"), effective=APRIL)
    reviewing.set_closed(office.payer, [item.pk for item in reviewing.items_for(office.payer)], True)
    if second_step == "cancel":
        publishing.cancel(office.clerk, revision("travel"))
    elif second_step == "correct":
        write(office.personnel, "travel", travel("11,000"), effective=APRIL)
    else:
        publishing.redate(office.clerk, revision("travel"), OCTOBER)
    office.go_to(APRIL)
    assert office.to_review("faq") == ["figure"]


@pytest.mark.parametrize("day", [APRIL, OCTOBER])
def test_a_reference_keeps_its_article_when_the_renumbering_that_it_came_with_is_postponed(office, day):
    office.revise_for_april()
    publishing.redate(office.clerk, revision("work"), OCTOBER)
    office.go_to(day)
    assert ["休日" in label for label in office.targets("side-jobs")] == [True]


def test_erasing_the_wording_that_a_reference_was_written_for_does_not_redirect_it(office):
    write(office.personnel, "work", RENUMBERED)
    assert office.targets("pay") == ["第3条（休日）"]
    office.erase(office.work, 1)
    write(office.payroll, "pay", pay(2, rate=40))
    assert (office.targets("pay"), office.to_review("pay")) == (["第3条（休日）"], ["renumbered"])
    assert [each.text for each in checking.outdated(Reader.of(office.payer))] == ["就業規則第2条"]
    write(office.personnel, "work", RENUMBERED.replace("日曜日", "土曜日"))
    assert "refers" in office.to_review("pay")


def test_erasing_the_wording_that_a_reference_was_first_written_in_does_not_redirect_it(office):
    write(office.personnel, "work", RENUMBERED, effective=date(2022, 4, 1))
    write(office.payroll, "pay", pay(2, rate=40))
    assert office.targets("pay") == ["第3条（休日）"]
    office.erase(office.pay, 1)
    assert office.targets("pay") == ["第3条（休日）"]


def test_erasing_a_renumbering_does_not_silently_redirect_its_correction(office):
    office.revise_for_april()
    office.erase(office.work, 2)
    office.go_to(APRIL)
    assert office.targets("pay") == ["第2条（休日）"]
    assert office.to_review("pay") == ["renumbered"]


def test_a_restored_reference_means_what_it_meant(office):
    write(office.personnel, "work", RENUMBERED, effective=date(2022, 4, 1))
    write(office.payroll, "pay", pay(3, rate=40), effective=date(2022, 4, 1))
    Desk(office.payer).open("knowledge_document_restore", office.pay.pk, 1).press("Restore")
    assert checking.outdated(Reader.of(office.payer)).count() == 1
    assert office.targets("pay") == ["第3条（休日）"]


@pytest.mark.parametrize("second_step", ["postpone", "postpone in the editor", "bring forward", "correct"])
def test_a_correction_that_no_longer_fits_its_renumbering_is_reviewed(office, second_step):
    office.revise_for_april()
    day = APRIL - timedelta(days=60) if second_step == "bring forward" else APRIL
    if second_step == "correct":  # The new article goes to the end instead.
        write(office.personnel, "work", regulation("就業規則", HOLIDAY, TRIPS, REMOTE), effective=APRIL)
    elif second_step == "postpone in the editor":
        publishing.publish(office.clerk, [Wording(office.work, "就業規則", RENUMBERED, OCTOBER, replaces=2)])
    else:
        publishing.redate(office.clerk, revision("work"), OCTOBER if second_step == "postpone" else day)
    office.go_to(day)
    assert "renumbered" in office.to_review("pay")


def test_review_items_outlive_an_erased_wording_whose_change_stays(office):
    write(office.personnel, "travel", travel("12,000", PERSONAL))
    write(office.personnel, "travel", travel("12,000"))
    assert office.to_review("faq") == ["figure"]
    office.erase(office.travel, 2)
    assert office.to_review("faq") == ["figure"]


def test_erasing_a_correction_does_not_silently_call_off_the_revision_that_it_replaced(office):
    office.revise_for_april()
    write(office.personnel, "travel", travel("12,000", PERSONAL), effective=APRIL)
    office.erase(office.travel, 3)
    assert revision("travel").scheduled
    assert office.to_review("faq") == ["figure"]
    write(office.personnel, "travel", travel("13,000"), effective=OCTOBER)
    assert sorted(office.travel.revisions.values_list("number", flat=True)) == [1, 2, 4]


def test_what_depends_on_a_document_that_ends_is_reviewed(office):
    publishing.redate(office.clerk, revision("travel", 1), PAST, APRIL - timedelta(days=1))
    assert office.to_review("faq") == []
    office.go_to(APRIL)
    raising.raise_for_ended([office.travel, office.work])
    assert (office.to_review("faq"), office.to_review("pay")) == (["figure"], [])
    publishing.redate(office.clerk, revision("travel", 1), PAST)
    assert office.to_review("faq") == []
    publishing.redate(office.clerk, revision("travel", 1), PAST, PAST)
    assert office.to_review("faq") == ["figure"]


def test_a_reference_whose_article_is_erased_is_reviewed(office):
    write(office.personnel, "work", regulation("就業規則", TRIPS))
    office.erase(office.work, 1)
    assert office.to_review("pay") == ["refers"]


def test_a_faq_is_still_reviewed_after_a_second_correction(office):
    write(office.personnel, "travel", travel("12,000"), effective=APRIL)
    write(office.payroll, "faq", faq("12,000"), effective=APRIL)
    for yen in ("11,000", "10,000"):
        write(office.personnel, "travel", travel(yen), effective=APRIL)
    assert [item.words for item in reviewing.items_for(office.root)] == ["12,000円"]


def test_a_renumbering_that_is_brought_forward_does_not_redirect_what_was_written_for_the_old_numbers(office):
    write(office.personnel, "work", RENUMBERED, effective=OCTOBER)
    write(office.payroll, "side-jobs", SIDE_JOBS.replace("第3条の", "第2条の"), effective=APRIL)
    publishing.redate(office.clerk, revision("work"), APRIL)
    office.go_to(APRIL)
    assert (office.targets("side-jobs"), office.to_review("side-jobs")) == (["第3条（休日）"], ["renumbered"])
