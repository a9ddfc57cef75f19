"""The second steps of publishing, in a real browser."""

from django.conf import settings
from playwright.sync_api import expect

from knowledge.models import Document
from tests.browser.test_admin import work
from tests.company import PASSWORD, TRAVEL


def test_a_double_click_publishes_once_and_a_lost_session_keeps_the_text(company, visit, accessible):
    page = visit(company.admin, f"/admin/knowledge/document/add/?folder={company.rules.pk}")
    page.get_by_label("Title").fill("Parking")
    page.get_by_label("Text").fill("Bicycles go in the north shed.")
    page.evaluate("""() => {
      const form = document.querySelector("main form");
      fetch(form.action, { method: "POST", body: new FormData(form), keepalive: true });
    }""")
    page.get_by_role("button", name="Publish").dblclick()
    page.get_by_role("link", name="Edit").click()
    assert Document.objects.get(title="Parking").revisions.count() == 1

    page.get_by_label("Text").fill("Bicycles go in the south shed.")
    page.context.clear_cookies(name=settings.SESSION_COOKIE_NAME)
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_label("Text")).to_have_value("Bicycles go in the south shed.")
    accessible(page)
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    opened.value.locator("[name=username]").fill("admin")
    opened.value.locator("[name=password]").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()
    expect(opened.value.get_by_text("At a glance")).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Revision 2 is published and in force")).to_be_visible()


def test_a_clash_is_answered_on_the_uploads_page(company, visit, accessible):
    page = visit(company.admin, f"/admin/knowledge/upload/add/?folder={company.secrets.pk}")
    texts = {"X.md": TRAVEL, "X (1).md": TRAVEL.replace("9,000", "12,000")}
    files = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in texts.items()]
    page.locator("[name=chosen]").set_input_files(files)
    page.get_by_role("button", name="Upload", exact=True).click()
    work(page)
    page.get_by_label("Use X (1).md").check()
    accessible(page)
    page.get_by_role("button", name="Answer and preview").click()
    work(page)
    page.get_by_role("button", name="Publish").click()
    expect(page.locator("#live").get_by_text("Imported: 1")).to_be_visible()
    assert "12,000" in company.secrets.documents.get(key="x").revisions.get().text
