import io
import os
import zipfile
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.utils import timezone

from knowledge.access import grants_on
from knowledge.changes.publishing import move, set_withdrawn
from knowledge.errors import Refused
from knowledge.models import Document, Folder, Revision, Source
from knowledge.models.tree import Node
from tests.company import LEAVE, TRAVEL, folder, person, write
from tests.knowledge.changes.conftest import readable, rows, statuses

pytestmark = pytest.mark.django_db
RAISED = TRAVEL.replace("9,000", "12,000")


def test_a_file_becomes_a_document_for_its_readers_alone(run, tmp_path):
    [report] = run({"01_Leave Policy.md": LEAVE}, "--readers", "Staff", into="Rules/HR")
    sections = [
        {"id": "leave-policy#1", "label": "Article 1 Annual leave"},
        {"id": "leave-policy#2", "label": "Article 2 Sick leave"},
    ]
    dated = {"effective": str(timezone.localdate()), "dated_by": ""}
    assert report == {
        "path": str(tmp_path / "01_Leave Policy.md"),
        "status": "imported",
        "error": "",
        "warnings": [],
        "documents": [{"id": "leave-policy", "title": "Leave Policy", "sections": sections} | dated],
    }
    assert list(readable(person("employee", "Staff"))) == ["leave-policy"]
    assert not readable(person("outsider"))


def test_the_same_file_changes_nothing_and_a_changed_one_revises(run):
    [first] = run({"travel.md": TRAVEL})
    [again] = run({"travel.md": TRAVEL})
    assert (again["status"], again["documents"], Source.objects.count()) == ("unchanged", first["documents"], 1)
    [changed] = run({"travel.md": RAISED})
    assert (changed["status"], changed["documents"]) == ("revised", first["documents"])


def test_the_same_file_does_not_undo_an_edit(run):
    run({"travel.md": TRAVEL})
    write(None, "travel", RAISED)
    assert statuses(run({"travel.md": TRAVEL})) == ["unchanged"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("旅費_2026.md", "旅費_2027.md"),
        ("旅費.md", "旅費(1).txt"),
        ("旅費R8.md", "旅費 令和9年4月改定.md"),
    ],
)
def test_a_renamed_file_is_a_new_revision(run, old, new):
    run({old: TRAVEL}, "--readers", "Staff")
    assert statuses(run({new: RAISED})) == ["revised"]
    assert statuses(run({old: TRAVEL, new: RAISED})) == ["unchanged", "unchanged"]
    [text] = readable(person("employee", "Staff")).values()
    assert "12,000" in text


def test_a_look_alike_under_an_unrelated_name_is_not_guessed_at(run):
    run({"東京.md": TRAVEL}, "--readers", "Staff")
    [report] = run({"大阪.md": RAISED})
    assert (report["status"], "東京.md" in report["error"]) == ("failed", True)
    assert statuses(run({"travel.md": TRAVEL})) == ["unchanged"]
    [text] = readable(person("employee", "Staff")).values()
    assert "9,000" in text


def test_editions_in_one_batch_leave_the_newest_in_force(run):
    reports = run({"t_v10.md": RAISED, "t_v9.md": TRAVEL, "t_旧.md": TRAVEL.replace("9,000", "5,000")})
    assert statuses(reports) == ["imported", "failed", "failed"]
    assert "earlier edition" in reports[1]["error"]
    assert statuses(run({"t_v9.md": TRAVEL}, "--effective", "令和2年4月1日")) == ["revised"]
    assert "12,000" in readable(person("root", is_superuser=True))["t"]
    assert statuses(run({"t_v9.md": TRAVEL})) == ["unchanged"]
    assert statuses(run({"t_v9.md": TRAVEL.replace("9,000", "9,500")})) == ["failed"]


def test_an_old_edition_is_refused_also_while_a_newer_one_is_scheduled(run):
    run({"t_2027.md": RAISED}, "--effective", str(timezone.localdate() + timedelta(days=90)))
    assert statuses(run({"t_2026.md": TRAVEL})) == ["revised"]
    assert statuses(run({"t_2025.md": TRAVEL.replace("9,000", "5,000")})) == ["failed"]
    assert "9,000" in readable(person("root", is_superuser=True))["t"]


def test_names_typed_in_a_shift_jis_terminal(run):
    folder_name, group_name = (os.fsdecode(name.encode("cp932")) for name in ("規程", "社員"))
    run({"travel.md": TRAVEL}, "--readers", group_name, into=folder_name)
    assert (Folder.objects.get().name, Group.objects.get().name) == ("規程", "社員")


@pytest.mark.parametrize(
    "names", [("旅費_東京.md", "旅費_大阪.md"), ("shop1.md", "shop2.md"), ("旅費.md", "旅費_役員.md")]
)
def test_sibling_files_never_overwrite_each_other(run, names):
    run({names[0]: TRAVEL})
    assert statuses(run({names[1]: RAISED})) == ["failed"]
    [report] = run({names[1]: RAISED}, "--new")
    assert report["status"] == "imported"
    assert "much like" in report["warnings"][0]


@pytest.mark.parametrize("names", [("tokyo.md", "osaka.md"), ("a/rules.md", "b/rules.md")])
def test_files_of_one_batch_never_overwrite_each_other(run, names):
    files = dict(zip(names, (TRAVEL, RAISED), strict=True))
    first = run(files)
    again = run(dict(reversed(files.items())))
    assert statuses(first + again) == ["imported", "imported", "unchanged", "unchanged"]
    assert first[0]["documents"] == again[1]["documents"]


def test_another_document_with_the_same_file_name_stands_beside_the_first(run):
    run({"index.md": TRAVEL})
    assert "or a different document" in run({"index.md": LEAVE})[0]["error"]
    run({"index.md": LEAVE}, "--new")
    run({"index.md": LEAVE}, into="Other")
    assert sorted(Document.objects.values_list("key", flat=True)) == ["index", "index-2", "index-3"]


def test_a_failed_file_leaves_nothing_and_the_batch_goes_on(run):
    bad = rows({"id": "a", "text": "A.", "path": ["Sub"]}, {"id": "b#c", "text": "B."})
    assert statuses(run({"bad.jsonl": bad, "old.doc": "x"}, "--readers", "New")) == ["failed", "failed"]
    assert not (Folder.objects.exists() or Group.objects.exists() or Document.objects.exists())
    assert statuses(run({"ok.md": LEAVE}, paths=["bad.jsonl", "missing.md", "ok.md"])) == [
        "failed",
        "failed",
        "imported",
    ]


def test_directories_and_archives_become_folders(run, tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("経理/旅費.md", TRAVEL)
    (tmp_path / "empty").mkdir()
    reports = run({"in/HR/leave.md": LEAVE, "all.zip": archive.getvalue()}, paths=["in", "all.zip", "empty"])
    assert [report["path"].removeprefix(f"{tmp_path}/") for report in reports] == [
        "in/HR/leave.md",
        "all.zip/経理/旅費.md",
        "empty",
    ]
    assert {(d.key, d.folder.name, d.folder.parent.name) for d in Document.objects.all()} == {
        ("leave", "HR", "Rules"),
        ("旅費", "経理", "Rules"),
    }


def test_rows_keep_their_ids_and_follow_their_paths(run):
    one, two = {"id": "1:1.1.(2)", "title": "One", "text": "A.", "path": ["X"]}, {"title": "Two", "text": "B."}
    run({"rows.jsonl": rows(one, two)})
    [report] = run({"rows.jsonl": rows({**two, "text": "C."}, {**one, "path": ["Y"]})})
    assert [document["id"] for document in report["documents"]] == ["two", "1:1.1.(2)"]
    assert (Document.objects.get(key="1:1.1.(2)").folder.name, Revision.objects.count()) == ("Y", 3)


def test_rows_that_left_the_file_are_withdrawn(run):
    each = [{"id": key, "text": key} for key in "abc"]
    run({"rows.jsonl": rows(*each)})
    [report] = run({"rows.jsonl": rows(*each[:2])})
    run({"rows.jsonl": rows({"id": "z", "text": "Another list with the same file name."})})
    assert (report["status"], Document.objects.get(withdrawn=True).key) == ("revised", "c")


def test_duplicate_ids_are_refused(run):
    leave = rows({"id": "reg-1", "title": "Leave", "text": LEAVE})
    travel = rows({"id": "reg-1", "title": "Travel", "text": TRAVEL})
    reports = [
        *run({"a.jsonl": leave, "b.jsonl": leave}),
        *run({"c.jsonl": travel}),
        *run({"a.jsonl": leave}, into="B"),
    ]
    assert statuses(reports) == ["imported", "failed", "failed", "failed"]
    assert all("reg-1" in report["error"] for report in reports[1:])
    assert statuses(run({"update.jsonl": rows({"id": "reg-1", "title": "Leave", "text": "Ask."})})) == ["revised"]


def test_readers_narrows_an_open_folder(run, company):
    folder("Pay", company.rules, editors=["Clerks"])
    [report] = run({"pay.md": "Pay is secret."}, "--readers", "HR", into="Rules/Pay")
    assert "Clerks, Staff" in report["warnings"][0]
    assert "pay" in readable(company.hr)
    assert "pay" not in readable(company.employee) | readable(person("clerk", "Clerks"))


def test_readers_refuses_a_wider_subfolder_or_a_document_that_was_moved_out(run, company):
    folder("Open", company.secrets, readers=["Staff"])
    [report] = run({"in/Open/a.md": "Secret."}, "--readers", "HR", into="Rules/Personnel", paths=["in"])
    assert "Staff" in report["error"]
    run({"b.md": "Secret."}, into="Rules/Personnel")
    move(None, [Document.objects.get(key="b")], company.rules)
    assert statuses(run({"b.md": "More secret."}, "--readers", "HR", into="Rules/Personnel")) == ["failed"]


def test_another_letter_case_finds_the_restricted_folder(run, company):
    run({"a.md": "Secret."}, into="Rules/personnel")
    [grants] = grants_on([Document.objects.get(key="a").folder_id]).values()
    assert [grant.group for grant in grants] == [Group.objects.get(name="HR")]


def test_a_future_edition_waits_and_a_withdrawn_document_stays_so(run):
    run({"t.md": TRAVEL}, "--readers", "Staff")
    run({"t.md": RAISED}, "--effective", f"{timezone.localdate() + timedelta(30):%Y/%m/%d}")
    employee = person("employee", "Staff")
    assert "9,000" in readable(employee)["t"]
    set_withdrawn(None, [Document.objects.get()], True)
    [report] = run({"t.md": TRAVEL + "\n2. 追記。"})
    assert "stay withdrawn" in report["warnings"][-1]
    assert not readable(employee)


@pytest.mark.parametrize(
    "options", [["--folder", "/"], ["--folder", "A", "--readers", " "], ["--folder", "A", "--effective", ""]]
)
def test_blank_options_are_refused(options):
    with pytest.raises(Refused):
        call_command("import_documents", __file__, *options)


def test_a_new_restricted_folder_leaves_no_trace_on_its_parent(run, company):
    nodes = Node.objects.filter(folder=company.rules).order_by("pk")
    before = list(nodes.values())
    run({"a.md": "Secret."}, "--readers", "HR", into="Rules/Secret")
    assert list(nodes.values()) == before


def test_a_new_edition_follows_a_document_that_was_moved(run):
    run({"t_2026.md": TRAVEL})
    move(None, [Document.objects.get()], folder("Closed"))
    assert statuses(run({"t_2027.md": RAISED})) == ["revised"]
    assert Document.objects.get().folder.name == "Closed"
