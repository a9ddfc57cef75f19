from datetime import timedelta

import pytest
from django.contrib import admin
from django.utils import timezone

from knowledge.access import Reader
from knowledge.changes.publishing import move
from knowledge.models import Document
from tests.company import write
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.desk import url

LONGER = SHIFTS.replace("8 hours", "12 hours")


def in_force(plant):
    return Reader.of(plant.employee).revisions().filter(document=plant.shifts).values_list("text", flat=True).first()


def days(count):
    return timezone.localdate() + timedelta(days=count)


def test_a_typed_document_is_previewed_and_then_published(plant, editor):
    text = "第1条（目的）\r\n駐車場の利用を定める。<!-- 内部メモ -->\r\n\r\n第2条（料金）\r\n月3,000円とする。"
    preview = editor.open("knowledge_document_add").press("Preview", title="駐車場規程", text=text)
    assert len(preview.all("//ol[contains(@class, 'sections')]//summary")) == 2
    assert not Document.objects.filter(title="駐車場規程").exists()
    assert "Revision 1 is published and in force" in preview.press("Publish")
    stored = Reader.of(plant.employee).revisions().get(title="駐車場規程").text
    assert "\r" not in stored
    assert "内部メモ" not in stored


def test_the_preview_marks_the_change_and_who_refers_to_it(plant, editor):
    page = editor.open("knowledge_document_change", plant.shifts.pk).press("Preview", text=LONGER)
    assert (page.all("//del"), page.all("//ins")) == (["8"], ["12"])
    assert "Referred to by Shift Rules Article 2 Breaks" in page
    assert "8 hours" in in_force(plant)


@pytest.mark.parametrize("button", ["Publish", "Preview"])
def test_the_second_of_two_editors_keeps_their_text_and_overwrites_nothing(plant, editor, manager, button):
    first, second = (desk.open("knowledge_document_change", plant.shifts.pk) for desk in (manager, editor))
    first.press("Publish", text=LONGER)
    page = second.press(button, text=SHIFTS.replace("45 minutes", "60 minutes"))
    assert "Someone else (foreman) saved revision 2" in page
    assert "60 minutes" in page.value("text")
    assert page.all("//del") == ["12", "45"]
    assert in_force(plant) == LONGER.strip()
    page.press("Publish over their wording")
    assert "60 minutes" in in_force(plant)


def test_edit_on_a_page_left_open_starts_from_the_wording_now_in_force(plant, editor):
    [link] = editor.open("knowledge_document_detail", plant.shifts.pk).tree.xpath("//a[.='Edit']/@href")
    write(plant.plant, "shifts", LONGER)
    assert "12 hours" in editor.get(link).value("text")
    assert "not the wording in force" in editor.open("knowledge_document_change", plant.shifts.pk, revision=1)


def test_a_mistake_in_the_form_does_not_hide_the_other_editor(plant, editor):
    form = editor.open("knowledge_document_change", plant.shifts.pk)
    write(plant.plant, "shifts", LONGER)
    assert "Someone else" in form.press("Publish", title="").press("Publish", title="Shifts")


def test_a_scheduled_revision_waits_and_can_be_cancelled(plant, editor):
    page = editor.open("knowledge_document_change", plant.shifts.pk).press("Publish", text=LONGER, effective=days(30))
    assert "Revision 2 will take effect" in page
    assert "8 hours" in in_force(plant)
    assert "Coming into effect Shift Rules" in editor.open("index")
    assert "Revision 2 takes over on" in editor.open("knowledge_document_change", plant.shifts.pk)
    assert editor.open("knowledge_document_change", plant.shifts.pk, revision=2).value("effective") == str(days(30))
    assert "Revision 2 Cancelled" in page.press("Cancel this revision")
    assert "Coming into effect" not in editor.open("index")


def test_a_backdated_wording_says_that_it_is_not_the_one_in_force(plant, editor):
    page = editor.open("knowledge_document_change", plant.shifts.pk).press("Publish", text=LONGER, effective=days(-9))
    assert "A wording with a later date stays in force" in page


def test_an_old_wording_is_compared_and_restored(plant, editor):
    write(plant.plant, "shifts", LONGER)
    assert editor.open("knowledge_document_compare", plant.shifts.pk, 2).all("//ins") == ["12"]
    form = editor.open("knowledge_document_restore", plant.shifts.pk, 1)
    write(plant.plant, "shifts", SHIFTS.replace("8 hours", "9 hours"))
    again = form.press("Restore")
    assert "Someone else saved" in again
    assert "Revision 4 is published" in again.press("Restore")
    assert "8 hours" in in_force(plant)


def test_withdrawing_names_what_refers_to_the_document(plant, editor):
    write(plant.plant, "pay", "# Pay\n\nOvertime starts after the hours in Article 1 of the Shift Rules.")
    asking = editor.act("withdraw", plant.shifts)
    assert "Referred to by Pay" in asking
    assert in_force(plant)
    asking.press("Withdraw")
    assert not in_force(plant)
    assert editor.open("knowledge_document_changelist", state="withdrawn").all("//a[@class='title']") == ["Shift Rules"]
    editor.open("knowledge_document_detail", plant.shifts.pk).press("Reinstate").press("Reinstate")
    assert in_force(plant)


def test_a_bulk_action_on_nothing_returns_to_the_list(editor):
    page = editor.open("knowledge_document_changelist", q="shift").press("Go", action="withdraw")
    assert "Items must be selected" in page
    assert page.value("q") == "shift"


def test_an_action_on_all_that_a_search_found_takes_just_those(plant, root, monkeypatch):
    monkeypatch.setattr(admin.site.get_model_admin(Document), "list_per_page", 1)
    notes = [write(plant.plant, f"note-{n}", f"# Note {n}\n\nText.") for n in range(3)]
    listing = root.open("knowledge_document_changelist", q="note")
    asking = listing.press("Go", action="withdraw", _selected_action=notes[0].pk, select_across=1)
    write(plant.plant, "note-3", "# Note 3\n\nPublished after the page was shown.")
    assert "3 documents were withdrawn" in asking.press("Withdraw")
    assert set(Document.objects.filter(withdrawn=True)) == set(notes)


def test_a_confirmed_action_does_not_depend_on_the_lists_filter(plant, root):
    listing = root.open("knowledge_document_changelist", folder=plant.plant.pk)
    asking = listing.press("Go", action="withdraw", _selected_action=plant.shifts.pk)
    move(None, [plant.shifts], plant.rules)
    assert "1 document was withdrawn" in asking.press("Withdraw")
    assert not in_force(plant)


@pytest.mark.parametrize("model", ["folder", "document", "upload"])
def test_a_list_sorts_by_any_column_and_filters_by_none_that_it_does_not_offer(root, model):
    assert {root.open(f"knowledge_{model}_changelist", o=column).status for column in range(7)} == {200}
    for lookup in ("id__any", "parent", "key", "names", "title__regex"):
        assert root.open(f"knowledge_{model}_changelist", **{lookup: "("}).status == 400


def test_moving_changes_who_reads(plant, root):
    form = root.act("move", plant.shifts)
    assert "1 document was moved" in form.press("Move to another folder", folder=plant.secrets.pk)
    assert not in_force(plant)


def test_a_confirmation_sent_twice_does_no_more_and_can_be_undone(plant, root):
    withdrawing = root.act("withdraw", plant.shifts)
    assert [withdrawing.press("Withdraw").status for _ in range(2)] == [200, 200]
    assert not in_force(plant)
    root.act("reinstate", plant.shifts).press("Reinstate")
    moving = root.act("move", plant.shifts)
    assert [moving.press("Move to another folder", folder=plant.secrets.pk).status for _ in range(2)] == [200, 200]
    assert not in_force(plant)
    root.act("move", plant.shifts).press("Move to another folder", folder=plant.plant.pk)
    assert in_force(plant)


def test_a_confirmation_is_refused_once_someone_has_moved_the_document_out_of_reach(plant, editor):
    asking = editor.act("withdraw", plant.shifts)
    move(None, [plant.shifts], plant.secrets)
    assert asking.press("Withdraw").status == 404
    assert not Document.objects.filter(withdrawn=True).exists()


def test_broken_references_are_counted_and_listed(plant, editor):
    assert "References that point nowhere1" in editor.open("index")
    assert "Article 3 Nights 1. Night pay follows Article 9." in editor.open("knowledge_document_references")
    assert "Points nowhere: Article 9" in editor.open("knowledge_document_detail", plant.shifts.pk)
    write(plant.shifts.folder, plant.shifts.key, "# Shifts\n\nNight pay is double.")
    assert "References that point nowhere" not in editor.open("index")


def test_the_list_is_searched_by_title_id_and_folder(plant, root):
    def titles(**query):
        return root.open("knowledge_document_changelist", **query).all("//a[@class='title']")

    assert titles(q="policy leave") == ["Leave Policy"]
    assert titles(q="travel") == ["出張旅費規程"]
    assert titles(folder=plant.secrets.pk) == ["Zephyr Bonus Plan"]


def test_markup_in_a_document_stays_text(plant, root):
    write(plant.plant, "shifts", "# Shifts\n\n<img src=x onerror=alert(1)>", title="<script>alert(1)</script>")
    for name, *number in (("detail",), ("change",), ("compare", 2), ("restore", 1)):
        page = root.open(f"knowledge_document_{name}", plant.shifts.pk, *number)
        assert not page.tree.xpath("//main//script | //main//img")


@pytest.mark.parametrize("junk", ["", "x", "-1", "9" * 30, "9" * 5000, "\0", "²"])
def test_junk_in_an_address_is_no_server_error(plant, root, junk):
    query = dict.fromkeys(["page", "folder", "parent", "revision", "old", "q", "state", "document"], junk)
    for name, *args in (
        ("knowledge_document_changelist",),
        ("knowledge_folder_changelist",),
        ("knowledge_upload_changelist",),
        ("knowledge_upload_add",),
        ("knowledge_folder_change", junk or "x"),
        ("knowledge_document_add",),
        ("knowledge_document_change", plant.shifts.pk),
        ("knowledge_document_compare", plant.shifts.pk, 1),
        ("knowledge_folder_add",),
        ("knowledge_folder_people", plant.plant.pk),
        ("knowledge_node_detail", junk or "n"),
    ):
        assert root.open(name, *args, **query).status in (200, 400, 404)
    for name in ("q", "state", "folder", "o", "p"):
        assert root.open("knowledge_document_changelist", **{name: junk}).status in (200, 404)
    assert root.post(url("knowledge_document_changelist"), {"action": "move", "_selected_action": junk}).status == 404


def test_a_comparison_keeps_tables(plant, editor):
    for hours in (8, 12):
        write(plant.plant, "shifts", f"| Shift | Hours |\n|---|---|\n| Night | {hours} |")
    assert editor.open("knowledge_document_compare", plant.shifts.pk, 3).all("//td//td/ins") == ["12"]


def test_a_comparison_shows_a_changed_link_address(plant, editor):
    for name in ("old", "new"):
        write(plant.plant, "shifts", f"Use [the form](https://forms.example/{name}) to swap a shift.")
    assert "new" in "".join(editor.open("knowledge_document_compare", plant.shifts.pk, 3).all("//ins"))
