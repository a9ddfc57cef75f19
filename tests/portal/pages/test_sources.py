import ctypes
from io import BytesIO

import pypdfium2
import pytest
from pypdfium2 import raw

from knowledge.changes.dating import Wording
from knowledge.changes.publishing import publish
from knowledge.models import Document, Source
from tests.company import folder, person


def commented_pdf():
    output = BytesIO()
    with pypdfium2.PdfDocument.new() as pdf:
        for _ in range(2):
            sheet = pdf.new_page(200, 200)
            note = raw.FPDFPage_CreateAnnot(sheet, raw.FPDF_ANNOT_TEXT)
            comment = ctypes.create_string_buffer("Too generous\0".encode("utf-16-le"))
            raw.FPDFAnnot_SetStringValue(note, b"Contents", ctypes.cast(comment, raw.FPDF_WIDESTRING))
            raw.FPDFPage_CloseAnnot(note)
        pdf.new_attachment("salaries.csv").set_data(b"secret")
        pdf.save(output)
    return output.getvalue()


@pytest.fixture
def stored(db):
    place = folder("Rules", readers=["Staff"], editors=["Editors"])

    def stored(name, data=b"data"):
        wording = Wording(Document(key="rule", folder=place), "Rule", "Text.", source=Source(name=name, data=data))
        return f"/sources/{publish(None, [wording]).revisions.get().pk}/"

    return stored


@pytest.mark.parametrize(
    ("name", "allowed"),
    [
        ("rule.PDF", {"reader", "editor", "admin"}),
        ("rule.xlsx", {"editor", "admin"}),
        ("rule.md", {"editor", "admin"}),
        ("rules.JSONL", {"admin"}),
        ("rules.json", {"admin"}),
        ("rules.ndjson", {"admin"}),
    ],
)
def test_who_may_have_which_file(client, stored, name, allowed):
    url = stored(name, commented_pdf())
    users = [
        person("outsider"),
        person("reader", "Staff"),
        person("editor", "Editors"),
        person("admin", is_superuser=True),
    ]
    for user in users:
        client.force_login(user)
        assert client.get(url).status_code == (200 if user.username in allowed else 404)
        assert (url in client.get("/documents/rule").text) == (user.username in allowed)


def test_a_pdf_comes_without_comments_or_attachments(client, stored):
    original = commented_pdf()
    client.force_login(person("reader", "Staff"))
    served = client.get(stored("rule.pdf", original)).getvalue()
    for data, extras in ((original, 1), (served, 0)):
        with pypdfium2.PdfDocument(data) as pdf:
            assert [raw.FPDFPage_GetAnnotCount(sheet) for sheet in pdf] == [extras, extras]
            assert pdf.count_attachments() == extras
        assert (b"Too generous" in data) == bool(extras)


def test_an_html_file_is_saved_and_never_run(client, stored):
    url = stored("規程.html", b"<script></script>")
    client.force_login(person("editor", "Editors"))
    response = client.get(url)
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"].startswith("attachment")
