from datetime import timedelta
from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from agent.models import Record
from knowledge.changes.publishing import set_withdrawn
from knowledge.sources import uploading
from tests.company import LEAVE, folder, person, write


def day(offset):
    return timezone.localdate() + timedelta(days=offset)


def revise(client, key, **fields):
    return client.put(f"/api/documents/{key}", {"title": "Leave", "text": LEAVE, **fields}, "application/json")


def upload(client, place, **files):
    sent = [SimpleUploadedFile(f"{name}.md", data) for name, data in files.items()]
    return client.post("/api/uploads", {"folder": place, "files": sent})


@pytest.fixture
def desk(company):
    """A folder that the staff read and `desk.editor` edits."""
    desk = folder("Desk", company.rules, editors=["Editors"])
    desk.editor = person("editor", "Editors")
    write(desk, "desk/休暇", LEAVE, effective=day(-10))
    return desk


def test_a_reader_goes_from_the_list_to_a_section(api, company):
    client = api(company.employee)
    assert [each["id"] for each in client.get("/api/documents").json()] == ["leave", "travel"]
    assert [each["id"] for each in client.get("/api/documents?limit=1&after=leave").json()] == ["travel"]
    [listed] = [each for each in client.get("/api/documents/travel").json()["sections"] if "宿泊費" in each["label"]]
    response = client.get(f"/api/sections/{quote(listed['id'])}")
    assert "9,000円" in response.json()["paragraphs"][0]
    assert response.json()["document"]["id"] == "travel"
    assert "no-store" in response["Cache-Control"]


def test_forbidden_withdrawn_and_missing_look_the_same(api, company):
    hr, employee = api(company.hr), api(company.employee, may_write=True)
    section = quote(hr.get("/api/documents/zephyr-plan").json()["sections"][0]["id"])
    set_withdrawn(None, [company.travel], True)
    responses = [
        *(employee.get(f"/api/documents/{key}") for key in ("zephyr-plan", "travel", "missing")),
        *(employee.get(f"/api/sections/{key}") for key in (section, "missing")),
        *(revise(employee, key) for key in ("zephyr-plan", "leave", "missing")),
        *(upload(employee, place, a=b"Text") for place in (company.secrets.pk, company.rules.pk, 10**30)),
    ]
    assert {(each.status_code, each.text) for each in responses} == {(404, responses[2].text)}
    assert employee.get(f"/api/documents?folder={company.secrets.pk}").json() == []
    assert [each["name"] for each in employee.get("/api/folders").json()] == ["Rules"]
    assert api(company.outsider).get("/api/documents").json() == []


def test_a_folder_does_not_name_a_parent_that_is_closed(api, desk):
    folders = api(desk.editor).get("/api/folders").json()
    assert folders == [{"id": desk.pk, "name": "Desk", "parent": None, "editable": True}]


def test_revising(api, company, desk):
    editor, reader, key = api(desk.editor, may_write=True), api(company.employee), "desk/休暇"
    assert revise(api(desk.editor), key).status_code == 403
    assert revise(editor, key, text="25 days.", based_on=1).json() == {"revision": 2}
    assert Record.objects.filter(kind="documents.published").last().actor == "editor"
    assert revise(editor, key, text="25 days.").json() == {"revision": None}
    assert revise(editor, key, text="Stale.", based_on=1).status_code == 409
    assert revise(editor, key, text="30 days.", efective=day(5)).status_code == 422
    assert revise(editor, key, text="30 days.", effective=day(5)).json() == {"revision": 3}
    assert reader.get(f"/api/documents/{key}").json()["text"] == "25 days."
    assert reader.get(f"/api/documents/{key}", {"as_of": day(-1)}).json()["text"] == LEAVE
    assert reader.get(f"/api/documents/{key}", {"as_of": day(5)}).status_code == 409


def test_a_misspelt_or_misplaced_date_is_not_taken_for_today(api, desk):
    editor, file = api(desk.editor, may_write=True), SimpleUploadedFile("a.md", b"Text")
    for response, name in (
        (editor.get("/api/documents", {"asof": day(-1)}), "asof"),
        (editor.post(f"/api/ask?as_of={day(-1)}", {"question": "Leave?"}, "application/json"), "as_of"),
        (editor.post("/api/uploads", {"folder": desk.pk, "files": file, "efective": day(5)}), "efective"),
    ):
        assert (response.status_code, response.json()["detail"]) == (422, f"{name}: Not expected here")


def test_dates_are_read_as_people_write_them(api, desk):
    editor = api(desk.editor, may_write=True)
    assert revise(editor, "desk/休暇", text="Old.", effective="令和2年4月1日").json()["revision"] == 2
    assert editor.get("/api/documents?as_of=2020/4/1").json()[0]["effective"] == "2020-04-01"
    assert "day first or month first" in editor.get("/api/documents?as_of=4/1/2020").json()["detail"]
    assert "not a date" in revise(editor, "desk/休暇", effective=0).json()["detail"]


def test_an_oversized_request_or_unknown_address_gets_json(api, desk, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.DATA_UPLOAD_MAX_NUMBER_FILES = 100, 1
    editor = api(desk.editor, may_write=True)
    for response in (revise(editor, "desk/休暇"), upload(editor, desk.pk, a=b"A", b=b"B")):
        assert response.status_code == 413 and "too large" in response.json()["detail"]
    assert "does not exist" in editor.post("/api/documents/%0A").json()["detail"]


def test_uploading(api, company, desk, monkeypatch):
    editor = api(desk.editor, may_write=True)
    assert upload(api(desk.editor), desk.pk, a=b"Text").status_code == 403
    queued = upload(editor, desk.pk, parking="# 駐車場規程\n\n駐車料金は月額3,000円とする。".encode(), empty=b"")
    assert (queued.status_code, queued.json()["state"]) == (202, "waiting")
    uploading.process(queued.json()["id"])
    address = f"/api/uploads/{queued.json()['id']}"
    assert {each["path"]: each["status"] for each in editor.get(address).json()["files"]} == {
        "empty.md": "failed",
        "parking.md": "imported",
    }
    assert api(company.employee).get("/api/documents/parking").json()["title"] == "駐車場規程"
    assert api(company.employee).get(address).status_code == 404
    monkeypatch.setattr("portal.files.MOST_BYTES", 5)
    assert "Upload at most" in upload(editor, desk.pk, a=b"Text", b=b"Text").json()["detail"]


def test_text_is_cleaned_and_dated_as_in_the_editor(api, company, desk):
    editor, reader = api(desk.editor, may_write=True), api(company.employee)
    assert len(revise(editor, "desk/休暇", text="~~30~~ 25 days.<!-- Cut to 5? -->\r\n").json()["warnings"]) == 2
    assert reader.get("/api/documents/desk/休暇").json()["text"].strip() == "25 days."
    assert revise(editor, "desk/休暇", text=f"Effective date: {day(9)}\n\n5 days.").json()["effective"] == str(day(9))
    assert "25 days" in reader.get("/api/documents/desk/休暇").json()["text"]
