from playwright.sync_api import expect

from tests.agent.walking import ask
from tests.company import LEAVE, Company, write


def test_a_superuser_erases_a_revision_and_the_asker_and_a_reviewer_are_told(visit, accessible):
    company = Company()
    write(company.rules, "leave", f"{LEAVE}2. Taro Yamada took sick leave for a broken leg.\n")
    walk = ask(company.employee, "sick leave or annual leave?")
    assert "Yamada" in walk.answer

    page = visit(company.admin, f"/admin/knowledge/document/{company.leave.pk}/")
    page.get_by_role("link", name="Erase personal data").click()
    page.get_by_label("Revision 2").check()
    accessible(page)
    page.get_by_role("button", name="Go on with the ticked revisions").click()
    expect(page.get_by_text("Revision 1 will be the current wording.")).to_be_visible()
    accessible(page)
    page.get_by_label("Reason").fill("Health data, uploaded by mistake")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erased. Walks that held a copy: 1.")).to_be_visible()
    assert "Yamada" not in page.content()

    page = visit(company.employee, f"/conversations/{walk.conversation}/")
    expect(page.get_by_text("This answer was erased")).to_be_visible()
    page = visit(company.reviewer, f"/review/walks/{walk.pk}/")
    expect(page.get_by_text("parts of this walk")).to_be_visible()
    assert "Yamada" not in page.content()
    page.goto("/review/log/")
    page.get_by_role("button", name="Verify the log").click()
    expect(page.get_by_text("The log is intact.")).to_be_visible()
    expect(page.get_by_text("Health data, uploaded by mistake")).to_be_visible()
    accessible(page)
