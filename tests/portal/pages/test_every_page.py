"""What holds for all the pages at once."""

import re
from uuid import uuid4

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext

from agent.history import remarks
from knowledge.models import Section
from portal.review.urls import urlpatterns as review_urls
from tests.company import BONUS, LEAVE, TRAVEL, folder, write
from tests.messages_api import tool_use
from tests.portal.pages.walking import BONUS_QUESTION, ask, marker


def face(response, name):
    """A response without its random tokens, and without the address that the visitor typed."""
    text = re.sub(r'name="(csrfmiddlewaretoken|next)" value="[^"]*"', "", response.text)
    return name, response.status_code, response["Content-Type"], text


@pytest.mark.parametrize("who", ["employee", "outsider"])
def test_forbidden_and_missing_look_the_same(client, company, who):
    write(company.secrets, "zephyr-plan", BONUS.replace("777", "888"))
    walk, section = ask(company.hr, BONUS_QUESTION), Section.objects.filter(key__startswith="zephyr").first()
    client.force_login(getattr(company, who))
    missing = face(client.get("/nowhere/"), "")[1:]
    assert missing[0] == 404
    query = {"section": section.key, "revision": 1}
    responses = [
        *(client.get(f"/{view}/{key}", query) for view in ("documents", "excerpts") for key in ("zephyr-plan", "none")),
        client.get("/changes/zephyr-plan"),
        client.get("/excerpts/leave", query),
        client.get(f"/regulations/{company.secrets.pk}/"),
        client.get(f"/sources/{section.revision_id}/"),
        client.get(f"/conversations/{walk.conversation}/"),
        client.post(f"/conversations/{walk.conversation}/", {"question": "And then?"}),
        *(client.get(f"/walks/{pk}/{rest}") for pk in (walk.pk, uuid4()) for rest in ("", "events/")),
        *(client.post(f"/walks/{walk.pk}/{rest}/", {"verdict": "wrong"}) for rest in ("stop", "feedback")),
        *(client.post("/review/" + str(url.pattern).replace("<uuid:pk>", str(walk.pk))) for url in review_urls),
    ]
    for response in responses:
        path = response.request["PATH_INFO"]
        assert face(response, path) == (path, *missing)


@pytest.mark.parametrize(
    "path", ["/", "/conversations/", "/regulations/", "/documents/leave", "/sources/1/", "/review/"]
)
def test_pages_need_a_sign_in(client, db, path):
    assert client.get(path).url.startswith("/accounts/login/")


def test_choosing_a_language_and_signing_out_need_no_sign_in(client, db):
    assert client.post("/language/", {"language": "ja", "next": "/accounts/login/"}).url == "/accounts/login/"
    assert client.post("/accounts/logout/").url == "/accounts/login/"


def test_pages_stay_out_of_caches(client, company):
    client.force_login(company.employee)
    assert "no-store" in client.get("/documents/leave")["Cache-Control"]


def test_the_page_for_a_crash_needs_no_request_or_database():
    assert "Something went wrong" in render_to_string("500.html")


def test_no_pages_query_count_grows_with_the_data(client, company, model, settings):
    settings.QUESTIONS_PER_MINUTE = 1000
    user, conversation = company.reviewer, uuid4()
    client.force_login(user)

    def grow(size):
        """More folders, documents, articles, wordings, walks, steps, citations and notes."""
        more = "".join(f"\n## Article {n} Extra\n\nSee Article 1 and Article 2.\n" for n in range(3, 3 + size))
        for n in range(size):
            write(folder(f"Unit {size}.{n}", company.rules, contact=f"Desk {n}"), f"in-{size}-{n}", TRAVEL)
            write(company.rules, f"rule-{size}-{n}", f"# Rule {n}\n\nAnnual leave follows the Leave Policy.")
        for n in range(size):
            write(company.rules, "leave", LEAVE.replace("two years", f"{size}{n} years") + more)
            model.script("NOT_FOUND")
            ask(user, f"Annual leave for pet number {n}?", conversation=conversation)
            model.script(
                [tool_use("read_document", ids=[f"in-{size}-{n}"])],
                [tool_use("read_document", ids=["leave"])] * size,
                lambda request: " ".join(f"Yes {marker(request, words)}" for words in ("20 days", "doctor")[:size]),
            )
            walk = ask(user, conversation=conversation)
            for _ in range(size):
                remarks.add_note(user, walk, "Seen.")
            remarks.give_feedback(user, walk, False, "No.")
            client.post("/review/log/")
        write(company.rules, "leave", LEAVE.replace("20 days", f"{size} days") + more)
        return walk

    def counts(walk):
        section = walk.citations[0]["section"].replace("#", "%23")
        paths = [
            *("/", "/conversations/", f"/conversations/{conversation}/", f"/walks/{walk.pk}/", "/regulations/"),
            *(f"/regulations/{company.rules.pk}/", "/regulations/?q=leave", "/documents/leave", "/changes/leave"),
            *(f"/excerpts/leave?section={section}", "/review/", "/review/?cited=leave&outdated=on&text=leave"),
            *(f"/review/walks/{walk.pk}/", "/review/revisions/", "/review/statistics/", "/review/log/"),
        ]
        found = {}
        for path in paths:
            client.get(path)  # The search index loads once.
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200
            found[path.replace(str(walk.pk), "")] = len(queries)
        return found

    small = counts(grow(1))
    assert counts(grow(4)) == small
