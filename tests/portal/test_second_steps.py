"""Announcements, erasure, forms and approval, used together and then changed again."""

from datetime import timedelta

import pytest

from agent.history.visibility import view
from agent.walk import erasing
from knowledge.actions import originals
from knowledge.changes import publishing
from knowledge.models import Document, Folder
from tests.company import write
from tests.office import APRIL, OCTOBER, TRIPS, Office, revision, travel
from tests.portal.admin.desk import Desk


@pytest.fixture
def office(db, monkeypatch):
    return Office(monkeypatch)


def test_a_cancellation_that_needs_approval_warns_of_a_later_revision_with_the_same_changes(office):
    write(office.personnel, "travel", travel("12,000"), effective=APRIL)
    write(office.personnel, "travel", travel("12,000", TRIPS), effective=OCTOBER)
    Folder.objects.update(needs_approval=True)
    change_set = publishing.cancel(office.clerk, revision("travel"))
    assert "Revision 3 is still scheduled" in Desk(office.head).open("knowledge_changeset_detail", change_set.pk)


def test_a_postponement_is_not_approved_unawares_after_the_wording_has_taken_effect(office):
    office.revise_for_april()
    Folder.objects.update(needs_approval=True)
    change_set = publishing.redate(office.clerk, revision("travel"), OCTOBER)
    office.go_to(APRIL + timedelta(days=4))
    assert "has taken effect since" in Desk(office.head).open("knowledge_changeset_detail", change_set.pk)


def test_an_answer_from_a_wording_that_was_then_moved_to_a_coming_day_has_no_dead_link(office):
    write(office.personnel, "travel", travel("12,000"))
    walk = office.ask("宿泊費の上限は？")
    publishing.redate(office.clerk, revision("travel"), APRIL)
    page = (desk := Desk(office.employee)).get(f"/conversations/{walk.conversation}/")
    assert "has since changed" in page
    assert {desk.get(link).status for link in page.tree.xpath("//a[starts-with(@href, '/documents/')]/@href")} <= {200}


def test_the_api_tells_of_a_shared_form(office, run):
    run({"様式第3号.md": "# 様式第3号 出張申請書\n\n| 氏名 | 行先 |\n|---|---|\n| | |\n"}, into="人事")
    originals.share_document(office.clerk, Document.objects.get(title__startswith="様式"), True)
    assert "/sources/" in view(office.employee, office.ask("様式第3号をください")).notice


def test_readers_are_not_shown_an_erased_mark_as_the_message(office):
    office.revise_for_april()
    erasing.erase(office.root, Document.objects.get(key="side-jobs").pk, "個人情報")
    assert "[erased]" not in Desk(office.employee).get("/")
