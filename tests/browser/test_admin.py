"""An admin's journeys, in a real browser."""

from playwright.sync_api import expect

from knowledge.models.uploads import Upload
from knowledge.sources import uploading
from knowledge.tree.compiling import compile_now
from tests.company import LEAVE, PASSWORD, TRAVEL, Company, person, write
from tests.portal.admin.desk import url

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def work(page):
    """Stand in for the worker, once the page is waiting for it."""
    expect(page.get_by_text("Waiting", exact=True)).to_be_visible()
    uploading.process(Upload.objects.latest("pk").pk)


def test_from_an_empty_installation_to_an_employees_first_answer(visit, accessible):
    page = visit(person("admin", is_staff=True, is_superuser=True), "/admin/")
    accessible(page)
    page.get_by_role("link", name="New folder").click()
    page.get_by_label("Name", exact=True).fill("Company rules")
    page.get_by_label("Create a group").fill("Employees")
    accessible(page)
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Upload files").click()
    page.wait_for_load_state()
    page.evaluate(DROP, {"leave.md": LEAVE, "mistake.md": "# Draft"})
    page.evaluate(DROP, {"出張.md": TRAVEL})
    page.get_by_role("button", name="Remove: mistake.md").click()
    accessible(page)
    page.get_by_role("button", name="Upload", exact=True).click()
    work(page)
    page.get_by_role("link", name="出張.md").click()
    expect(page.get_by_text("第2条 宿泊費")).to_be_visible()
    page.get_by_role("link", name="Back to the upload").click()
    page.get_by_role("button", name="Publish").click()
    expect(page.locator("#live").get_by_text("Imported: 2")).to_be_visible()
    accessible(page)

    page.get_by_role("link", name="What is next").click()
    page.get_by_role("link", name="Add a user").click()
    page.get_by_label("Username").fill("hanako")
    page.get_by_label("Password:", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_label("Employees").check()
    accessible(page)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was added successfully")).to_be_visible()

    employee = visit(None, "/")
    employee.locator("[name=username]").fill("hanako")
    employee.locator("[name=password]").fill(PASSWORD)
    employee.keyboard.press("Enter")
    employee.locator("textarea[name=question]").fill("How many days of annual leave do I get?")
    employee.get_by_role("button", name="Ask", exact=True).click()
    expect(employee.get_by_text("20 days of annual leave").first).to_be_visible()
    expect(employee.get_by_role("button", name="Helpful")).to_be_visible()
    page.goto("/admin/")
    expect(page.get_by_role("heading", level=2)).to_have_text(["Needs attention", "At a glance"])


def test_revising_on_a_phone_in_the_dark(visit, accessible):
    company = Company()
    compile_now()
    phone = {"viewport": {"width": 375, "height": 700}, "color_scheme": "dark"}
    page = visit(company.admin, url("knowledge_document_change", company.travel.pk), **phone)
    page.get_by_label("Text", exact=True).fill(TRAVEL.replace("9,000", "12,000"))
    write(company.rules, "travel", TRAVEL.replace("2,500", "3,000"))
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("ins")).to_have_text(["2,500", "12,000"])
    accessible(page)
    page.get_by_role("button", name="Publish over their wording").click()
    expect(page.get_by_text("Revision 3 is published")).to_be_visible()

    for address in (
        url("knowledge_document_detail", company.travel.pk),
        url("knowledge_document_changelist"),
        url("knowledge_folder_detail", company.rules.pk),
        url("knowledge_node_queue"),
        url("auth_user_changelist"),
        url("auth_user_change", company.hr.pk),
    ):
        page.goto(address)
        accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, address
