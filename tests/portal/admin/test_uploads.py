from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.models import Document
from knowledge.models.uploads import Upload
from knowledge.sources import uploading
from tests.portal.admin.desk import url

PARKING = "# 駐車場規程\n\n第1条（目的）\n駐車場の利用を定める。\n\n第2条（料金）\n月3,000円とする。\n"


def upload(desk, files, form=None, **typed):
    attached = [SimpleUploadedFile(name, data) for name, data in files.items()]
    return worked((form or desk.open("knowledge_upload_add")).press("Upload", chosen=attached, **typed))


def worked(page):
    assert "Waiting" in page
    uploading.process(Upload.objects.latest("pk").pk)
    return page.desk.get(page.address)


def test_a_batch_is_previewed_then_published_and_a_bad_file_is_named(editor):
    page = upload(editor, {"駐車場.txt": PARKING.encode("cp932"), "old.doc": b"\xd0\xcf\x11\xe0"})
    assert "Files read: 2 of 2" in page
    assert "old.doc Cannot be imported" in page
    assert "Uploads waiting for you to publish them1" in editor.open("index")
    assert "月3,000円とする" in editor.get(page.tree.xpath("//a[@class='title']/@href")[0])
    assert not Document.objects.filter(title="駐車場規程").exists()
    assert "駐車場.txt Imported" in page.press("Publish")
    assert Document.objects.filter(title="駐車場規程").exists()
    assert "Uploads with a failed file in the last 7 days1" in editor.open("index")
    assert "Some files failed" in editor.open("knowledge_upload_changelist")


def test_a_revised_file_is_compared_before_it_is_published_and_can_be_discarded(editor):
    upload(editor, {"parking.md": PARKING.encode()}, preview=False)
    page = upload(editor, {"parking.md": PARKING.replace("3,000", "4,500").encode()})
    split = editor.open("knowledge_upload_file", Upload.objects.latest("pk").pk, 0)
    assert (split.all("//del"), split.all("//ins")) == (["3,000"], ["4,500"])
    assert "1 other section is unchanged" in split
    assert "Discarded" in page.press("Discard")
    assert "not waiting to be published" in page.press("Publish")
    assert Document.objects.get(title="駐車場規程").revisions.count() == 1


def test_no_files_or_too_many_bytes_are_refused(plant, editor, monkeypatch):
    assert "Choose at least one file" in editor.open("knowledge_upload_add").press("Upload")
    monkeypatch.setattr("portal.files.MOST_BYTES", 3)
    data = {"folder": plant.plant.pk, "chosen": SimpleUploadedFile("a.md", b"text")}
    assert "Upload at most" in editor.post(url("knowledge_upload_add"), data)
    assert not Upload.objects.exists()
