"""Three regulations that refer to each other go from upload to approval, announcement and their effective day."""

from io import BytesIO
from unittest.mock import patch

import docx
from django.utils import timezone
from playwright.sync_api import expect

from knowledge.access import Reader
from knowledge.actions.documents import take_effect
from knowledge.changes.importing import Import
from knowledge.models import Folder
from knowledge.parsing.drafts import File
from knowledge.references import checking
from tests.browser.test_admin import work
from tests.company import folder, person

HOLIDAY, REMOTE = "（休日）法定休日は日曜日とする。", "（在宅勤務）在宅勤務は週2日まで認める。"
PURPOSE = "（目的）社員の処遇を定める。"


def word(title, articles, *years):
    document = docx.Document()
    document.add_heading(title, 0)
    for number, article in enumerate(articles, 1):
        document.add_paragraph(f"第{number}条{article}")
    for year in years:
        document.add_paragraph("附則")
        document.add_paragraph(f"この規程は、{year}年4月1日から施行する。")
    document.save(data := BytesIO())
    return data.getvalue()


def travel(yen):
    return [
        PURPOSE,
        f"（宿泊費）宿泊費は1泊{yen}円を上限とする。",
        "（休日の移動）休日に移動した日は、給与規程第2条の手当を支給する。",
    ]


def ask(page, question):
    page.goto("/")
    page.get_by_label("Your question").fill(question)
    page.get_by_role("button", name="Ask").click()
    expect(page.get_by_role("button", name="Helpful")).to_be_visible()
    return page.locator(".outcome")


def test_an_april_revision(visit, accessible):
    april = timezone.localdate().replace(year=timezone.localdate().year + 1, month=4, day=1)
    personnel = folder("人事", readers=["Staff"], editors=["Clerks"], managers=["Heads"])
    payroll = folder("給与", readers=["Staff"], managers=["Payroll"])
    pay = [PURPOSE, "（休日手当）就業規則第2条で定められた法定休日の勤務には、35%の割増賃金を支払う。"]
    for place, title, articles in (
        (personnel, "就業規則", [PURPOSE, HOLIDAY, "（出張）出張の宿泊費は、旅費規程第2条による。"]),
        (personnel, "旅費規程", travel("9,000")),
        (payroll, "給与規程", pay),
    ):
        Import(None, place).run([File(f"{title}.docx", data=word(title, articles, 2014))])
    Folder.objects.update(needs_approval=True)
    employee = visit(person("employee", "Staff"))

    page = visit(person("clerk", "Staff", "Clerks", is_staff=True), "/admin/knowledge/upload/add/")
    revised = {
        "就業規則": [PURPOSE, REMOTE, HOLIDAY, "（出張）出張の宿泊費は、旅費規程第2条による。"],
        "旅費規程": travel("12,000"),
    }
    files = [
        {
            "name": f"{title}_{april.year}.docx",
            "mimeType": "application/zip",
            "buffer": word(title, text, 2014, april.year),
        }
        for title, text in revised.items()
    ]
    page.locator("[name=chosen]").set_input_files(files)
    page.get_by_role("button", name="Upload", exact=True).click()
    work(page)
    expect(page.get_by_text(f"Effective April 1, {april.year} · from the document")).to_have_count(2)
    accessible(page)
    page.get_by_role("link", name="Continue to the change set").click()
    page.get_by_role("button", name="Add the corrected wording").click()
    expect(page.get_by_text("3 changes")).to_be_visible()
    accessible(page)
    address = page.url.partition("#")[0]

    page.get_by_role("link", name="Try it").click()
    page.get_by_label("Question").fill("宿泊費の上限は？")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator(".answer")).to_contain_text("12,000円")
    accessible(page)
    page.goto(address)
    page.get_by_label("Reason").fill("宿泊費の引上げと在宅勤務の新設")
    page.get_by_label("Reference number").fill("人第12号")
    page.get_by_role("button", name="Submit for approval").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Comparison as Word").click()
    cells = " ".join(
        cell.text for table in docx.Document(download.value.path()).tables for row in table.rows for cell in row.cells
    )
    assert all(words in cells for words in ("12,000円", "9,000円", "就業規則第3条", "（新設）"))

    for name in ("Heads", "Payroll"):
        approver = visit(person(name.lower(), "Staff", name, is_staff=True), "/admin/")
        accessible(approver)
        approver.get_by_role("link", name="Change sets waiting for your approval").click()
        approver.get_by_role("link", name="宿泊費の引上げ").click()
        accessible(approver)
        approver.get_by_role("button", name="Approve").click()
    expect(approver.get_by_text("The change set is published")).to_be_visible()
    expect(ask(employee, "4月から何が変わりますか")).not_to_contain_text("12,000")

    page.reload()
    page.get_by_role("link", name="Announce").click()
    page.get_by_role("button", name="Announce").click()
    expect(ask(employee, "4月から何が変わりますか")).to_contain_text("12,000円")
    accessible(employee)
    expect(ask(employee, "宿泊費の上限は？")).to_contain_text("9,000円")
    accessible(employee)
    employee.get_by_role("link", name="Compare old and new").first.click()
    expect(employee.locator("ins").first).to_have_text("12,000")
    accessible(employee)
    employee.get_by_role("button", name="I have read this").click()
    employee.wait_for_load_state()
    page.goto("/admin/knowledge/changeset/announcements/")
    expect(page.get_by_text("1 of 4 confirmed")).to_be_visible()
    accessible(page)

    with patch("django.utils.timezone.localdate", lambda *_: april):
        take_effect()
        expect(ask(employee, "宿泊費の上限は？")).to_contain_text("12,000円")
        employee.goto("/documents/給与規程")
        employee.get_by_role("link", name="就業規則第3条").click()
        expect(employee.locator(":target")).to_contain_text("法定休日は日曜日")
        assert not checking.broken(Reader.of(person("root", is_superuser=True))).exists()
