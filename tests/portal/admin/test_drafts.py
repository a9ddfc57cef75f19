"""Drafts that are edited, removed, answered in odd orders, or acted on by two people at once."""

import threading
import time
from unittest.mock import patch

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from agent.models import Record
from knowledge.access import change_sets_for
from knowledge.actions.folders import delete_folder
from knowledge.changes import approval, checks
from knowledge.errors import Refused
from knowledge.models import ChangeSet, Document, Folder
from knowledge.models.uploads import Upload
from knowledge.sources import uploading
from portal.accounts import tokens
from tests.company import folder, write
from tests.knowledge.changes.samples import LATER, answering, brief, parking, rule, zipped
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.test_uploads import upload, worked


def api(user):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(user, 'test', may_write=True)}"})


def guard(place, on=True):
    Folder.objects.filter(pk=place.pk).update(needs_approval=on)


def test_the_same_file_does_not_undo_a_restore(run, root):
    run({"d/旅費規程.md": rule("2,000")}, paths=["d"])
    run({"d/旅費規程.md": rule("9,000")}, paths=["d"])
    page = root.open("knowledge_document_restore", Document.objects.get(key="旅費規程").pk, 1)
    page.press(page.all("//main//form//button")[0])
    assert "2,000" in answering()[0][1]
    reports = run({}, paths=["d"])
    assert "2,000" in answering()[0][1], brief(reports)


def test_a_new_version_is_one_file_even_in_a_zip(plant, editor):
    files = {"a.md": rule("3,000", "2098年4月1日"), "b.md": parking("500", "2099年4月1日")}
    form = editor.open("knowledge_upload_add", revises="shifts", folder=plant.plant.pk)
    upload(editor, {"new.zip": zipped(files)}, form, preview=False)
    assert plant.shifts.revisions.count() == 1


def edit_link(desk, change_set, n=0):
    return desk.open("knowledge_changeset_detail", change_set.pk).tree.xpath("//main//a[.='Edit']/@href")[n]


def test_previewing_again_keeps_a_draft_that_was_edited_by_hand(plant, editor):
    upload(editor, {"b.md": parking("100").encode()}, preview=False)
    page = upload(editor, {"a.md": rule("2,000").encode(), "b.md": parking("200").encode()})
    editor.get(edit_link(editor, Upload.objects.latest("pk").change_set)).press("Save as a draft", text=rule("2,500"))
    write(plant.plant, "b", parking("150"))
    worked(editor.get(page.address).press("Preview again")).press("Publish")
    assert "2,500" in answering()[0][1]


def test_text_is_kept_when_the_draft_was_approved_meanwhile(plant, editor, manager):
    guard(plant.plant)
    form = editor.open("knowledge_document_change", plant.shifts.pk)
    page = form.press("Continue to approval", text=SHIFTS + "\nMore.").press("Submit for approval", reason="Why")
    form = editor.get(edit_link(editor, ChangeSet.objects.get(state="submitted")))
    manager.get(page.address).press("Approve")
    page = form.press("Save as a draft", text=SHIFTS + "\nAn hour of typing.")
    assert "An hour of typing" in page.html, page


def test_removing_the_older_edition_leaves_the_newer_in_its_subfolder(plant, editor):
    files = {"人事/旅費_2020.md": rule("2,000", "2020年4月1日"), "人事/旅費_2024.md": rule("3,000", "2024年4月1日")}
    upload(editor, {"a.zip": zipped(files)})
    change_set = Upload.objects.get().change_set
    page = editor.open("knowledge_changeset_detail", change_set.pk)
    first = change_set.changes.order_by("pk").first()
    editor.post(page.address, {"version": change_set.version, "remove": first.pk}).press("Publish")
    assert Document.objects.get(key="旅費").folder.name == "人事"


def test_editing_the_older_edition_does_not_put_it_in_force(plant, editor):
    upload(editor, {"旅費_v1.md": rule("2,000").encode(), "旅費_v2.md": rule("3,000").encode()})
    form = editor.get(edit_link(editor, Upload.objects.get().change_set))
    form.press("Save as a draft", text=rule("2,000").replace("5日", "五日")).press("Publish")
    assert "3,000" in answering()[0][1]


def test_a_removed_file_is_not_reported_as_imported(plant, editor):
    page = upload(editor, {"a.md": rule("2,000").encode(), "b.md": parking("200").encode()})
    change_set = Upload.objects.get().change_set
    data = {"version": change_set.version, "remove": change_set.changes.get(file=0).pk}
    editor.post(editor.open("knowledge_changeset_detail", change_set.pk).address, data).press("Publish")
    assert not answering()
    assert "a.md Imported" not in editor.get(page.address)


def test_different_documents_can_be_chosen_after_replaces(plant, editor):
    upload(editor, {"本社.md": rule("2,000").encode()}, preview=False)
    page = upload(editor, {"東京.md": rule("3,000").encode(), "大阪.md": rule("4,000").encode()})
    page = worked(page.press("Answer and preview", **{"file-0": 0, "file-1": 0}))
    assert "different wordings of one document" in page
    page = worked(page.press("Answer and preview", **{"file-0": 2}))
    assert "different wordings of one document" not in page


def sent(plant):
    guard(plant.plant)
    client = api(plant.editor)
    data = {"folder": plant.plant.pk, "files": SimpleUploadedFile("a.md", rule("2,000").encode()), "reason": "Why"}
    uploading.process(pk := client.post("/api/uploads", data).json()["id"])
    return client, Upload.objects.get(pk=pk)


def test_the_api_does_not_call_a_returned_file_imported(plant):
    client, job = sent(plant)
    approval.send_back(plant.manager, job.change_set, "No.")
    reply = client.get(f"/api/uploads/{job.pk}").json()
    assert reply["files"][0]["status"] != "imported", reply["state"]


def test_discarding_a_submitted_set_from_its_upload_is_logged(plant, editor):
    _client, job = sent(plant)
    editor.open("knowledge_upload_detail", job.pk).press("Discard")
    assert not ChangeSet.objects.filter(pk=job.change_set_id).exists()
    assert Record.objects.filter(kind="changes.discarded").exists()


def test_a_commands_set_can_be_decided_after_approval_is_turned_off(run, plant, root):
    guard(plant.plant)
    run({"a.md": rule("2,000")}, into="Rules/Plant")
    guard(plant.plant, False)
    page = root.open("knowledge_changeset_detail", ChangeSet.objects.get(state="submitted").pk)
    assert {"Approve", "Publish"} & set(page.all("//main//button")), page.all("//main//button")


def test_a_returned_import_is_not_submitted_again_each_night(run, plant):
    guard(plant.plant)
    for _night in range(3):
        run({"a.md": rule("2,000")}, into="Rules/Plant")
        for each in ChangeSet.objects.filter(state="submitted"):
            approval.send_back(plant.manager, each, "Wrong amount.")
    assert ChangeSet.objects.exclude(state="applied").count() == 1


def test_an_upload_into_a_deleted_folder_does_not_crash_its_set(plant, root):
    other = folder("Other", plant.rules)
    form = root.open("knowledge_upload_add", folder=other.pk, revises="shifts")
    upload(root, {"a.zip": zipped({"sub/x.md": SHIFTS + "\nMore."})}, form)
    change_set = Upload.objects.get().change_set

    delete_folder(plant.admin, other)
    assert "is published" in root.open("knowledge_changeset_detail", change_set.pk).press("Publish")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("action", [uploading.discard, uploading.preview_again])
def test_approving_while_the_uploader_acts_is_no_deadlock(plant, action):
    errors, locked, load = [], threading.Event(), checks.load

    def slow(changes):  # As a large set is.
        locked.set()
        time.sleep(0.5)
        return load(changes)

    def do(function, *arguments):
        try:
            function(*arguments)
        except Refused:
            pass
        except Exception as error:
            errors.append(repr(error)[:80])
        finally:
            connection.close()

    with patch("knowledge.transactions.current_app"):
        _client, job = sent(plant)
        with patch.object(checks, "load", slow):
            first = threading.Thread(target=do, args=(approval.approve, plant.manager, job.change_set))
            second = threading.Thread(target=do, args=(action, plant.editor, job))
            first.start(), locked.wait(10), second.start(), first.join(), second.join()
    assert not errors


def test_the_nightly_file_does_not_return_after_a_new_version_in_admin(run, root):
    run({"d/旅費規程.md": rule("2,000", "2020年4月1日")}, paths=["d"])
    form = root.open("knowledge_upload_add", revises="旅費規程", folder=Document.objects.get(key="旅費規程").folder_id)
    upload(root, {"旅費規程_山田修正.md": rule("3,000", "2099年4月1日").encode()}, form, preview=False)
    reports = run({}, paths=["d"])
    assert len(answering(day=LATER)) == 1, brief(reports)


def test_a_published_file_is_not_reported_as_failed_by_a_later_answer(plant, editor):
    upload(editor, {"本社.md": rule("2,000").encode()}, preview=False)
    page = upload(editor, {"東京.md": rule("3,000").encode(), "大阪.md": rule("4,000").encode()})
    page = worked(page.press("Answer and preview", **{"file-0": 0})).press("Publish")
    worked(page.press("Answer and preview", **{"file-1": 0}))
    assert "4,000" in answering()[0][1]
    assert uploading.reports(plant.editor, Upload.objects.latest("pk"))[0]["status"] == "revised"


def test_discarding_the_rest_keeps_the_report_of_what_was_published(plant, editor):
    upload(editor, {"本社.md": rule("2,000").encode()}, preview=False)
    page = upload(editor, {"東京.md": rule("3,000").encode(), "p.md": parking("1").encode()}).press("Publish")
    assert "p.md" in worked(page.press("Answer and preview", **{"file-1": 0})).press("Discard")


def test_a_set_whose_subfolder_was_made_restricted_meanwhile_does_not_wait_unseen(plant, editor):
    upload(editor, {"a.zip": zipped({"人事/旅費.md": rule("2,000")})})
    folder("人事", plant.plant, restricted=True, managers=["HR"])
    change_set = Upload.objects.get().change_set
    try:
        approval.send(plant.editor, change_set)
    except Refused:
        return
    assert change_sets_for(plant.hr).filter(pk=change_set.pk).exists()


@pytest.mark.django_db(transaction=True)
def test_two_puts_at_once_without_based_on_both_succeed(plant):
    clients, codes, gate = [api(plant.editor), api(plant.manager)], [], threading.Barrier(2)

    def put(client):
        gate.wait()
        body = {"title": "Shift Rules", "text": SHIFTS + "\nMore."}
        codes.append(client.put("/api/documents/shifts", body, "application/json").status_code)
        connection.close()

    with patch("knowledge.transactions.current_app"):
        threads = [threading.Thread(target=put, args=(each,)) for each in clients]
        [each.start() for each in threads], [each.join() for each in threads]
    assert codes == [200, 200]


def test_an_author_of_uploads_can_be_deleted(plant, root, editor):
    upload(editor, {"a.md": rule("2,000").encode()}, preview=False)
    root.open("auth_user_delete", plant.editor.pk).press("Yes, I’m sure")
    assert ChangeSet.objects.latest("pk").user is None
