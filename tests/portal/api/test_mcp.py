import asyncio
import json
import re

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agent.audit.verification import verify
from agent.models import Record, Walk
from portal.accounts import tokens

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture
def connect(site, transactional_db):
    """`connect(user, talk)` runs `await talk(client)` with the official client, over real HTTP."""

    def connect(user, talk, **options):
        headers = {"Authorization": f"Bearer {tokens.issue(user, 'assistant')}"}

        async def run():
            async with (
                httpx2.AsyncClient(headers=headers, timeout=60) as http,
                Client(streamable_http_client(f"{site}/mcp", http_client=http), **options) as client,
            ):
                return await talk(client)

        return asyncio.run(run())

    return connect


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    return "ERROR " * result.is_error + result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_walks_and_asks_as_the_user(connect, company, mode):
    async def talk(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"ask", "list_children", "read_document", "search"}
        top = re.search(r"(n\d+) Rules", await call(client, "list_children", node_ids=[]))[1]
        assert "Leave Policy" in await call(client, "list_children", node_ids=[top])
        assert "9,000円" in await call(client, "search", queries=["宿泊費"])
        answer = json.loads(await call(client, "ask", question="When does unused annual leave expire?"))
        assert answer["citations"][0]["document"] == "leave"
        return await call(client, "read_document", ids=["leave"])

    text = connect(company.employee, talk, mode=mode)
    assert "20 days" in text
    assert "\n".join(line[0] for line in Record.objects.filter(kind="tool").last().data["lines"]) == text
    assert list(Walk.objects.values_list("origin", "username")) == [("mcp", "employee")] * 5
    assert not verify().faults


def test_an_outsider_gets_nothing(connect, company):
    async def talk(client):
        return [
            await call(client, "search", queries=["retention bonus"]),
            await call(client, "ask", question="What retention bonus do directors receive?"),
            await call(client, "list_children", node_ids=["zephyr-plan"]),
            await call(client, "read_document", ids=["zephyr-plan"]),
            await call(client, "read_document", ids=["missing"]),
        ]

    assert all("zephyr" in text.lower() for text in connect(company.hr, talk)[:2])
    for user in (company.employee, company.outsider):
        texts = connect(user, talk)
        assert not re.search("777,000|zephyr|personnel", str(texts), re.I)
        assert texts[-1] == texts[-2]


def test_mistakes_and_limits_are_tool_errors(connect, company, settings):
    settings.QUESTIONS_PER_MINUTE = 1

    async def talk(client):
        assert (await call(client, "delete")).startswith("ERROR There is no such tool")
        assert (await call(client, "search", queries="leave")).startswith("ERROR Bad arguments")
        assert re.match("ERROR.*not a date", await call(client, "ask", question="Leave?", as_of="soon"), re.S)
        assert re.match("ERROR.*question", await call(client, "ask"), re.S)
        await call(client, "ask", question="Leave?")
        assert re.match("ERROR.*wait", await call(client, "ask", question="Leave?"))
        assert re.match("ERROR.*wait", [await call(client, "search", queries=["leave"]) for _ in range(10)][-1])

    connect(company.employee, talk)


def test_each_request_needs_a_live_token_and_no_foreign_origin(client, company):
    def status(**headers):
        return client.post("/mcp", LIST, "application/json", headers={"Accept": "*/*", **headers}).status_code

    bearer = {"Authorization": f"Bearer {tokens.issue(company.employee, 'assistant')}"}
    client.force_login(company.employee)
    assert (status(), status(**bearer), status(**bearer, Origin="https://elsewhere.example")) == (401, 200, 403)
    assert client.get("/mcp", headers=bearer).status_code == 405
    tokens.revoke(company.employee, company.employee.tokens.get().pk)
    assert status(**bearer) == 401
