import io
from unittest.mock import patch

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from agent.models import Record
from knowledge.actions.folders import save_folder, set_grant
from knowledge.changes import approval, publishing
from knowledge.errors import Refused
from knowledge.models import ChangeSet, Document, Folder, Level
from knowledge.sources import uploading
from portal.accounts import tokens
from tests.company import folder, group, person, write
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.desk import Desk
from tests.portal.admin.test_documents import LONGER, days, in_force
from tests.portal.admin.test_uploads import PARKING, upload

REASON = {"reason": "Longer shifts were agreed.", "reference": "HR-17"}


@pytest.fixture(autouse=True)
def guarded(plant):
    write(plant.plant, "shifts", SHIFTS + "\nSoon.", effective=days(50))
    Folder.objects.filter(pk=plant.plant.pk).update(needs_approval=True)


def draft(desk, plant, **typed):
    form = desk.open("knowledge_document_change", plant.shifts.pk)
    return form.press("Continue to approval", **{"text": LONGER} | typed)


def waiting():
    return ChangeSet.objects.exclude(state="applied").get()


def stored():
    columns = "key", "folder", "withdrawn", "revisions__state", "revisions__effective", "revisions__number"
    return [row for row in Document.objects.order_by("revisions").values_list(*columns) if row[-1]]


def test_it_is_submitted_returned_corrected_and_approved(plant, editor, manager):
    page = draft(editor, plant)
    assert "Give the approvers a reason" in page.press("Submit for approval")
    assert all("Waiting for approval" in page.press("Submit for approval", **REASON) for _ in range(2))
    assert "Change sets waiting for your approval1" in manager.open("index")
    seen = manager.get(page.address)
    assert (seen.all("//ins"), "HR-17" in seen) == (["12"], True)
    assert "Say why" in seen.press("Return to the author")
    seen.press("Return to the author", text="Ten, not twelve.")
    assert "Change sets returned to you1" in editor.open("index")
    [link] = editor.get(page.address).tree.xpath("//main//a[.='Edit']/@href")
    editor.get(link).press("Save as a draft", text=SHIFTS.replace("8 h", "10 h")).press("Submit for approval")
    assert "altered since you opened it" in seen.press("Approve")
    assert "8 hours" in in_force(plant)
    seen = manager.get(page.address)
    assert "The change set is published" in seen.press("Approve")
    assert "already been published" in seen.press("Approve")
    assert "10 hours" in in_force(plant)
    log = Record.objects.filter(kind__startswith="changes.", data__reference="HR-17").values_list("kind", "actor")
    assert [f"{actor} {kind[8:]}" for kind, actor in log] == [
        "clerk submitted", "foreman returned", "clerk submitted", "foreman approved", "foreman applied"
    ]  # fmt: skip


def test_nobody_approves_their_own_and_an_editor_approves_nothing(plant, root, editor):
    page = draft(root, plant).press("Submit for approval", **REASON)
    for desk in (root, editor):
        assert not desk.get(page.address).all("//button[@name='approve']")
        for button in ("approve", "send"):
            desk.post(page.address, {button: "", "version": waiting().version})
    assert "8 hours" in in_force(plant)


def api(plant):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(plant.editor, 'test', may_write=True)}"})


def put(plant, tmp_path):
    for _ in range(2):
        reply = api(plant).put("/api/documents/shifts", {"title": "Shifts", "text": LONGER}, "application/json")
        assert (reply.status_code, reply.json()["change_set"]) == (202, waiting().pk)


def post(plant, tmp_path):
    files = {"folder": plant.plant.pk, "files": SimpleUploadedFile("p.md", PARKING.encode())}
    uploading.process(key := api(plant).post("/api/uploads", files).json()["id"])
    assert api(plant).get(f"/api/uploads/{key}").json()["files"][0]["status"] == "waiting"


def command(plant, tmp_path):
    (tmp_path / "p.md").write_text(PARKING)
    for _ in range(2):
        call_command(
            "import_documents", tmp_path / "p.md", "--folder", "Rules/Plant/New", stdout=(out := io.StringIO())
        )
        assert out.getvalue().startswith("waiting")


def uploaded(plant, tmp_path):
    page = upload(Desk(plant.editor), {"rows.jsonl": b'{"path": ["Sub"], "text": "Row."}'}, preview=False)
    page.desk.post(page.address, {"publish": ""})


def page_of(name, *args):
    return lambda plant: Desk(plant.editor).open(f"knowledge_document_{name}", plant.shifts.pk, *args)


def move_in(plant, tmp_path):
    Desk(plant.admin).act("move", plant.leave).press("Move to another folder", folder=plant.plant.pk)


WAYS = {
    "put": put,
    "post": post,
    "command": command,
    "upload": uploaded,
    "move in": move_in,
    "move out": lambda plant, _: publishing.move(plant.admin, [plant.shifts], plant.rules),
    "new": lambda plant, _: Desk(plant.editor).open("knowledge_document_add").press("Publish", title="A", text="B"),
    "edit": lambda plant, _: page_of("change")(plant).press("Preview", text=LONGER, preview=False, publish=""),
    "restore": lambda plant, _: page_of("restore", 2)(plant).press("Restore", effective=days(0)),
    "dates": lambda plant, _: page_of("dates", 2)(plant).press("Save", effective=days(1)),
    "cancel": lambda plant, _: page_of("detail")(plant).press("Cancel this revision"),
    "withdraw": lambda plant, _: page_of("detail")(plant).press("Withdraw").press("Withdraw"),
}


@pytest.mark.parametrize("way", WAYS)
def test_no_way_in_goes_around_it(plant, tmp_path, way):
    before = stored()
    WAYS[way](plant, tmp_path)
    change_set = waiting()
    approval.send(change_set.user, change_set)
    assert stored() == before
    approval.approve(plant.manager, change_set)
    assert stored() != before


def test_a_manager_cannot_lift_it(plant):
    set_grant(None, plant.rules, group("Foremen"), Level.MANAGE)
    inside, outside = folder("Inside", plant.plant), folder("Outside", plant.rules)
    inside.parent, outside.parent = plant.rules, plant.plant
    for changed in (plant.plant, inside, outside):
        with pytest.raises(Refused, match="Only a superuser"):
            save_folder(plant.manager, changed)
        save_folder(plant.admin, changed) if changed != plant.plant else None


def test_each_owner_sees_and_approves_their_own_part(plant, root, manager):
    Folder.objects.filter(pk=plant.secrets.pk).update(needs_approval=True)
    set_grant(None, plant.secrets, group("HR"), Level.MANAGE)
    draft(root, plant, effective=days(9))
    form = root.open("knowledge_document_change", plant.bonus.pk)
    page = form.press("Continue to approval", text="A zephyr of 5 yen.", change_set=waiting().pk)
    page.press("Submit for approval", **REASON)
    approved = manager.get(page.address).press("Approve")
    assert not [word for word in ("zephyr", "personnel", "2 changes") if word in approved.html.lower()]
    assert plant.shifts.revisions.applied().count() == 2
    assert Desk(person("nobody", "Staff", is_staff=True)).get(page.address).status == 404
    Desk(person("head", "HR", is_staff=True)).get(page.address).press("Approve")
    assert (plant.shifts.revisions.applied().count(), plant.bonus.revisions.applied().count()) == (3, 2)


def test_the_second_of_two_sets_is_refused_until_its_author_has_compared(plant, root, editor, manager):
    first, second = (draft(desk, plant, text=SHIFTS + name) for desk, name in ((root, "One."), (editor, "Two.")))
    for page in (first, second):
        page.press("Submit for approval", **REASON)
    manager.get(first.address).press("Approve")
    assert "Return it to its author" in manager.get(second.address).press("Approve")
    [link] = editor.get(second.address).tree.xpath("//main//a[.='Edit']/@href")
    rival = editor.get(link).press("Save as a draft")
    assert ("Someone else (admin) saved revision 3" in rival, rival.all("//del")) == (True, ["One"])
    rival.press("Save as a draft").press("Submit for approval")
    manager.get(second.address).press("Approve")
    assert in_force(plant).endswith("Two.")


def test_a_draft_is_hidden_does_not_expire_and_is_flagged_when_its_day_nears(plant, editor, manager):
    page = draft(editor, plant, effective=days(20))
    assert Desk(plant.employee).get("/documents/shifts?revision=0").status == 404
    assert "near or past" not in editor.open("index")
    later = days(30)
    with patch("django.utils.timezone.localdate", lambda *_: later):
        uploading.recover()
        assert "Unpublished change sets whose day is near or past1" in manager.open("index")
    manager.get(page.address).press("Discard")
    assert (editor.get(page.address).status, plant.shifts.revisions.count()) == (404, 2)
