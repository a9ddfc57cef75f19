import pytest

from knowledge.changes.publishing import set_withdrawn
from knowledge.models import Revision
from knowledge.models.review_items import ReviewItem
from knowledge.sources import uploading
from tests.company import LEAVE, write
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.desk import Desk, url

RENUMBERED = SHIFTS.replace("## Article 3", "## Article 4").replace("## Article 2", "## Article 3")
RENUMBERED = RENUMBERED.replace("## Article 1", "## Article 1 Scope\n\n1. They cover the plant.\n\n## Article 2")
MEMO = "# Memo\n\nSee Article 1 of the Leave Policy."


@pytest.fixture
def clerk(plant):
    plant.editor.groups.add(*plant.employee.groups.all())
    return Desk(plant.editor)


def test_from_the_editors_preview_to_the_corrected_wording(plant, editor):
    page = editor.open("knowledge_document_change", plant.shifts.pk).press("Preview", text=RENUMBERED)
    assert "Article 3 Breaks: Article 1 → Article 2" in page
    assert "Save this as a draft" in page
    offered = page.press("Save as a draft")
    page = offered.press("Add the corrected wording")
    assert "would be wrong" not in page
    assert "has been altered since" in offered.press("Add the corrected wording")
    page.press("Publish")
    assert "hours in Article 2." in plant.shifts.revisions.get(number=2).text


def test_dismissing_and_bringing_back(plant, editor):
    listed = editor.open("knowledge_document_references")
    for _ in range(2):
        assert "Every reference leads somewhere" in listed.press("Dismiss")
    assert "References that point nowhere" not in editor.open("index")
    editor.open("knowledge_document_references", list="dismissed").press("Bring back")
    assert "Article 9" in editor.open("knowledge_document_references")
    assert editor.post(url("knowledge_document_references"), {"dismiss": "x"}).status == 404


def test_an_old_number_is_listed_and_can_be_confirmed(plant, editor):
    write(plant.plant, "shifts", RENUMBERED)
    page = editor.open("knowledge_document_references", list="outdated")
    assert "→ Shift Rules Article 2 Hours" in page
    assert "nothing to list" in page.press("It means today's article of that number")


def test_closing_and_reopening_an_item(plant, clerk):
    memo = write(plant.plant, "memo", MEMO)
    write(plant.rules, "leave", LEAVE.replace("20 days", "25 days"))
    assert "1 thing in this document needs a review" in clerk.open("knowledge_document_detail", memo.pk)
    page = clerk.open("knowledge_reviewitem_changelist", document=memo.pk)
    assert "Leave Policy Article 1 Annual leave" in page
    assert "nothing to list" in page.press("Close the item")
    assert "needs a review" not in clerk.open("knowledge_document_detail", memo.pk)
    page = clerk.open("knowledge_reviewitem_changelist", closed=1)
    assert "Closed by clerk" in page
    page.press("Reopen")
    assert "has changed" in clerk.open("knowledge_reviewitem_changelist")
    assert clerk.open("knowledge_reviewitem_changelist", document=plant.bonus.pk).status == 404


def test_a_withdrawn_cause_is_not_named_to_a_reader(plant, clerk):
    write(plant.plant, "memo", MEMO)
    set_withdrawn(None, [plant.leave], True)
    page = clerk.open("knowledge_reviewitem_changelist")
    assert "has been withdrawn" in page
    assert "Annual leave" not in page


def test_items_that_an_upgrade_raised_are_shown(plant, editor):
    kinds = ReviewItem.Kind.REDATED, ReviewItem.Kind.HIDDEN, ReviewItem.Kind.DUPLICATE
    for kind in kinds:
        ReviewItem.objects.create(kind=kind, document=plant.shifts, cause=plant.shifts.revisions.get())
    write(plant.plant, "shifts", SHIFTS + "\n2. Ask first.")
    page = editor.open("knowledge_reviewitem_changelist")
    assert all(str(kind.label) in page for kind in kinds)
    assert "nothing to list" in page.press("Close all on this page")


def test_from_an_uploads_preview_to_the_corrected_wording(plant, editor):
    text = RENUMBERED.replace("# Shift Rules", "# Shift Rules\n\nEffective date: 1 April 2099")
    write(plant.plant, "memo", "# Memo\n\nSee Article 2 of the Shift Rules.")
    upload = uploading.submit(plant.editor, plant.plant, [("shifts.md", text.encode())], {"revises": "shifts"}, True)
    uploading.process(upload.pk)
    page = editor.open("knowledge_upload_detail", upload.pk)
    assert "Article 2 of the Shift Rules → Article 3 of the Shift Rules" in page
    [address] = page.tree.xpath("//a[.='Correct them in the change set']/@href")
    editor.get(address).press("Add the corrected wording").press("Publish")
    added = Revision.objects.filter(number=2, state="published").order_by("title")
    assert [(each.title, each.effective.year, bool(each.dated_by)) for each in added] == [
        ("Memo", 2099, False),
        ("Shift Rules", 2099, True),
    ]
