from django.contrib.auth.models import Group

from knowledge.access import folder_ids
from knowledge.actions.folders import set_grant
from knowledge.models import Folder, Level
from tests.company import folder, group, write


def test_a_new_folder_can_come_with_a_new_group(root):
    page = root.open("knowledge_folder_add").press("Save", name="Manuals", new_group="Everyone")
    assert "Everyone Can read 0 people · granted here" in page
    assert Folder.objects.get(name="Manuals").grants.get().group.name == "Everyone"


def test_a_folder_without_grants_says_that_nobody_reads_it(root):
    assert "No group can read this folder yet" in root.open("knowledge_folder_add").press("Save", name="Drafts")
    assert "Drafts 0 Nobody yet" in root.open("knowledge_folder_changelist")


def test_the_list_shows_each_folder_after_its_parent_with_all_its_readers(plant, root, manager):
    folder("Cases", plant.secrets, readers=["Legal"])
    assert root.open("knowledge_folder_changelist").all("//tbody/tr") == [
        "Rules 4 Staff",
        "Rules / Personnel 1 HR Restricted",
        "Rules / Personnel / Cases 0 HR Legal",
        "Rules / Plant 1 Clerks Foremen Staff",
    ]
    assert manager.open("knowledge_folder_changelist").all("//tbody/tr") == ["Plant 1 Clerks Foremen Staff"]
    assert "Personnel 1 document Read by HR Restricted" in root.open("knowledge_folder_detail", plant.rules.pk)


def test_a_folder_behind_a_hidden_one_stands_at_the_top(plant, manager):
    inner = folder("Inner", folder("Vault", plant.plant, restricted=True), editors=["Foremen"])
    write(inner, "memo", "# Memo\n\nText.")
    listed = manager.open("knowledge_folder_changelist").all("//tbody/tr")
    assert listed == ["Plant 1 Clerks Foremen Staff", "Inner 1 Foremen"]
    assert "Memo" not in manager.open("knowledge_document_changelist", folder=plant.plant.pk)
    assert "Vault" not in manager.open("knowledge_folder_delete", plant.plant.pk).press("Delete folder").html


def test_people_are_listed_with_the_reason(plant, root, manager):
    page = root.open("knowledge_folder_people", plant.plant.pk)
    assert "employee Can read As a member of Staff · inherited from Rules" in page
    assert "clerk Can edit As a member of Clerks · granted here" in page
    assert "admin A superuser" in page
    assert "outsider" not in page
    assert "Staff · inherited from a folder above" in manager.open("knowledge_folder_people", plant.plant.pk)


def test_grants_are_changed_and_removed(plant, manager):
    form = manager.open("knowledge_folder_change", plant.plant.pk)
    form.press("Save", group=group("HR").pk, level=Level.EDIT.value, **{f"grant_{group('Clerks').pk}": 0})
    assert dict(plant.plant.grants.values_list("group__name", "level")) == {"Foremen": Level.MANAGE, "HR": Level.EDIT}


def test_a_page_left_open_undoes_nothing(plant, root):
    stale = root.open("knowledge_folder_change", plant.plant.pk)
    root.open("knowledge_folder_change", plant.plant.pk).press("Save", restricted="on", max_children=5)
    set_grant(None, plant.plant, group("Clerks"), Level.READ)
    set_grant(None, plant.plant, group("Foremen"), None)
    set_grant(None, plant.plant, group("HR"), Level.READ)
    stale.press("Save", contact="Extension 12")
    plant.plant.refresh_from_db()
    assert (plant.plant.restricted, plant.plant.max_children, plant.plant.contact) == (True, 5, "Extension 12")
    assert dict(plant.plant.grants.values_list("group__name", "level")) == {"Clerks": Level.READ, "HR": Level.READ}


def test_a_page_left_open_saves_although_its_old_name_is_taken_by_now(plant, root):
    stale = root.open("knowledge_folder_change", plant.plant.pk)
    root.open("knowledge_folder_change", plant.plant.pk).press("Save", name="Works")
    folder("Plant", plant.rules)
    assert "“Works” was changed" in stale.press("Save", contact="Extension 12")
    assert Folder.objects.get(contact="Extension 12").parent == plant.rules


def test_a_manager_cannot_lock_themselves_out(plant, manager):
    form = manager.open("knowledge_folder_add", parent=plant.plant.pk).press("Save", name="Safe", restricted="on")
    assert "That would lock you out" in form
    assert not Folder.objects.filter(name="Safe").exists()
    form.press("Save", group=group("Foremen").pk, level=Level.MANAGE.value)
    safe = Folder.objects.get(name="Safe", restricted=True)
    assert safe.pk in folder_ids(plant.manager, Level.MANAGE) - folder_ids(plant.employee)
    own = {f"grant_{group('Foremen').pk}": Level.READ.value}
    assert "That would lock you out" in manager.open("knowledge_folder_change", safe.pk).press("Save", **own)


def test_a_refusal_keeps_the_form_and_stores_nothing(plant, root):
    page = root.open("knowledge_folder_add").press("Save", name="Rules", contact="Me", new_group="Half made")
    assert "is not available here" in page
    assert page.value("contact") == "Me"
    assert not Group.objects.filter(name="Half made").exists()


def test_only_an_empty_folder_is_deleted(plant, root):
    assert "Only an empty folder can be deleted: move" in root.open("knowledge_folder_delete", plant.plant.pk).press(
        "Delete folder"
    )
    assert "was deleted" in root.open("knowledge_folder_delete", folder("Empty").pk).press("Delete folder")
    assert not Folder.objects.filter(name="Empty").exists()
