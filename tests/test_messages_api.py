"""Other tests lean on the server's strictness and its bills, so those are tested too."""

import httpx2
import pytest

from tests.messages_api import MessagesAPI, text, thinking, tool_use

MARK = {"cache_control": {"type": "ephemeral"}}
QUESTION = {"role": "user", "content": "abc"}
CALL = {"role": "assistant", "content": [{**tool_use("search"), "id": "a"}]}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": "found"}


@pytest.fixture
def server():
    with MessagesAPI() as server:
        yield server


def post(server, key="dummy", **fields):
    body = {"model": "m", "max_tokens": 100, "messages": [QUESTION], **fields}
    return httpx2.post(f"{server.url}/v1/messages", json=body, headers={"x-api-key": key})


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"key": ""}, "credentials"),
        ({"temperature": 0}, "temperature"),
        ({"tool_choice": {"type": "any"}}, "forced"),
        ({"messages": [QUESTION, {"role": "assistant", "content": "{"}]}, "prefill"),
        ({"messages": [user(text(" "))]}, "non-whitespace"),
        ({"messages": [QUESTION, CALL, user(text("first"), RESULT)]}, "without its tool_result"),
        ({"messages": [user(RESULT)]}, "without a tool_use"),
        ({"system": [text("a") | MARK] * 4, **MARK}, "maximum of 4"),
        ({"output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}}}, "additionalProperties"),
        ({"output_config": {"format": {"type": "json_schema", "schema": {"maxLength": 3}}}}, "maxLength"),
    ],
)
def test_refusals(server, fields, cause):
    assert post(server, **fields).is_client_error
    assert cause in server.refused[0]


def test_thinking_is_bound_to_its_words_and_to_what_came_before(server):
    server.respond = lambda request: [thinking(), *CALL["content"]]
    thought, call = post(server).json()["content"]

    def status(question, *blocks):
        return post(server, messages=[question, {"role": "assistant", "content": blocks}, user(RESULT)]).status_code

    assert status(QUESTION, thought, call) == 200
    assert status(QUESTION, thought | {"thinking": "Changed."}, call) == 400
    assert status(user(text("changed")), thought, call) == 400
    assert status(QUESTION, call) == 400


def test_caching(server):
    def billed(**fields):
        usage = post(server, **fields).json()["usage"]
        return usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"], usage["input_tokens"]

    system = [text("規" * 2000) | MARK]
    assert billed(system=[text("規" * 1000) | MARK]) == (0, 0, 1001)
    assert billed(system=system) == (0, 2000, 1)
    assert billed(system=system) == (2000, 0, 1)
    assert billed(system=system, model="another") == (0, 2000, 1)
    assert billed(system=[text("規" * 1999 + "則") | MARK]) == (0, 2000, 1)
    assert billed(system=system, **MARK) == (2000, 1, 0)
    assert billed(system=system, messages=[user(text("abc"), *[text("def")] * 19)], **MARK) == (2001, 19, 0)
    assert billed(system=system, messages=[user(text("abc"), *[text("ghi")] * 20)], **MARK) == (2000, 21, 0)
