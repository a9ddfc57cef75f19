from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from tests.company import TRAVEL, Company, write


def test_a_change_is_announced_read_and_confirmed(visit, accessible):
    company, day = Company(), timezone.localdate() + timedelta(30)
    write(company.rules, "travel", TRAVEL.replace("2,500", "3,000"), effective=day)
    owner = visit(company.admin, f"/admin/knowledge/document/{company.travel.pk}/")
    owner.get_by_role("link", name="Announce").first.click()
    owner.get_by_label("Message to readers").fill("日当を引き上げます。")
    accessible(owner)
    owner.get_by_role("button", name="Announce").click()
    expect(owner.get_by_text("0 of 4 confirmed")).to_be_visible()

    reader = visit(company.employee)
    expect(reader.get_by_text("日当を引き上げます。")).to_be_visible()
    accessible(reader)
    reader.get_by_role("link", name="出張旅費規程").click()
    expect(reader.locator("ins")).to_have_text("3,000")
    accessible(reader)
    reader.get_by_role("button", name="I have read this").click()
    expect(reader.get_by_text("Confirmed", exact=True)).to_be_visible()

    owner.get_by_role("link", name="出張旅費規程").click()
    expect(owner.get_by_text("1 of 4 confirmed")).to_be_visible()
    accessible(owner)
    with owner.expect_download() as download:
        owner.get_by_role("button", name="Export as CSV").click()
    assert '"hr","","False"' in download.value.path().read_text()
