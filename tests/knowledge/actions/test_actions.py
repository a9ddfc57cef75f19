from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from knowledge.access import Reader, folder_ids
from knowledge.actions.documents import take_effect
from knowledge.actions.folders import delete_folder, save_folder, set_grant
from knowledge.changes import publishing
from knowledge.changes.dating import Wording
from knowledge.changes.importing import Import
from knowledge.changes.publishing import publish
from knowledge.errors import NotFound, Refused
from knowledge.models import Document, Folder, Level, Revision
from knowledge.parsing.drafts import File
from knowledge.tree.compiling import compile_now
from tests.company import LEAVE, folder, group, person, write


def in_force(user, key="leave", as_of=None):
    return Reader.of(user, as_of).revisions().get(document__key=key).number


def test_grants_are_inherited_until_a_folder_is_restricted(company):
    open_child, closed_child = folder("Open", company.rules), folder("Below", company.secrets)
    folder("New at the top")
    assert folder_ids(company.employee) == {company.rules.pk, open_child.pk}
    assert folder_ids(person("clerk", "HR")) == {company.secrets.pk, closed_child.pk}
    assert folder_ids(company.employee, Level.EDIT) == folder_ids(company.outsider) == set()


def test_a_scheduled_revision_takes_over_on_its_day_unless_cancelled(company):
    today = timezone.localdate()
    for days in (5, 9):
        write(company.rules, "leave", LEAVE.replace("20", str(days)), effective=today + timedelta(days=days))
    publishing.cancel(None, Revision.objects.get(number=3))
    assert in_force(company.employee) == 1
    assert Reader.of(company.employee).history().filter(document=company.leave).count() == 1
    with patch("django.utils.timezone.localdate", lambda: today + timedelta(days=10)):
        assert in_force(company.employee) == 2
        take_effect()
        assert in_force(company.employee, as_of=today) == 1
    assert not Document.objects.exclude(due=None).exists()


def test_the_same_text_changes_nothing_and_restoring_makes_a_new_revision(company):
    write(company.rules, "leave", LEAVE)
    assert in_force(company.employee) == 1
    write(company.rules, "leave", LEAVE.replace("20", "25"))
    write(company.rules, "leave", LEAVE)
    assert in_force(company.employee) == 3


def test_an_editor_cannot_overwrite_a_save_that_they_have_not_seen(company):
    publish(None, [Wording(company.leave, "Leave", "First", basis=1)])
    with pytest.raises(Refused, match="Someone else"):
        publish(None, [Wording(company.leave, "Leave", "Second", basis=1)])


@pytest.mark.parametrize("key", ["leave", "new", "a#b", "", " x"])
def test_one_bad_wording_stores_none(company, key):
    with pytest.raises(Refused, match="ID"):
        publish(None, [Wording(Document(key=each, folder=company.rules), "T", "Text") for each in ("new", key)])
    assert not Document.objects.filter(key="new").exists()


def test_a_manager_of_one_folder_cannot_reach_beyond_it(company):
    own = folder("Own", company.rules, restricted=True, managers=["Leads"])
    lead, mine = person("lead", "Leads", "Staff"), write(own, "mine", "# Mine\n\nText")
    for attempt in (
        lambda: set_grant(lead, company.secrets, group("Leads"), Level.READ),
        lambda: publishing.move(lead, [company.bonus], own),
        lambda: publishing.move(lead, [mine], company.rules),
        lambda: publishing.set_withdrawn(lead, [company.leave], True),
        lambda: publish(lead, [Wording(company.leave, "T", "Text")]),
        lambda: save_folder(lead, Folder(pk=company.secrets.pk, name="Taken", parent=own)),
        lambda: save_folder(lead, Folder(name="Top")),
        lambda: delete_folder(lead, company.secrets),
    ):
        with pytest.raises(NotFound):
            attempt()


def test_a_folder_cannot_hold_itself_or_vanish_with_its_documents(company):
    with pytest.raises(Refused, match="empty"):
        delete_folder(None, company.secrets)
    company.rules.parent = company.secrets
    with pytest.raises(Refused, match="into itself"):
        save_folder(None, company.rules)


def test_an_article_of_the_supplement_does_not_pass_for_a_main_one(company):
    text = "# 規則\n\n第1条 目的を定める。\n\n第2条 範囲を定める。\n\n"
    text += "附則\n\n第1条 四月に施行する。\n\n第2条 旧規則は廃止する。"
    sections = write(company.rules, "rule", text).revisions.get().sections.order_by("position")
    assert [section.heading for section in sections][-4:] == [
        "規則 第1条",
        "規則 第2条",
        "規則 附則 第1条",
        "規則 附則 第2条",
    ]


def test_only_a_change_that_readers_can_see_makes_their_caches_old(company):
    def stamp_after(text):
        [report] = Import(None, ("Notes",), readers="Staff").run([File("note.md", data=text)])
        assert not report["error"]
        return Reader.of(company.employee).version

    first = stamp_after(b"# Note\nOne.")
    assert stamp_after(b"# Note\nOne.") == first
    second = stamp_after(b"# Note\nTwo.")
    compile_now()
    assert first < second < Reader.of(company.employee).version


def test_a_move_cannot_push_subfolders_past_the_deepest_level(db, monkeypatch):
    monkeypatch.setattr("knowledge.actions.folders.MAX_DEPTH", 3)
    moving, shelf = folder("Moving"), folder("Shelf", folder("Room"))
    folder("Inside", moving)
    moving.parent = shelf
    with pytest.raises(Refused, match="3 deep"):
        save_folder(None, moving)
    moving.parent = shelf.parent
    save_folder(None, moving)
