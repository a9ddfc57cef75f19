from playwright.sync_api import expect

from tests.company import LEAVE, write
from tests.messages_api import tool_use
from tests.portal.pages.walking import LEAVE_QUESTION, ask, marker


def test_from_a_revised_article_to_an_exported_walk(visit, accessible, company, model):
    model.script(
        [tool_use("list_children", node_ids=["travel"])],
        [tool_use("read_document", ids=["leave"])],
        lambda request: f"20 days. {marker(request, '20 days')}",
        "NOT_FOUND",
    )
    ask(company.employee)
    ask(company.employee, "Is there parking?")
    write(company.rules, "leave", LEAVE.replace("20 days", "25 days"))

    page = visit(company.reviewer)
    expect(page.get_by_role("link", name="Admin")).to_have_count(0)
    page.get_by_role("link", name="Review").click()
    page.get_by_label("Words in the question or answer").fill("parking")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    accessible(page)

    page.get_by_role("link", name="Who was told").click()
    page.get_by_role("link", name="Choose an article").click()
    page.get_by_role("link", name="Who was told this wording?").click()
    page.get_by_role("checkbox", name=LEAVE_QUESTION).check()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert LEAVE_QUESTION in download.value.path().read_text(encoding="utf-8-sig")

    page.get_by_role("link", name=LEAVE_QUESTION).click()
    expect(page.locator(".tree .backtracked")).to_contain_text("出張旅費規程")
    expect(page.locator(".tree .cited")).to_contain_text("Article 1 Annual leave")
    page.locator("#move3").get_by_text("Exact text").click()
    expect(page.locator("#move3 pre")).to_contain_text("receive 20 days")
    accessible(page)
    page.get_by_role("button", name="Flag").click()
    page.get_by_role("button", name="Place legal hold").click()
    expect(page.locator(".heading")).to_contain_text("Flagged Legal hold")
    page.get_by_label("Note for other reviewers").fill("Told them of the change.")
    page.get_by_role("button", name="Add note").click()
    expect(page.locator(".remark p", has_text="Told them of the change.")).to_be_visible()
    walk_page = page.url

    page.get_by_role("link", name="Audit log").click()
    page.get_by_role("button", name="Verify the log").click()
    expect(page.get_by_role("status")).to_contain_text("The log is intact")
    accessible(page)

    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    for path in ("/review/", walk_page, "/review/revisions/", "/review/statistics/"):
        page.goto(path)
        accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    expect(page.locator(".chart rect.not_found")).to_be_visible()
