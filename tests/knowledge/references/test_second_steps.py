"""References and review items, when what they rest on is moved, called off, restored or erased."""

from datetime import date, timedelta

import pytest

from knowledge.access import Reader
from knowledge.changes import publishing
from knowledge.changes.dating import Wording
from knowledge.references import checking, reviewing
from tests.company import write
from tests.office import (
    APRIL,
    HOLIDAY,
    OCTOBER,
    PAST,
    PERSONAL,
    REMOTE,
    RENUMBERED,
    SIDE_JOBS,
    TRIPS,
    Office,
    faq,
    pay,
    regulation,
    revision,
    travel,
)
from tests.portal.admin.desk import Desk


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
