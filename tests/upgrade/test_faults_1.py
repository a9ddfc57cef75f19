"""What the first release got wrong is repaired by the upgrade or, where only a person can tell, shown to one."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from portal.embedded.programs import program
from tests.company import PASSWORD
from tests.processes import SECRETS, eventually, own_servers
from tests.visitor import Visitor

DUMP = Path(__file__).parent / "faults_1/backup.dump"
FACTS = json.loads(DUMP.with_name("facts.json").read_text())
HIDDEN = "zqhidden"  # It is in all that readers must no longer get, and in every guide that was written from that.
REVISIONS = "knowledge_revision JOIN knowledge_document ON knowledge_document.id = document_id"
# Each revision in turn: the day on which it starts, or why it never does.
DATES = {
    "leave": "2014-04-01 superseded 2099-04-01",  # The edit of a wording goes with it.
    "future": "2099-04-01",
    "spring": "2014-04-01 superseded 2024-04-01",
    "twice": "2014-04-01 2098-04-01 2099-04-01",
    "postponed": "2014-04-01 superseded 2099-04-01",
    "undone": "2014-04-01 2024-01-20 2024-02-01",
    "given": "2014-04-01 2024-01-20",
    "partly": "2014-04-01 2024-01-20",
    "disorder": "2014-04-01 2024-01-20",
    "late": "2024-01-10 2020-04-01",
    "coming": "2020-04-01 superseded cancelled",
    "come": "2020-04-01 superseded cancelled",
    "shown": "2020-04-01 superseded 2024-04-01",
    "hidden": "2020-04-01 2024-02-01 2020-04-01",
}
# By document and day ("" is today), the amount that a reader gets.
AMOUNTS = {
    ("leave", ""): "1,000",
    ("leave", "2015-01-01"): "1,000",
    ("future", ""): None,
    ("spring", "2024-03-31"): "1,000",
    ("spring", "2024-04-01"): "2,000",
    ("twice", ""): "1,000",
    ("given", ""): "2,000",
    ("come", ""): "1,000",
    ("shown", ""): "50,000",
    ("hidden", ""): "1,000",
    ("api", ""): "2,000",
    ("short", ""): "2,000",
}
REVIEW_ITEMS = {
    ("redated", "leave", "leave", 3),
    ("redated", "future", "future", 1),
    ("redated", "twice", "twice", 2),
    ("redated", "twice", "twice", 3),
    ("redated", "postponed", "postponed", 3),
    ("redated", "coming", "coming", 2),
    ("redated", "come", "come", 2),
    ("hidden", "undone", "undone", 2),
    ("hidden", "hidden", "hidden", 3),
    ("hidden", "commute", "commute", 1),
    ("hidden", "late", "late", 2),
    ("undone", "overtaken", "overtaken", 3),
    ("duplicate", "travel", "travel-2", 1),
    ("duplicate", "clicked-1", "clicked-2", 1),
}


@pytest.fixture(scope="module")
def tadoru(tmp_path_factory):
    """Just migrated, with no sweep since. `released` has the texts as they were."""
    directory = tmp_path_factory.mktemp("faults")
    (checkpoint := directory / "checkpoint").write_text(FACTS["checkpoint"])
    settings = SECRETS | {"TADORU_AUDIT_KEY": FACTS["audit_key"], "TADORU_AUDIT_CHECKPOINT": str(checkpoint)}
    with own_servers(directory, TADORU_URL="http://localhost", TADORU_SWEEP_SECONDS="1", **settings) as tadoru:
        subprocess.run([program("pg_restore"), f"--dbname={tadoru.postgres.url}", DUMP], check=True)
        tadoru.released = texts(tadoru)
        # As if its worker had been stopped for the upgrade.
        tadoru.sql("UPDATE knowledge_upload SET state = 'running' WHERE id = %s", FACTS["uploads"]["untouched"])
        assert len(tadoru.sql("SELECT id FROM knowledge_node WHERE guide ~ %s", HIDDEN)) > 3
        tadoru.run("migrate")
        tadoru.address = f"http://127.0.0.1:{tadoru.serve().port}"
        yield tadoru


@pytest.fixture
def employee(tadoru):
    with Visitor(tadoru.address) as visitor:
        yield visitor.sign_in("employee", PASSWORD)


def texts(tadoru):
    return {(key, number): text for key, number, text in tadoru.sql(f"SELECT key, number, text FROM {REVISIONS}")}


def guides_that_tell(tadoru):
    shown = "label, display_label, extract, keywords, guide, card, CASE WHEN pin <> 'withheld' THEN pinned_text END"
    return [row for row in tadoru.sql(f"SELECT {shown} FROM knowledge_node") if HIDDEN in str(row)]


def test_wordings_start_on_the_days_that_they_state(tadoru):
    found = defaultdict(list)
    for key, state, day in tadoru.sql(f"SELECT key, state, effective FROM {REVISIONS} ORDER BY number"):
        found[key].append(str(day) if state == "published" else state)
    assert {key: " ".join(found[key]) for key in DATES} == DATES
    quotes = tadoru.sql(f"SELECT dated_by FROM {REVISIONS} WHERE key = 'given' ORDER BY number")
    assert quotes == [("この規程は、2014年4月1日より改定施行する",), ("",)]
    assert tadoru.sql("SELECT title FROM knowledge_document WHERE key = 'retitled'") == [("retitled規程",)]


def test_no_wording_is_lost(tadoru):
    now = texts(tadoru)
    assert {key for key, text in tadoru.released.items() if now[key] != text} == {("api", 2), ("short", 2)}
    assert now["short", 2] == "金額は2,000円とする。"


def test_what_is_doubtful_is_left_to_a_person(tadoru):
    items = tadoru.sql(
        f"SELECT kind, (SELECT key FROM knowledge_document own WHERE own.id = item.document_id), key, number"
        f" FROM knowledge_reviewitem item JOIN ({REVISIONS}) ON knowledge_revision.id = cause_id"
    )
    assert sorted(items) == sorted(REVIEW_ITEMS)
    undoing = f"SELECT key, number FROM {REVISIONS} JOIN knowledge_reviewitem ON undone_by_id = knowledge_revision.id"
    assert tadoru.sql(undoing) == [("overtaken", 2)]
    with Visitor(tadoru.address) as admin:
        page = admin.sign_in("admin", PASSWORD).get("/admin/knowledge/reviewitem/")
    assert "The upgrade corrected when a revision is in force." in page.text


def test_references_follow_the_cleaned_paragraphs(tadoru):
    mentions = tadoru.sql(
        "SELECT DISTINCT text, paragraphs ->> paragraph FROM knowledge_mention"
        " JOIN knowledge_section section ON section.id = section_id WHERE section.key LIKE 'api#%%'"
    )
    assert mentions == [("第2条", "金額は第2条による。")]


def test_readers_get_the_right_wordings_at_once_and_the_sweep_agrees(tadoru, employee):
    """It comes last, because it starts a worker."""
    check_readers(tadoru, employee)
    assert tadoru.sql("SELECT pinned_text FROM knowledge_node WHERE pin = 'withheld'") == [(f"Pinned {HIDDEN}.",)] * 2

    days = f"SELECT key, number, until, knowledge_document.title FROM {REVISIONS} WHERE number > 0 ORDER BY 1, 2"
    migrated = tadoru.sql(days)
    tadoru.run("compile_tree")
    in_force = f"SELECT knowledge_revision.id FROM {REVISIONS} WHERE effective <= now() AND until > now() ORDER BY 1"
    assert tadoru.sql("SELECT revision_id FROM knowledge_node WHERE kind = 'document' ORDER BY 1") == tadoru.sql(
        in_force
    )
    assert not tadoru.sql("SELECT id FROM knowledge_node WHERE label = '' OR extract = '' OR stale")
    dues = tadoru.sql(query := "SELECT key, due FROM knowledge_document ORDER BY key")
    tadoru.sql("UPDATE knowledge_document SET due = '2000-01-01'")
    tadoru.start("worker", "--with-scheduler")
    eventually(lambda: tadoru.sql(query) == dues)
    assert tadoru.sql(days) == migrated

    with Visitor(tadoru.address) as admin:
        check_previews(tadoru, admin.sign_in("admin", PASSWORD))
        assert admin.get(f"/review/walks/{FACTS['walk']}/").status_code == 200
    check_readers(tadoru, employee)


def check_previews(tadoru, admin):
    """Publishing must neither undo a colleague's edit unseen, nor leave out a file that was read before the upgrade."""
    overtaken, untouched = (f"/admin/knowledge/upload/{pk}/" for pk in FACTS["uploads"].values())
    admin.submit(overtaken, publish="")
    eventually(lambda: tadoru.sql("SELECT DISTINCT state FROM knowledge_upload WHERE preview") == [("previewed",)])
    assert "which was edited here" in admin.get(overtaken).text
    assert "1,500円" in admin.get("/documents/previewed").text
    admin.submit(untouched, publish="")
    assert "1,000円" in admin.get("/documents/untouched").text


def check_readers(tadoru, employee):
    for (key, day), amount in AMOUNTS.items():
        headers = {"Authorization": f"Bearer {FACTS['token']}"}
        reply = employee.get(f"/api/documents/{key}", params={"as_of": day} if day else {}, headers=headers).json()
        assert re.findall(r"([\d,]+)円", reply.get("text", "")) == ([amount] if amount else []), (key, day)
    for key in FACTS["documents"]:
        for page in (f"/documents/{key}", f"/changes/{key}", *(f"/documents/{key}?revision={n}" for n in (2, 3))):
            reply = employee.get(page)
            assert reply.status_code in (200, 404)
            assert HIDDEN not in reply.text, page
    assert "/documents/" not in employee.get("/regulations/", params={"q": HIDDEN}).text
    assert "/documents/api" in employee.get("/regulations/", params={"q": "api 金額"}).text
    assert not guides_that_tell(tadoru)
    assert "2,000円" in employee.get(f"/walks/{FACTS['walk']}/").text  # What was once answered stays on record.
    assert "1,000円" in tadoru.json("ask", "休暇規程の金額は？", "--as", "employee")[0]["answer"]
    assert tadoru.json("verify_audit")[0]["intact"]
