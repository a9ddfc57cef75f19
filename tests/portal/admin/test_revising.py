"""The second steps of a revision in admin: correcting, postponing, cancelling, colleagues and lost sessions."""

from unittest.mock import patch

import pytest
from django.test import Client

from knowledge.models import ChangeSet, Document, Revision, Source
from knowledge.models.uploads import Upload
from tests.company import write
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.desk import Desk, url
from tests.portal.admin.test_documents import LONGER, days, in_force
from tests.portal.admin.test_uploads import PARKING, upload, worked

RAISED = PARKING.replace("3,000", "4,500")


def edit(desk, plant, revision=None, button="Publish", **typed):
    query = {"revision": revision} if revision else {}
    return desk.open("knowledge_document_change", plant.shifts.pk, **query).press(button, **typed)


def standings(document):
    return [each.standing for each in document.revisions.order_by("number")]


def parking():
    return Document.objects.get(key="parking")


def test_a_corrected_draft_is_never_the_old_wording(plant, editor):
    edit(editor, plant, text=SHIFTS.replace("8 hours", "500 hours"), effective=(day := days(9)))
    edit(editor, plant, 2, text=LONGER)
    assert editor.open("knowledge_document_compare", plant.shifts.pk, 3).all("//del") == ["8"]
    with patch("django.utils.timezone.localdate", lambda *_: day):
        reader = Desk(plant.employee)
        assert reader.get("/changes/shifts").all("//del") == ["8"]
        assert reader.get("/documents/shifts?revision=2").status == 404


def test_a_new_date_postpones_unless_it_is_a_further_revision(plant, editor):
    edit(editor, plant, text=LONGER, effective=days(9))
    assert "It replaces revision 2" in edit(editor, plant, 2, effective=days(20))
    edit(editor, plant, 3, text=LONGER + "More.", effective=days(40), further="on")
    assert standings(plant.shifts) == ["in_force", "superseded", "scheduled", "scheduled"]


def test_a_typed_supplement_schedules_the_wording(plant, editor):
    page = edit(editor, plant, button="Preview", text=f"{LONGER}\nThis policy takes effect on {days(9)}.")
    assert "from the document: “This policy takes effect" in page
    assert not ChangeSet.objects.exclude(state="applied").exists()
    assert "Revision 2 will take effect" in page.press("Publish")


def test_an_editor_hears_that_the_revision_was_cancelled_meanwhile(plant, editor, manager):
    edit(editor, plant, text=LONGER, effective=days(9))
    form = editor.open("knowledge_document_change", plant.shifts.pk, revision=2)
    manager.open("knowledge_document_detail", plant.shifts.pk).press("Cancel this revision")
    page = form.press("Publish", text=LONGER + "More.")
    assert "Someone else (foreman) changed this document while you were editing: Cancellation" in page
    assert standings(plant.shifts) == ["in_force", "cancelled"]


def test_a_page_left_open_overnight_does_not_undo_what_took_effect(plant, editor):
    edit(editor, plant, text=LONGER, effective=(day := days(1)))
    form = editor.open("knowledge_document_change", plant.shifts.pk)
    with patch("django.utils.timezone.localdate", lambda *_: day):
        page = form.press("Publish", text=SHIFTS.replace("45", "60"))
        assert ("Revision 2 took effect while" in page, page.all("//del")) == (True, ["12", "45"])
        assert "Revision 3 is published" in page.press("Publish", text=LONGER.replace("45", "60"))


def test_a_stored_date_is_corrected_and_put_back(plant, editor, manager):
    edit(editor, plant, text=LONGER)
    form, stale = (desk.open("knowledge_document_dates", plant.shifts.pk, 2) for desk in (editor, manager))
    assert all("were saved" in form.press("Save", effective=days(9)) for _ in range(2))
    assert "8 hours" in in_force(plant)
    assert "Someone else" in stale.press("Save", ends=days(30))
    editor.open("knowledge_document_dates", plant.shifts.pk, 2).press("Save", effective=days(0))
    assert "12 hours" in in_force(plant)


def test_restore_and_upload_name_the_scheduled_revision_that_will_undo_them(plant, editor):
    upload(editor, {"parking.md": PARKING.encode()}, preview=False)
    write(None, "parking", RAISED)
    write(None, "parking", RAISED + "\n第3条（洗車）\n禁止する。", effective=days(9))
    assert "Revision 3 takes over on" in editor.open("knowledge_document_restore", parking().pk, 1)
    assert "Revision 3 takes over on" in upload(editor, {"parking.md": PARKING.replace("3,000", "5,000").encode()})


@pytest.mark.parametrize("button", ["Publish", "Save as a draft"])
def test_a_double_click_does_it_once(plant, editor, button):
    before = ChangeSet.objects.count()
    new, old = editor.open("knowledge_document_add"), editor.open("knowledge_document_change", plant.shifts.pk)
    for form, text in ((new, PARKING), (old, LONGER)):
        first, second = (form.press(button, title="Rules", text=text) for _ in range(2))
        assert (second.address, second.all("//*[@role='alert']")) == (first.address, [])
    assert (ChangeSet.objects.count(), Revision.objects.filter(title="Rules").count()) == (before + 2, 2)


def test_text_sent_after_the_session_has_ended_is_kept(plant, editor):
    form = editor.open("knowledge_document_change", plant.shifts.pk)
    editor.client.logout()
    kept = form.press("Publish", text=LONGER, effective=days(9)).press("Continue")
    assert (kept.value("text").strip(), plant.shifts.revisions.count()) == (LONGER.strip(), 1)
    editor.client.force_login(plant.editor)
    assert "Revision 2 will take effect" in kept.press("Continue").press("Publish")


def test_a_form_with_an_old_token_keeps_its_text_and_publishes_nothing(plant, editor):
    editor.client = Client(enforce_csrf_checks=True)
    editor.client.force_login(plant.editor)
    page = editor.post(url("knowledge_document_change", plant.shifts.pk), {"text": "</textarea>Mine", "publish": ""})
    assert (page.status, page.value("text").strip()) == (403, "</textarea>Mine")
    assert not page.tree.xpath("//*[@name='publish']")


def test_a_preview_does_not_undo_a_colleagues_edit(plant, editor):
    upload(editor, {"parking.md": PARKING.encode()}, preview=False)
    preview = upload(editor, {"parking.md": RAISED.encode()})
    write(None, "parking", PARKING.replace("利用", "使用"))
    page = preview.press("Publish")
    assert "Someone else has changed “駐車場規程”" in page
    assert parking().revisions.applied().count() == 2
    again = worked(page.press("Preview again"))
    assert "was edited here" in again
    assert "altered since you opened it" in preview.press("Publish")
    again.press("Publish")
    assert standings(parking()) == ["replaced", "replaced", "in_force"]


def test_two_people_previewing_one_new_file_make_one_document(plant, editor, manager):
    first, second = (upload(desk, {"parking.md": PARKING.encode()}) for desk in (editor, manager))
    first.press("Publish")
    assert "parking.md Unchanged" in worked(second.press("Publish").press("Preview again"))
    assert Document.with_drafts.filter(title="駐車場規程").count() == 1


def test_a_new_version_revises_its_document_whatever_it_is_called(plant, editor):
    [link] = editor.open("knowledge_document_detail", plant.shifts.pk).tree.xpath("//a[.='Upload a new version']/@href")
    upload(editor, {"parking.md": PARKING.encode()}, form=editor.get(link)).press("Publish")
    assert in_force(plant) == PARKING.strip()


@pytest.mark.parametrize("preview", ["on", False])
def test_a_clash_is_named_and_answered(plant, editor, preview):
    files = {"parking.md": PARKING.encode(), "parking (1).md": RAISED.encode(), "z.md": b"# Z\n\nText."}
    page = upload(editor, files, preview=preview)
    assert "different wordings of one document: parking (1).md, parking.md" in page
    assert "Uploads with a question for you1" in editor.open("index")
    assert "Choose an answer" in page.press("Answer and preview")
    answered = worked(page.press("Answer and preview", **{"file-0": 0}))
    assert "not waiting for that" in page.press("Answer and preview", **{"file-0": 1})
    answered.press("Publish")
    assert ("4,500" in parking().revisions.get().text, Document.objects.get(key="z").edition) == (True, 1)
    assert not any(Upload.objects.get().attachments.values_list("data", flat=True))


def test_a_discarded_preview_leaves_nothing(plant, editor):
    models = (Document, Revision, Source, ChangeSet)
    before = [model._base_manager.count() for model in models]
    upload(editor, {"rows.jsonl": b'{"path": ["Sub"], "text": "Secret plans."}'}).press("Discard")
    assert [model._base_manager.count() for model in models] == before
    assert not plant.plant.subfolders.exists()
