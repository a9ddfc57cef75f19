"""Made the two files beside it. It runs in a checkout of 7bf7d19, and so imports that version's modules:

TADORU_HOME=$(mktemp -d) OUTPUT=THIS_DIRECTORY uv run manage.py shell -c "exec(open('THIS_FILE').read())"
"""

import json
import os
from datetime import date
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from knowledge.intake import uploading

from agent import asking, reviewing
from agent.models import Origin, Walk
from knowledge.actions import documents
from knowledge.models import Document
from knowledge.models.glossary import GlossaryEntry
from knowledge.models.prices import Price
from knowledge.models.tree import Node
from knowledge.tree import pins
from knowledge.tree.compiling import compile_now
from portal.accounts import tokens
from tests.company import BONUS, LEAVE, TRAVEL, folder, person, write

rules = folder("Rules", readers=["Staff"], contact="General affairs")
personnel = folder("Personnel", rules, restricted=True, readers=["HR"])
site, drafts = folder("Site", rules), folder("Drafts", rules)
admin, employee = person("admin", is_staff=True, is_superuser=True), person("employee", "Staff")
reviewer = person("reviewer", "Staff", reviewer=True)
GlossaryEntry.objects.create(everyday="hols", official="annual leave")
Price.objects.create(model="haiku", input=7, output=8, cache_read=1, cache_write=9)

# Past, corrected on its day, scheduled, and corrected while scheduled.
for days, year in ((10, 2020), (51, 2024), (15, 2024), (52, 2099), (25, 2099)):
    leave = write(rules, "leave", LEAVE.replace("20 days", f"{days} days"), effective=date(year, 4, 1))
for yen, year in (("9,000", 2020), ("99,000", 2099)):
    travel = write(rules, "travel", TRAVEL.replace("9,000", yen), effective=date(year, 4, 1))
documents.cancel(admin, travel.revisions.get(number=2))
write(personnel, "zephyr-plan", BONUS, effective=date(2020, 4, 1))
write(drafts, "grades", "# Grades\n\nThere are nine pay grades.", effective=date(2020, 4, 1))
documents.set_withdrawn(admin, [write(drafts, "dress", "# Dress\n\nWear a tie.", effective=date(2020, 4, 1))], True)
lockers = [("lockers.md", b"# Lockers\n\nEach locker has a brass key.")]
uploading.process(uploading.submit(admin, site, lockers, date(2020, 4, 1)).pk)
compile_now()
for place in (site, drafts):
    node = Node.objects.get(kind="folder", folder=place)
    pins.pin(admin, f"n{node.pk}", f"Pinned words on {place.name}.", node.version)

masked = asking.ask(employee, "How many pay grades are there?", origin=Origin.PORTAL)
documents.move(admin, [Document.objects.get(key="grades")], personnel)
compile_now()
held = asking.ask(employee, "How many days of annual leave?", origin=Origin.PORTAL)
asking.ask(employee, "宿泊費の上限は？", origin=Origin.PORTAL, conversation=held.conversation, as_of=date(2021, 1, 1))
asking.ask(employee, "Is there a zephyr bonus?", origin=Origin.API)
asking.use_tool(employee, "read_document", {"ids": ["travel"]}, origin=Origin.MCP)
reviewing.give_feedback(employee, held, False, "I thought it was twenty.")
reviewing.add_note(reviewer, held, "Checked against revision 3.")
reviewing.hold(reviewer, held, True)
reviewing.flag(reviewer, held, True)
reviewing.save_question(reviewer, held)

parking = [("parking.md", b"# Parking\n\nBicycles are parked in the north shed.")]
uploading.process((previewed := uploading.submit(admin, site, parking, preview=True)).pk)
uploading.submit(admin, site, [("canteen.md", b"# Canteen\n\nThe canteen opens at noon.")])

secrets = {user.username: tokens.issue(user, "upgrade", days=36500) for user in (admin, employee, reviewer)}
addresses = ["/api/folders", "/api/documents", "/api/sections/travel%232", "/api/uploads/1", "/api/uploads/2"]
addresses += [f"/api/documents/{key}" for key in Document.objects.values_list("key", flat=True)]
addresses += ["/api/documents/leave?as_of=2021-01-01", "/api/documents/leave?as_of=2024-04-01"]
addresses += [f"/api/walks/{walk.pk}" for walk in Walk.objects.order_by("started")]
replies = {}
for name, secret in secrets.items():
    client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})
    replies[name] = {address: client.get(address).json() for address in addresses}

output = Path(os.environ["OUTPUT"])
call_command("backup", output / "backup.dump")
facts = {
    "audit_key": settings.AUDIT_KEY,
    "checkpoint": settings.AUDIT_CHECKPOINT.read_text(),
    "tokens": secrets,
    "walks": {"held": str(held.pk), "masked": str(masked.pk)},
    "previewed": previewed.pk,
    "leave": leave.pk,
    "travel": travel.pk,
    "rows": {model._meta.db_table: model.objects.count() for model in apps.get_models()},
    "replies": replies,
}
(output / "facts.json").write_text(json.dumps(facts, ensure_ascii=False, indent=1) + "\n")
