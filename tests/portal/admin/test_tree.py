from io import BytesIO
from zipfile import ZipFile

from agent.models import Record
from knowledge.access import Reader
from knowledge.models.tree import Node
from knowledge.tree import browsing
from knowledge.tree.compiling import compile_now
from tests.company import folder, write
from tests.messages_api import HttpError
from tests.portal.admin.conftest import SHIFTS


def top(plant):
    return browsing.roots(Reader.of(plant.manager))[0]


def test_a_guide_is_pinned_reviewed_and_unpinned(plant, editor):
    compile_now()
    assert "The guide is pinned" in editor.open("knowledge_node_detail", top(plant).id).press(
        "Save and pin", text="Shifts and breaks at the plant."
    )
    assert top(plant).guide == "Shifts and breaks at the plant."
    stale = editor.open("knowledge_node_detail", top(plant).id)
    write(plant.plant, "shifts", SHIFTS.replace("8 hours", "12 hours"))
    compile_now()
    assert "Pinned guides whose text below has changed1" in editor.open("index")
    assert "Pinned guides to review Plant" in editor.open("knowledge_node_changelist")
    refused = stale.press("Save and pin", text="Eight-hour shifts.")
    assert refused.value("text").strip() == "Eight-hour shifts."
    assert top(plant).guide == "Shifts and breaks at the plant."
    assert "no longer pinned" in refused.press("Unpin")
    assert top(plant).guide != "Shifts and breaks at the plant."


def test_a_new_restricted_subfolder_leaves_the_guide_above_alone(plant, root):
    root.open("knowledge_node_detail", top(plant).id).press("Save and pin", text="Shifts.")
    form = root.open("knowledge_folder_add", parent=plant.plant.pk)
    assert "was added" in form.press("Save", name="Safe", restricted="on", new_group="Keyholders")
    assert top(plant).guide == "Shifts."
    assert Record.objects.filter(kind="grant.set", actor="admin", data__group="Keyholders").exists()


def test_a_card_written_among_siblings_is_shown_but_not_offered_for_pinning(plant, editor):
    memo = write(plant.plant, "memo", "# Memo\n\nWear a helmet.")
    compile_now()
    Node.objects.filter(document=memo).update(card="Unlike the Shift Rules, about helmets.")
    page = editor.open("knowledge_node_detail", memo.revisions.get().sections.get().handle)
    assert "It now reads: Unlike the Shift Rules" in page
    assert not page.value("text").strip()


def test_two_admins_do_not_pin_over_each_other_unawares(plant, editor, manager):
    first, second = (desk.open("knowledge_node_detail", top(plant).id) for desk in (editor, manager))
    first.press("Save and pin", text="First.")
    refused = second.press("Save and pin", text="Second.")
    assert "It now reads: First." in refused
    refused.press("Save and pin")
    assert top(plant).guide == "Second."


def test_the_queue_shows_a_failure_with_its_cause_and_retries_it(plant, editor, model):
    assert "Plant Waiting" in editor.open("knowledge_node_queue")
    model.respond = lambda request: HttpError(401)
    compile_now()
    queue = editor.open("knowledge_node_queue")
    assert "Plant Retry nowFailed" in queue
    assert "401" in queue
    assert "Folders whose compile failed1" in editor.open("index")
    assert "Waiting 1" in queue.press("Retry now")


def test_a_manager_sees_an_estimate_before_a_full_compile(plant, manager, editor, model):
    page = manager.open("knowledge_node_compile", plant.plant.pk)
    assert int(page.all("//dt[.='Estimated model calls']/../dd")[0]) > 0
    assert not model.requests
    assert "is queued" in page.press("Compile everything again")
    assert "Estimated" not in editor.open("knowledge_node_compile", plant.plant.pk)
    assert editor.post(page.address, {"full": ""}).status == 404


def downloaded(page):
    with ZipFile(BytesIO(page.response.getvalue())) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def test_the_skills_hold_what_the_named_user_reads_and_are_logged(root):
    text = downloaded(root.open("knowledge_node_skills").press("Download", username="employee"))
    assert "20 days of annual leave" in text
    assert "zephyr" not in text.lower()
    assert Record.objects.get(kind="skills.exported", actor="admin").data["as"] == "employee"
    assert "no active user" in root.open("knowledge_node_skills").press("Download", username="nobody")


def test_a_manager_downloads_only_their_own_folders(manager):
    text = downloaded(manager.open("knowledge_node_skills").press("Download", username="hr"))
    assert "A shift lasts" in text
    assert "annual leave" not in text
    assert "zephyr" not in text.lower()


def test_the_log_names_every_folder_in_a_download(plant, manager):
    notices = folder("Notices", readers=["Foremen"])
    write(notices, "parking", "Park behind the hall.")
    assert "Park behind the hall" in downloaded(manager.open("knowledge_node_skills").press("Download"))
    assert notices.pk in Record.objects.get(kind="skills.exported").data["folders"]
