"""Someone who manages one folder learns nothing of the others, and cannot widen their own rights."""

import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from agent.models import SavedQuestion
from knowledge.access import folder_ids
from knowledge.actions import guides
from knowledge.actions.folders import delete_folder
from knowledge.changes.publishing import set_withdrawn
from knowledge.models import ContentVersion, Folder, Level
from knowledge.models.glossary import GlossaryEntry
from knowledge.models.prices import Price
from knowledge.models.tree import Node
from knowledge.sources import uploading
from knowledge.tree.compiling import compile_now
from tests.company import BONUS, folder, group, write
from tests.portal.admin.desk import Desk, routes, url

HIDDEN = ("zephyr", "personnel", "leave policy", "出張旅費", ">rules<", "rules /", "quasar")
MISSING = 987654


def test_nothing_that_happens_in_other_folders_shows_on_any_page(plant, manager):
    compile_now()
    before = manager.crawl()
    assert len(before) > 20
    assert {page.status for page in before.values()} == {200}

    vault = folder("Quasar vault", plant.plant, restricted=True, readers=["HR"])
    spy = write(
        vault, "quasar", "# Quasar memo\n\nSee Article 1 of the Shift Rules, and Article 77 of the Shift Rules."
    )
    write(plant.secrets, "zephyr-plan", BONUS + "\nMore.", effective=timezone.localdate() + timedelta(days=9))
    set_withdrawn(None, [plant.leave], True)
    uploading.process(uploading.submit(plant.admin, vault, [("quasar.doc", b"old")]).pk)
    node = Node.objects.get(kind="folder", folder=vault)
    guides.pin(plant.admin, f"n{node.pk}", "All about quasar", node.version)
    write(vault, spy.key, "# Quasar memo\n\nSee Article 1 of the Shift Rules, and Article 78 of the Shift Rules.")

    after = manager.crawl()
    assert after.keys() == before.keys()
    for address, page in after.items():
        assert page.html == before[address].html, address
        assert not [word for word in HIDDEN if word in page.html.lower()], address


def test_folders_that_can_only_be_read_stay_out_of_the_lists(plant, manager):
    plant.manager.groups.add(group("Staff"))
    for address, page in manager.crawl().items():
        assert not [word for word in HIDDEN if word in page.html.lower()], address


def outcome(page, key):
    assert page.status == 404, page.address
    return page.html.replace(f"/{key}/", "/?/", 1)


def test_every_address_answers_the_same_for_forbidden_and_missing(plant, manager):
    plant.manager.user_permissions.set(Permission.objects.all())  # Model permissions open nothing.
    forbidden = {
        "folder": plant.secrets.pk,
        "queue": plant.secrets.pk,
        "document": plant.bonus.pk,
        "upload": uploading.submit(plant.admin, plant.plant, [("a.md", b"# A\n\nText.")]).pk,
        "changeset": plant.bonus.revisions.get().change_set_id,
        "node": f"n{Node.objects.get(kind='folder', folder=plant.secrets).pk}",
        "user": plant.hr.pk,
        "group": group("HR").pk,
        "price": Price.objects.create(model="m", input=1, output=1, cache_read=1, cache_write=1).pk,
        "glossaryentry": GlossaryEntry.objects.create(everyday="a", official="b").pk,
        "savedquestion": SavedQuestion.objects.create(question="Zephyr?", asker=plant.hr).pk,
    }
    version, found = (
        ContentVersion.objects.get().version,
        [route for route in routes(admin.site.get_urls()) if "/<" in route],
    )
    assert len(found) > 25
    for route in (route for route in found if not route.endswith("<path:object_id>/")):  # That one only redirects.
        key = forbidden[route.partition("/<")[0].rpartition("/")[2]]
        there, gone = (re.sub("<.*?>", "1", re.sub("<.*?>", str(each), route, count=1)) for each in (key, MISSING))
        for send in (manager.get, manager.post):
            assert outcome(send(there), key) == outcome(send(gone), MISSING), route
    assert ContentVersion.objects.get().version == version


@pytest.mark.parametrize(
    "address",
    [
        "/admin/knowledge/document/?folder={folder}",
        "/admin/knowledge/folder/add/?parent={folder}",
        "/admin/knowledge/document/+{document}/change/",
        "/admin/autocomplete/?app_label=knowledge&model_name=document&field_name=folder",
        "/admin/auth/user/",
        "/admin/auth/user/add/",
        "/admin/auth/group/",
        "/admin/knowledge/price/",
        "/admin/knowledge/glossaryentry/add/",
        "/admin/agent/savedquestion/",
    ],
)
def test_these_are_not_found(plant, manager, address):
    plant.manager.user_permissions.set(Permission.objects.all())
    assert manager.get(address.format(folder=plant.secrets.pk, document=plant.bonus.pk)).status == 404


def test_a_bulk_action_with_one_forbidden_document_does_nothing(plant, manager):
    data = {"action": "withdraw", "_selected_action": f"{plant.shifts.pk},{plant.bonus.pk}", "confirmed": ""}
    assert manager.post(url("knowledge_document_changelist"), data).status == 404
    plant.shifts.refresh_from_db()
    assert not plant.shifts.withdrawn


def test_fields_that_the_form_does_not_offer_widen_nothing(plant, manager):
    held, groups = folder_ids(plant.manager), Group.objects.count()
    form = manager.open("knowledge_folder_change", plant.plant.pk)
    form.press("Save", parent=plant.secrets.pk, restricted="on", new_group="Mine")
    assert Folder.objects.filter(pk=plant.plant.pk, parent=plant.rules, restricted=False).exists()
    for parent in ("", plant.secrets.pk):
        assert "Nothing was saved" in manager.open("knowledge_folder_add").press("Save", name="Mine", parent=parent)
    moving = manager.act("move", plant.shifts)
    assert "Select a valid choice" in moving.press("Move to another folder", folder=plant.secrets.pk)
    manager.post(url("auth_user_change", plant.manager.pk), {"username": "foreman", "is_superuser": "on"})
    assert manager.post(url("agent_savedquestion_rerun")).status == 404
    assert (folder_ids(plant.manager), Group.objects.count()) == (held, groups)
    assert not User.objects.get(username="foreman").is_superuser


def test_an_editor_cannot_grant_move_or_restrict(plant, editor):
    for name in ("change", "people", "delete"):
        assert editor.open(f"knowledge_folder_{name}", plant.plant.pk).status == 404
    assert "No action selected" in editor.act("move", plant.shifts)
    folder("Own", managers=["Clerks"])
    assert "Only a manager" in editor.act("move", plant.shifts)
    grant = {"group": group("Clerks").pk, "level": Level.MANAGE, "restricted": "on"}
    assert "Only a manager" in editor.open("knowledge_folder_add", parent=plant.plant.pk).press(
        "Save", name="A", **grant
    )
    delete_folder(None, Folder.objects.get(name="Own"))
    assert "was added" in editor.open("knowledge_folder_add").press("Save", name="Sub", **grant)
    assert not folder_ids(plant.editor, Level.MANAGE)


def test_signing_in_happens_at_the_portal_and_employees_find_no_admin(plant):
    response = Client().get(url("knowledge_folder_changelist"), follow=True)
    assert response.request["PATH_INFO"] == reverse("login")
    assert response.wsgi_request.GET["next"] == url("knowledge_folder_changelist")
    assert Desk(plant.employee).open("index").status == 404
