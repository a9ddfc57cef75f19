"""Made the two files beside it, by leading the first release into each state that it got wrong.

It runs in a checkout of 7bf7d19, and so imports that version's modules:

TADORU_HOME=$(mktemp -d) OUTPUT=THIS_DIRECTORY uv run manage.py shell -c "exec(open('THIS_FILE').read(), {})"
"""

import json
import os
from datetime import date, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from knowledge.actions.publishing import take_effect
from knowledge.intake import uploading

from agent import asking
from agent.models import Origin
from knowledge.actions import documents
from knowledge.models import Document, Revision
from knowledge.models.tree import Node
from knowledge.tree import pins
from knowledge.tree.compiling import compile_now
from portal.accounts import tokens
from tests.company import folder, person, write
from tests.knowledge.tree.stand_in import gossiping
from tests.messages_api import MessagesAPI


def now():
    global moment
    return (moment := moment + timedelta(milliseconds=1))


def wait_until(*day):
    global moment
    moment = datetime(*day, 9, tzinfo=timezone.get_default_timezone())
    take_effect()


def rule(title, amount, *supplement, purpose="目的を定める"):
    """Words that begin with zq are repeated in every guide that is written from them."""
    articles = f"# {title}\n\n## 第1条（目的）\n\n{title}の{purpose}。\n\n## 第2条（金額）\n\n金額は{amount}とする。"
    return "\n\n".join([articles, "## 附則", *supplement]) if supplement else articles


def starts(year, month=4):
    return f"この規程は、{year}年{month}月1日より改定施行する。"


def upload(files, effective=None, preview=False):
    job = uploading.submit(admin, rules, [(name, text.encode()) for name, text in files.items()], effective, preview)
    uploading.process(job.pk)
    return job


def edit(key, old, new):
    current = Revision.objects.in_force(timezone.localdate()).get(document__key=key)
    write(rules, key, current.text.replace(old, new), title=current.title)


def cancel(key, number):
    documents.cancel(admin, Revision.objects.get(document__key=key, number=number))


timezone.now = now
wait_until(2024, 1, 10)
rules = folder("Rules", readers=["Staff"])
admin, employee = person("admin", is_staff=True, is_superuser=True), person("employee", "Staff")
api = Client(
    headers={"Authorization": f"Bearer {tokens.issue(admin, 'x', may_write=True, days=999)}", "Host": "localhost"}
)
LONG_AGO, TO_COME = date(2020, 4, 1), date(2099, 4, 1)

TITLES = {
    "leave": "休暇規程",
    "spring": "昇給規程",
    "twice": "食事規程",
    "postponed": "制服規程",
    "undone": "駐車規程",
    "given": "社宅規程",
    "partly": "育児規程",
    "disorder": "貸付規程",
    "late": "退職規程",
}
upload({f"{key}.md": rule(title, "1,000円", starts(2014)) for key, title in TITLES.items()})
for key in ("coming", "come", "shown", "retitled", "overtaken", "api", "short", "previewed"):
    write(rules, key, rule(f"{key}規程", "1,000円"), effective=LONG_AGO)
upload({"hidden.md": rule("慶弔規程", "1,000円"), "backfilled.md": rule("表彰規程", "1,000円")}, LONG_AGO)

wait_until(2024, 1, 20)
# Files that state their day, imported with none given.
upload(
    {
        "leave.md": rule("新休暇規程", "2,000円 zqhidden", starts(2014), starts(2099)).replace(
            "新休暇規程の", "休暇規程の"
        )
    }
)
upload({"future.md": rule("副業規程zqhidden", "2,000円 zqhidden", starts(2099))})
upload({"spring.md": rule("昇給規程", "2,000円", starts(2024))})
upload({"twice.md": rule("食事規程", "2,000円", starts(2098))})
upload({"twice.md": rule("食事規程", "3,000円", starts(2099))})
upload({"postponed.md": rule("制服規程", "2,000円", starts(2098))})
upload({"postponed.md": rule("制服規程", "2,000円", starts(2099))})
upload({"undone.md": rule("駐車規程", "2,000円", starts(2099))})
upload({"given.md": rule("社宅規程", "2,000円", starts(2099))}, timezone.localdate())
upload({"partly.md": rule("育児規程", "2,000円", starts(2023) + "ただし、第2条の規定は、2099年4月1日から施行する。")})
upload({"disorder.md": rule("貸付規程", "2,000円", starts(2010))})
# Scheduled, corrected and, but for one, cancelled.
for key, day in (("coming", TO_COME), ("come", date(2024, 4, 1)), ("shown", date(2024, 4, 1))):
    write(rules, key, rule(f"{key}規程", "500,000円 zqhidden"), effective=day)
    write(rules, key, rule(f"{key}規程", "50,000円"), effective=day)
cancel("coming", 3)
cancel("come", 3)
write(rules, "retitled", rule("Cancelled title", "2,000円"), effective=TO_COME)
cancel("retitled", 2)
write(rules, "overtaken", rule("overtaken規程", "2,000円"), effective=TO_COME)

wait_until(2024, 2, 1)
for key in ("leave", "spring", "hidden", "backfilled", "overtaken"):
    edit(key, "目的を定める", "趣旨を定める")
documents.restore(admin, Revision.objects.get(document__key="undone", number=1))
upload({"hidden.md": rule("慶弔規程", "2,000円")}, LONG_AGO)
upload({"late.md": rule("退職規程", "2,000円", starts(2020))}, LONG_AGO)
upload({"backfilled.md": rule("表彰規程", "500円")}, date(2015, 4, 1))

# Editions that became two documents, and documents that only share a title.
upload({"travel_2026.md": "# 旅費規程\n\n出張の日当は2,000円とする。"})
upload({"travel_2027.md": "# 旅費規程\n\n従業員が出張したときは、一日あたり3,000円を支給します。"})
upload({"office_tokyo.md": rule("事業所規程", "1,000円"), "office_osaka.md": rule("事業所規程", "900円")})
upload({"commute.md": rule("通勤規程", "1,000円"), "commute (1).md": rule("通勤規程", "2,000円")})
for key in ("clicked-1", "clicked-2"):
    write(rules, key, rule("研修規程", "1,000円"))

TEXTS = {
    "api": "# api規程\n\n<!-- zqhidden -->\n\n## 第1条（目的）\n\n<!-- zqhidden 第3条 -->\n\n"
    "目的を定める。\n\n金額は第2条による。\n\n## 第2条（金額）\n\n金額は~~zqhidden 9,000円~~2,000円とする。\n\n"
    "<del>\n\n## 第3条（特例）\n\nzqhidden 第1条\n\n</del>",
    "short": "金額は2,000円とする。<!-- zqhidden -->",
}
for key, text in TEXTS.items():
    api.put(f"/api/documents/{key}", {"title": f"{key}規程", "text": text}, "application/json").json()["revision"]

overtaken = upload({"previewed.md": "---\nid: previewed\n---\n" + rule("previewed規程", "2,000円")}, preview=True)
untouched = upload({"untouched.md": rule("出向規程", "1,000円")}, preview=True)
edit("previewed", "1,000円", "1,500円")

wait_until(2024, 6, 1)
with MessagesAPI(gossiping) as model:
    settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "test-key", model.url
    compile_now()
settings.ANTHROPIC_API_KEY = ""
for node in Node.objects.filter(kind="folder") | Node.objects.filter(kind="document", document__key="leave"):
    pins.pin(admin, f"n{node.pk}", "Pinned zqhidden.", node.version)
walk = asking.ask(employee, "休暇規程の金額は？", origin=Origin.PORTAL)

token = tokens.issue(employee, "upgrade", days=36500)

output = Path(os.environ["OUTPUT"])
call_command("backup", output / "backup.dump")
facts = {
    "audit_key": settings.AUDIT_KEY,
    "checkpoint": settings.AUDIT_CHECKPOINT.read_text(),
    "token": token,
    "walk": str(walk.pk),
    "uploads": {"overtaken": overtaken.pk, "untouched": untouched.pk},
    "documents": sorted(Document.objects.values_list("key", flat=True)),
}
(output / "facts.json").write_text(json.dumps(facts, ensure_ascii=False, indent=1) + "\n")
