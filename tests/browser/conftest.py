"""A real Chromium in front of the real ASGI application."""

import shutil
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    # Playwright keeps an event loop running in this thread, which Django would take for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, site, transactional_db):
    """`visit(user, path, **context_options)` opens a page, signed in unless the user is None.

    The test fails on a script error, a breach of the content security policy, or a request to another host.
    """
    contexts, faults = [], []

    def route(route):
        faults.append(route.request.url)
        route.abort()

    def visit(user, path="/", **options):
        context = browser.new_context(**{"base_url": site, "locale": "en-US", **options})
        contexts.append(context)
        context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", route)
        if user:
            client = Client()
            client.force_login(user)
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": site}])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def accessible():
    """`accessible(page)` fails on whatever axe finds of the given impacts."""

    def accessible(page, impacts=("serious", "critical")):
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        assert not [(v["id"], [node["html"] for node in v["nodes"]]) for v in found if v["impact"] in impacts]

    return accessible
