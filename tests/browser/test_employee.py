import threading
from datetime import date

from django.db import connection
from playwright.sync_api import expect

from agent.models import Review, Walk
from tests.company import LEAVE, PASSWORD, write
from tests.messages_api import Stall, tool_use
from tests.portal.pages.walking import LEAVE_QUESTION, ask, marker

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def send(page, question):
    page.get_by_label("Your question").fill(question)
    page.wait_for_load_state()  # Enter sends only once the page's script has run.
    page.keyboard.press("Enter")


def connections_in_use():
    pool = connection.pool.get_stats()
    return pool["pool_size"] - pool["pool_available"]


def test_from_signing_in_to_a_checked_answer(visit, accessible, company, model):
    may_answer = threading.Event()

    def answer(request):
        may_answer.wait(30)
        return f"You receive **20 days**. {marker(request, 'receive 20 days')}"

    model.script([tool_use("read_document", ids=["travel"])], answer, "NOT_FOUND")
    page = visit(None, permissions=["clipboard-read", "clipboard-write"])
    accessible(page)
    page.get_by_label("Username").fill("employee")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Questions and answers are logged")).to_be_visible()
    accessible(page)

    send(page, LEAVE_QUESTION)
    for _again in range(2):  # The steps show while the model thinks, and again after a reload.
        expect(page.locator(".working li", has_text="第2条 宿泊費")).to_have_count(1)
        page.reload()
    expect(page.locator(".working li").first).to_be_visible()
    accessible(page)
    may_answer.set()
    expect(page.locator(".sources")).to_contain_text("Leave Policy Article 1 Annual leave")

    page.get_by_role("link", name="Source 1").press("Enter")
    expect(page.locator("#original #cited")).to_contain_text("Employees receive 20 days")
    expect(page.locator("#cited")).to_be_focused()
    accessible(page)
    for width, over_the_answer in ((700, 1), (1280, 0)):
        page.set_viewport_size({"width": width, "height": 720})
        expect(page.locator("#original:modal")).to_have_count(over_the_answer)
        expect(page.locator("#cited")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="Source 1")).to_be_focused()

    page.get_by_role("button", name="Copy with sources").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert "[1] Leave Policy Article 1 Annual leave, paragraph 1 (leave," in page.evaluate(
        "navigator.clipboard.readText()"
    )
    page.get_by_role("button", name="Wrong").click()
    page.get_by_role("textbox", name="Comment").fill("It is 25 now.")
    page.get_by_role("button", name="Send comment").click()
    expect(page.get_by_text("Your comment was sent")).to_be_visible()
    assert Review.objects.values_list("helpful", "comment").get() == (False, "It is 25 now.")

    send(page, "And for my cat?")
    expect(page.locator(".contacts")).to_contain_text("General affairs")
    assert not page.get_by_role("button", name="Ask").is_disabled()


def test_waiting_streams_hold_no_connection_and_can_be_stopped(visit, company, model):
    model.respond = lambda request: Stall(f"20 days. {marker(request, 'receive 20 days')} And")
    before = connections_in_use()  # The test's own.
    pages = [visit(company.employee) for _ in range(2)]
    for page in pages:
        send(page, LEAVE_QUESTION)
        expect(page.locator(".answer[aria-busy]")).to_contain_text("20 days.")
    for _attempt in range(50):  # A stream borrows one for a moment whenever it looks for news.
        if (held := connections_in_use()) <= before:
            break
        page.wait_for_timeout(100)
    assert held <= before
    for page in pages:
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".outcome")).to_have_text("You stopped this answer.")


def test_a_dropped_stream_is_picked_up_again(visit, company, model):
    model.respond = lambda request: Stall(f"20 days. {marker(request, 'receive 20 days')} And")
    page = visit(company.employee)
    page.route("**/events/", lambda route: route.fulfill(status=502), times=1)
    page.route("**/events/", lambda route: route.abort(), times=1)
    send(page, LEAVE_QUESTION)
    expect(page.locator(".answer[aria-busy]")).to_contain_text("20 days.")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".outcome")).to_be_visible()


def test_the_enter_that_confirms_a_conversion_sends_nothing(visit, company):
    page = visit(company.employee)
    box = page.get_by_label("Your question")
    box.fill("宿泊費の")
    page.evaluate("addEventListener('submit', () => sessionStorage.sent = 'yes')")
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "じょうげん", "selectionStart": 5, "selectionEnd": 5})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "上限"})
    box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})  # Safari's order of events.
    assert page.evaluate("sessionStorage.sent") is None
    page.keyboard.press("Enter")
    expect(page.locator(".outcome")).to_contain_text("9,000円")
    assert Walk.objects.get().question == "宿泊費の上限"


def test_asking_about_a_past_day(visit, company):
    write(company.rules, "leave", LEAVE.replace("20 days", "12 days"), effective=date(2020, 4, 1))
    page = visit(company.employee)
    page.get_by_text("Ask about a past date").click()
    page.get_by_label("Use the wording in force on").fill("2021-01-15")
    send(page, LEAVE_QUESTION)
    expect(page.locator(".outcome")).to_contain_text("12 days")
    expect(page.get_by_text("Wording in force on Jan. 15, 2021")).to_be_visible()


def test_reading_on_a_phone_in_the_dark_in_japanese(visit, accessible, company):
    walk = ask(company.employee, "宿泊費の上限は？")
    write(company.rules, "leave", LEAVE.replace("20 days", "25 days"))
    page = visit(company.employee, f"/conversations/{walk.conversation}/", locale="ja", color_scheme="dark", **PHONE)
    expect(page.locator("html")).to_have_attribute("lang", "ja")
    page.locator("a.cite").first.tap()
    expect(page.locator("#original:modal #cited")).to_be_in_viewport()
    accessible(page)
    for path in (
        "/conversations/",
        "/regulations/",
        "/regulations/?q=宿泊",
        "/changes/leave",
        "/none",
        "/documents/travel",
    ):
        page.goto(path)
        accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    page.locator("a.reference").tap()
    expect(page.locator(":target")).to_contain_text("9,000円")
    page.get_by_role("button", name="English").tap()
    expect(page.locator("html")).to_have_attribute("lang", "en")
