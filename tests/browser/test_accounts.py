from playwright.sync_api import expect

from tests.company import PASSWORD


def test_sign_in_make_a_token_try_it_in_the_reference_and_revoke_it(visit, company, accessible):
    page = visit(None, "/accounts/tokens/")
    accessible(page)
    page.get_by_label("Username").fill("employee")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("What it is for").fill("Laptop")
    page.get_by_role("button", name="Make a token").click()
    secret = page.locator("#secret").inner_text()
    accessible(page)

    reference = visit(None, "/api/docs")
    reference.get_by_role("button", name="Authorize", exact=True).click()
    reference.locator(".auth-container input").first.fill(secret)
    reference.locator(".auth-container .authorize").first.click()
    reference.locator(".close-modal").click()
    reference.get_by_text("List Folders").click()
    reference.get_by_role("button", name="Try it out").click()
    reference.get_by_role("button", name="Execute").click()
    expect(reference.locator(".live-responses-table")).to_contain_text('"Rules"')

    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row")).to_have_count(0)
    reference.get_by_role("button", name="Execute").click()
    expect(reference.locator(".live-responses-table")).to_contain_text("401")
