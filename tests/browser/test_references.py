"""A renumbering, from its preview to its corrections and review items, in a real browser."""

from playwright.sync_api import expect

from tests.company import TRAVEL, Company, write
from tests.portal.admin.desk import url

REVISED = TRAVEL.replace("第3条", "第4条").replace("## 第2条", "## 第2条 交通費\n\n1. 実費を支給する。\n\n## 第3条")


def test_a_renumbering_is_corrected_and_its_dependents_are_reviewed(visit, accessible):
    company = Company()
    write(company.rules, "moving", "# 転勤規程\n第1条（宿泊）\n赴任時は出張旅費規程第２条第１項による。")
    write(company.rules, "faq", "1泊9千円までです。", title="宿泊費の上限はいくらですか")
    page = visit(company.admin, url("knowledge_document_change", company.travel.pk))
    page.get_by_label("Text", exact=True).fill(REVISED.replace("9,000", "12,000"))
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#references ins")).to_have_text(["第3条", "出張旅費規程第３条第１項"])
    page.get_by_role("button", name="Save as a draft").click()
    accessible(page)
    page.get_by_role("button", name="Add the corrected wording").click()
    expect(page.locator("#references")).to_have_count(0)
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("The change set is published")).to_be_visible()

    page.goto(url("knowledge_reviewitem_changelist"))
    expect(page.locator("mark", has_text="9千円")).to_be_visible()
    accessible(page)
    page.get_by_role("button", name="Close all on this page").click()
    expect(page.get_by_text("There is nothing to list.")).to_be_visible()
    write(company.rules, "travel", TRAVEL)
    page.goto(url("knowledge_document_references", list="outdated"))
    expect(page.get_by_text("→ 出張旅費規程 第2条 宿泊費")).to_be_visible()
    accessible(page)
