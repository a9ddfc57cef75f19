from unittest.mock import patch

from playwright.sync_api import expect

from agent.evaluation import trials
from agent.models import SavedQuestion
from knowledge.changes import planning
from knowledge.models import Change
from tests.agent.changing import APRIL, DAYS, NEW_LEAVE, NEW_TRAVEL, announce, draft, editor_of, schedule
from tests.company import Company


def test_an_editor_tries_a_change_set(visit, accessible):
    company = Company()
    editor = editor_of(company.rules)
    change_set = draft(editor, company.rules, "leave", NEW_LEAVE)
    planning.add_action(editor, change_set, Change.Kind.WITHDRAW, [company.travel])
    SavedQuestion.objects.create(question=DAYS, asker=company.employee, gold=["leave#1"])
    SavedQuestion.objects.create(question="出張の日当は？", asker=company.hr, gold=["travel"])
    page = visit(editor, f"/admin/knowledge/changeset/{change_set.pk}/")
    page.get_by_role("link", name="Try it").click()
    expect(page.get_by_label("As of")).to_have_value(str(APRIL))
    page.get_by_label("Your question").fill(DAYS)
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.locator(".answer")).to_contain_text("27 days")
    with patch("agent.evaluation.saved.current_app") as app:
        app.send_task.side_effect = lambda task, keys: trials.run(*keys)
        page.get_by_role("button", name="Run 2 test questions").click()
        expect(page.locator("summary .badge")).to_have_text(["Gets worse", "Answer changes"])
    accessible(page)


def test_an_employee_hears_of_an_announced_change(visit, accessible):
    company = Company()
    announce(schedule(company.rules, "travel", NEW_TRAVEL))
    page = visit(company.employee)
    for question, figure in (("出張の日当はいくら？", "2,500"), ("4月から何が変わりますか", "3,100")):
        page.get_by_label("Your question").fill(question)
        page.keyboard.press("Enter")
        expect(page.locator(".outcome").last).to_contain_text(figure)
        link = page.locator(".turn").last.get_by_role("link", name="Compare old and new")
        expect(link).to_have_attribute("href", "/changes/travel?revision=2")
    accessible(page)
