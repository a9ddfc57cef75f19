from datetime import timedelta

import pytest
from django.utils import timezone

from agent.models import Origin, Record
from agent.walk.asking import ask
from knowledge.actions import originals
from knowledge.changes import announcing
from knowledge.changes.dating import Wording
from knowledge.changes.publishing import cancel, publish, set_withdrawn
from knowledge.errors import NotFound
from knowledge.models import Document, Source
from tests.company import folder, person, write
from tests.portal.admin.desk import Desk
from tests.portal.pages.test_sources import commented_pdf

STALE = "edited after this file was made"


def upload(place, name="様式第3号.xlsx", data=b"form", key="form", effective=None):
    document = Document.objects.filter(key=key).first() or Document(key=key, folder=place)
    wording = Wording(document, "様式第3号", f"氏名 {len(data)}", effective, Source(name=name, data=data))
    return publish(None, [wording]).revisions.get()


def fetched(user, revision):
    """What the two addresses of a file give."""
    responses = [Desk(user).client.get(f"/sources/{revision.pk}/{query}") for query in ("", "?original")]
    return {response.getvalue() if response.status_code == 200 else None for response in responses}


def test_an_editor_shares_a_form_and_stops(plant, editor):
    revision, reader = upload(plant.plant), Desk(plant.employee)
    assert fetched(plant.employee, revision) == {None}
    page = editor.open("knowledge_document_detail", revision.document_id)
    assert "comments, tracked changes and hidden sheets" in page
    page.press("Let readers download")
    page = page.press("Let readers download")
    assert (fetched(plant.employee, revision), fetched(plant.outsider, revision)) == ({b"form"}, {None})
    assert "Download 様式第3号.xlsx" in reader.get("/documents/form")
    assert (
        "Download 様式第3号.xlsx" in reader.client.get("/excerpts/form", {"section": revision.sections.get().key}).text
    )
    page.press("Stop sharing")
    assert fetched(plant.employee, revision) == {None}
    assert "Download" not in reader.get("/documents/form")
    logged = Record.objects.filter(kind="originals.set", actor="clerk").order_by("number")
    assert [record.data["shared"] for record in logged] == [True, False]


def test_nobody_else_shares(plant):
    folder("Elsewhere", editors=["Others"])
    for user in (plant.outsider, plant.employee, person("other", "Others", "Staff")):
        with pytest.raises(NotFound):
            originals.share_document(user, plant.shifts, True)
        with pytest.raises(NotFound):
            originals.share_folder(user, plant.plant, True)


def test_a_folder_shares_all_but_json_and_restricted_subfolders(plant, editor):
    below, closed = folder("Forms", plant.plant), folder("Closed", plant.plant, restricted=True, readers=["Staff"])
    form, rows = upload(below), upload(below, "faq.JSONL", key="faq")
    kept = upload(folder("Deeper", closed), key="kept")
    page = editor.open("knowledge_folder_originals", plant.plant.pk).press("Let readers download")
    originals.share_document(plant.editor, rows.document, True)
    assert [fetched(plant.employee, each) for each in (form, rows, kept)] == [{b"form"}, {None}, {None}]
    assert "because a folder shares them" in editor.open("knowledge_document_detail", form.document_id)
    page.press("Stop sharing")
    assert fetched(plant.employee, form) == {None}


def test_only_the_file_of_a_wording_that_the_reader_may_see(plant):
    current = upload(plant.plant)
    coming = upload(plant.plant, data=b"next form", effective=timezone.localdate() + timedelta(9))
    originals.share_folder(plant.editor, plant.plant, True)
    assert fetched(plant.employee, coming) == {None}
    announcing.announce(plant.editor, [coming.pk])
    assert fetched(plant.employee, coming) == {b"next form"}
    assert f"/sources/{coming.pk}/" not in Desk(plant.employee).get("/documents/form").html
    cancel(None, coming)
    assert fetched(plant.employee, coming) == {None}
    set_withdrawn(None, [current.document], True)
    assert fetched(plant.employee, current) == {None}


def test_a_file_is_marked_once_its_text_has_been_edited(plant, editor):
    document, reader = upload(plant.plant).document, Desk(plant.employee)
    originals.share_document(plant.editor, document, True)
    write(plant.plant, "form", "氏名と所属", title="様式第3号")
    assert f"Download 様式第3号.xlsx The text was {STALE}" in reader.get("/documents/form")
    assert STALE not in reader.get("/documents/form?revision=1")
    assert "Upload a new version of the file" in editor.open("knowledge_document_detail", document.pk)
    upload(plant.plant, data=b"new form")
    assert STALE not in reader.get("/documents/form")


def test_a_shared_pdf_keeps_its_fields(plant):
    revision = upload(plant.plant, "form.pdf", data := commented_pdf())
    assert data not in fetched(plant.employee, revision)
    originals.share_document(plant.editor, revision.document, True)
    assert data in fetched(plant.employee, revision)


def test_a_shared_file_stands_beside_its_citation(plant):
    upload(plant.plant), upload(plant.secrets, "zephyr.xlsx", key="secret")
    for place in (plant.plant, plant.secrets):
        originals.share_folder(plant.admin, place, True)
    walk = ask(plant.employee, Document.objects.get(key="form").title, origin=Origin.PORTAL)
    page = Desk(plant.employee).get(f"/conversations/{walk.conversation}/")
    assert page.all("//a[@download]") == ["Download 様式第3号.xlsx"]
