"""No page's number of queries grows with the data."""

import re
from datetime import timedelta

from django.contrib import admin
from django.utils import timezone

from agent.evaluation import saved
from agent.models import SavedQuestion
from knowledge.actions import guides
from knowledge.actions.folders import set_grant
from knowledge.models import Level
from knowledge.models.glossary import GlossaryEntry
from knowledge.models.tree import Node
from knowledge.sources import uploading
from knowledge.tree.compiling import compile_now
from tests.company import folder, group, person, write
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.desk import routes, url


def grow(plant, n):
    place = folder(f"Line {n}", plant.plant, readers=[f"Crew {n}"])
    set_grant(None, plant.plant, group(f"Crew {n}"), Level.READ)
    asker = person(f"worker{n}", f"Crew {n}", "Staff")
    write(
        plant.plant, "shifts", SHIFTS.replace("8 hours", f"{n} hours") + f"\n## Article 4 More\n\nSee Article {n + 20}."
    )
    write(place, f"memo{n}", f"# Memo {n}\n\nSee Article 1 of the Shift Rules.")
    write(plant.plant, f"plan{n}", f"# Plan {n}\n\nSoon.", effective=timezone.localdate() + timedelta(days=n + 1))
    uploading.process(uploading.submit(plant.admin, place, [(f"{n}.doc", b"old")]).pk)
    GlossaryEntry.objects.create(everyday=f"word{n}", official="leave")
    saved.run(SavedQuestion.objects.create(question="annual leave", asker=asker, gold=["leave"]).pk)
    node = Node.objects.get(kind="folder", folder=place)
    guides.pin(plant.admin, f"n{node.pk}", "Memos.", node.version)
    write(place, f"memo{n}", f"# Memo {n}\n\nDo see Article 1 of the Shift Rules.")
    compile_now()


def test_no_page_asks_more_of_a_bigger_company(plant, root):
    grow(plant, 0)
    node = Node.objects.get(kind="folder", folder=plant.plant)
    named = {
        "knowledge_folder": (plant.plant.pk, "detail change people"),
        "knowledge_document": (plant.shifts.pk, "detail change"),
        "knowledge_node": (f"n{node.pk}", "detail"),
        "auth_user": (plant.employee.pk, "change"),
        "auth_group": (group("Staff").pk, "change"),
    }
    addresses = [
        *(
            route
            for route in routes(admin.site.get_urls())
            if re.fullmatch(r"[a-z/]+(?<!logout/)(?<!rerun/)(?<!changeset/add/)", route)
        ),
        *(url(f"{model}_{page}", key) for model, (key, pages) in named.items() for page in pages.split()),
        url("knowledge_document_compare", plant.shifts.pk, 2),
        url("knowledge_document_restore", plant.shifts.pk, 1),
        url("knowledge_document_changelist", folder=plant.plant.pk),
        url("knowledge_node_compile", plant.plant.pk),
    ]
    before = {address: root.get(address) for address in dict.fromkeys(addresses)}
    assert {page.status for page in before.values()} == {200}
    for n in (1, 2):
        grow(plant, n)
    assert [address for address, page in before.items() if root.get(address).queries > page.queries] == []
