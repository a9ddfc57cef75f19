"""Data that the first release stored opens whole, and its programs get the replies that they got from it."""

import json
import subprocess
from hashlib import sha256
from pathlib import Path

import pytest
from lxml import html

from portal.embedded.programs import program
from tests.company import PASSWORD
from tests.processes import SECRETS, eventually, own_servers
from tests.visitor import Visitor

ROOT, DUMP = Path(__file__).parents[2], Path(__file__).parent / "format_1/backup.dump"
FACTS = json.loads(DUMP.with_name("facts.json").read_text())
RELEASED_MIGRATIONS = {
    "agent/migrations/0001_initial.py": "ba029ddfdd5dbcac",
    "agent/migrations/0002_append_only.py": "bb51cc9a2f228eeb",
    "agent/migrations/0003_words.py": "d0526aca797f53b0",
    "knowledge/migrations/0001_initial.py": "d6f6a5c1b740b156",
    "portal/migrations/0001_initial.py": "9be6dc3c97147919",
}
RENAMED_TABLES = {"knowledge_clock": "knowledge_contentversion", "knowledge_departure": "knowledge_contentmove"}


@pytest.mark.parametrize("path", RELEASED_MIGRATIONS)
def test_a_released_migration_is_unchanged(path):
    assert sha256((ROOT / path).read_bytes()).hexdigest()[:16] == RELEASED_MIGRATIONS[path]


@pytest.mark.parametrize("way", ["in place", "through restore"])
def test_everything_opens(tmp_path, way):
    (checkpoint := tmp_path / "checkpoint").write_text(FACTS["checkpoint"])
    settings = SECRETS | {"TADORU_AUDIT_KEY": FACTS["audit_key"], "TADORU_AUDIT_CHECKPOINT": str(checkpoint)}
    with own_servers(tmp_path, TADORU_URL="http://localhost", TADORU_SWEEP_SECONDS="1", **settings) as tadoru:
        if way == "in place":
            subprocess.run([program("pg_restore"), f"--dbname={tadoru.postgres.url}", DUMP], check=True)
        else:
            tadoru.run("restore", DUMP)
        tadoru.run("migrate")
        for table, count in FACTS["rows"].items():
            [(found,)] = tadoru.sql(f"SELECT count(*) FROM {RENAMED_TABLES.get(table, table)}")
            assert found >= count, table
        assert tadoru.json("verify_audit") == [{"intact": True, "records": FACTS["rows"]["agent_record"], "faults": []}]

        with Visitor(f"http://127.0.0.1:{tadoru.serve().port}") as visitor:
            check_the_api(visitor)
            check_the_pages(visitor.sign_in("admin", PASSWORD))
            tadoru.start("worker", "--with-scheduler")
            previewed = f"/admin/knowledge/upload/{FACTS['previewed']}/"
            visitor.submit(previewed, publish="")  # The release kept no plan, so it is previewed once more.
            eventually(lambda: 'name="publish"' in visitor.get(previewed).text)
            visitor.submit(previewed, publish="")
        eventually(lambda: tadoru.sql("SELECT DISTINCT state FROM knowledge_upload") == [("done",)])
        answers = {"Where are bicycles parked?": "north shed", "When does the canteen open?": "noon", "hols": "15 days"}
        for question, words in answers.items():
            assert words in tadoru.json("ask", question, "--as", "employee")[0]["answer"]
        tadoru.run("verify_audit")


def check_the_api(visitor):
    for name, replies in FACTS["replies"].items():
        for address, released in replies.items():
            reply = visitor.get(address, headers={"Authorization": f"Bearer {FACTS['tokens'][name]}"}).json()
            assert without_additions(reply, released) == released, (name, address)


def without_additions(reply, released):
    """A later version may add fields."""
    if isinstance(reply, dict) and isinstance(released, dict):
        return {key: without_additions(value, released[key]) for key, value in reply.items() if key in released}
    if isinstance(reply, list) and isinstance(released, list) and len(reply) == len(released):
        return list(map(without_additions, reply, released))
    return reply


def check_the_pages(visitor):
    def text(address):
        return " ".join(" ".join(html.fromstring(visitor.get(address).raise_for_status().text).itertext()).split())

    leave, travel = (f"/admin/knowledge/document/{FACTS[key]}/" for key in ("leave", "travel"))
    for number, days in enumerate((10, 51, 15, 52, 25), 1):
        assert f"{days} days of annual leave" in text(f"{leave}revisions/{number}/")
    for number, state in enumerate(("Replaced", "Replaced", "In force", "Replaced before its day", "Scheduled"), 1):
        assert f"Revision {number} {state}" in text(leave)
    assert "Revision 2 Cancelled" in text(travel)
    assert "Pinned guides to review Drafts Withheld" in text("/admin/knowledge/node/")
    [site] = html.fromstring(visitor.get("/admin/knowledge/node/").text).xpath("//a[.='Site']/@href")
    assert "Pinned words on Site." in text(site)
    assert "How many days of annual leave?" in text("/admin/agent/savedquestion/")
    for mark in ("held", "flagged", "wrong"):
        assert FACTS["walks"]["held"] in visitor.get(f"/review/?feedback={mark}").text
    walk = text(f"/review/walks/{FACTS['walks']['held']}/")
    for words in ("Checked against revision 3.", "I thought it was twenty.", "15 days of annual leave", "Leave Policy"):
        assert words in walk
