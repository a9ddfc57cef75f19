import json
import re
from threading import Event

import httpx2
import pytest

from agent.audit.verification import verify
from agent.models import Record, Walk
from knowledge.actions.folders import set_grant
from portal.accounts import tokens
from portal.api.urls import api as ninja
from tests.company import group
from tests.messages_rules import prompt, wording

LEAVE = "How many days of annual leave do employees receive?"
BONUS = "What retention bonus do directors receive?"


def ask(client, question, **fields):
    return client.post("/api/ask", {"question": question, **fields}, "application/json")


def test_every_endpoint_needs_a_token_and_takes_no_cookie(client, company):
    client.force_login(company.admin)
    for path, methods in ninja.get_openapi_schema()["paths"].items():
        for method in methods:
            address = path.replace("{id}", "1")
            for headers in ({}, {"Authorization": "Bearer tadoru_wrong"}):
                response = client.generic(method, address, headers=headers)
                assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_an_answer_is_cited_logged_and_can_be_followed_up(api, company):
    client = api(company.employee)
    answer = ask(client, LEAVE).json()
    assert (answer["status"], answer["citations"][0]["document"]) == ("answered", "leave")
    assert "20 days" in answer["citations"][0]["quote"]
    assert client.get(f"/api/walks/{answer['walk']}").json() == answer
    assert (
        ask(client, "And sick leave?", conversation=answer["conversation"]).json()["conversation"]
        == answer["conversation"]
    )
    assert set(Walk.objects.values_list("origin", "username")) == {("api", "employee")}
    assert not verify().faults


def test_an_outsider_gets_nothing(api, company):
    answer = ask(api(company.hr), BONUS).json()
    assert "777,000" in answer["answer"]
    for user in (company.employee, company.outsider):
        client = api(user)
        assert not re.search("777|zephyr", ask(client, BONUS, conversation=answer["conversation"]).text, re.I)
        assert client.get(f"/api/walks/{answer['walk']}").status_code == 404
        assert client.get("/api/walks?everyone=true").status_code == 404
        assert [each["user"] for each in client.get("/api/walks").json()["items"]] == [user.username]


def test_walks_are_masked_for_whoever_may_not_read_their_sources(api, company):
    hr, reviewer = api(company.hr), api(company.reviewer)
    walk = ask(hr, BONUS).json()["walk"]
    set_grant(None, company.secrets, group("HR"), None)
    for client, listing in ((reviewer, "/api/walks?everyone=true"), (hr, "/api/walks")):
        for address in (listing, f"/api/walks/{walk}"):
            text = client.get(address).text
            assert walk in text and not re.search("777,000|zephyr", text, re.I)
    looks = Record.objects.filter(kind__in=("walks.listed", "walk.viewed"))
    assert list(looks.values_list("actor", flat=True)) == ["reviewer", "reviewer"]


def test_the_list_comes_in_pages(api, company):
    client = api(company.employee)
    walks = [ask(client, LEAVE).json()["walk"] for _ in range(3)]
    first = client.get("/api/walks?limit=2").json()
    second = client.get(first["next"]).json()
    assert [each["walk"] for each in first["items"] + second["items"]] == walks[::-1]
    assert second["next"] is None


@pytest.mark.parametrize("address", ["/api/ask", "/api/ask/stream"])
def test_the_portals_limits_apply(api, company, settings, address):
    client = api(company.employee)
    settings.QUESTIONS_PER_MINUTE = 1
    assert "characters" in client.post(address, {"question": "x" * 2001}, "application/json").json()["detail"]
    ask(client, LEAVE)
    assert client.post(address, {"question": LEAVE}, "application/json").status_code == 429


def test_a_stream_starts_before_the_model_answers(site, transactional_db, company, model):
    started = Event()

    def respond(request):
        assert started.wait(30)
        shown = "\n".join(wording(block) for _, block in prompt(request))
        return f"You get 20 days. [{re.search(r'(s[0-9]+[.][0-9]+)[^s]*Employees receive 20', shown)[1]}]"

    model.respond, events = respond, []
    headers = {"Authorization": f"Bearer {tokens.issue(company.employee, 'test')}"}
    with httpx2.stream(
        "POST", f"{site}/api/ask/stream", json={"question": LEAVE}, headers=headers, timeout=60
    ) as reply:
        for event in httpx2.EventSource(reply):
            events.append((event.event, json.loads(event.data)))
            started.set()
    (first, asked), *_, (last, record) = events
    assert (first, last, record["walk"], record["navigator"]) == ("asked", "ended", asked["walk"], "claude")
    assert (
        "".join(data["text"] for name, data in events if name == "text") == record["answer"] == "You get 20 days. [1]"
    )
    assert record["citations"][0]["document"] == "leave"
