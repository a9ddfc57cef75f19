import re
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import anthropic
import pytest
from django.core.exceptions import ImproperlyConfigured

from agent.models import Origin
from agent.walk.asking import ask
from knowledge import claude
from tests.messages_api import HttpError, MessagesAPI, Stall, text, thinking, tool_use

REQUEST = {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": [{"role": "user", "content": "有休は?"}]}


@pytest.fixture(autouse=True)
def server(settings, monkeypatch, tmp_path):
    """Gives every provider dummy credentials and this server's address. Any other network connection fails the test."""
    connect = socket.socket.connect

    def guarded(self, address):
        if self.family != socket.AF_UNIX and address != ("127.0.0.1", int(server.url.rpartition(":")[2])):
            pytest.fail(f"A connection to {address} was attempted.")
        connect(self, address)

    with MessagesAPI() as server, monkeypatch.context() as patch:
        patch.setattr(socket.socket, "connect", guarded)
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "dummy-key", server.url
        settings.VERTEX_ACCESS_TOKEN = "dummy-token"
        for name, value in {
            "ANTHROPIC_BEDROCK_BASE_URL": server.url,
            "AWS_ACCESS_KEY_ID": "DUMMY",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_REGION": "ap-northeast-1",
            "AWS_CONFIG_FILE": str(tmp_path / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
            "AWS_EC2_METADATA_DISABLED": "true",
            "ANTHROPIC_VERTEX_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_VERTEX_PROJECT_ID": "dummy",
            "CLOUD_ML_REGION": "global",
        }.items():
            patch.setenv(name, value)
        yield server
    assert not server.refused


def streamed():
    with claude.client().messages.stream(**REQUEST) as stream:
        return stream.get_final_message()


@pytest.mark.parametrize(
    ("provider", "path", "authorization"),
    [
        ("anthropic", "/v1/messages", "Bearer dummy-key"),
        ("bedrock", "/model/claude-sonnet-5-6/invoke", "AWS4-HMAC-SHA256 Credential=DUMMY/"),
        ("vertex", "/v1/projects/dummy/locations/global/publishers/anthropic/models/", "Bearer dummy-token"),
    ],
)
def test_each_provider_answers_and_streams_with_its_own_credentials(server, settings, provider, path, authorization):
    settings.PROVIDER = provider
    server.script(
        HttpError(429, retry_after=0.01), "20日です。", [text("調べます。"), tool_use("search", queries=["有休"])]
    )
    assert claude.client().messages.create(**REQUEST).content[0].text == "20日です。"
    message = streamed()
    assert (message.stop_reason, message.content[1].input) == ("tool_use", {"queries": ["有休"]})
    for sent, headers in server.envelopes:
        assert sent.startswith(path)
        assert headers["authorization"].startswith(authorization)
        assert provider == "anthropic" or "dummy-key" not in str(headers)


@pytest.mark.parametrize("provider", ["anthropic", "bedrock", "vertex"])
def test_a_whole_walk_works_on_each_provider(server, settings, company, provider):
    settings.PROVIDER = provider

    def answer(request):
        marker = re.search(r"s\d+\.\d+", str(request["messages"][-1]))[0]
        return f"You get 20 days. [{marker}]"

    server.script([thinking(), tool_use("read_document", ids=["leave"])], answer)
    walk = ask(company.employee, "How much annual leave do I get?", origin=Origin.COMMAND)
    assert (walk.navigator, walk.model_calls, walk.citations[0]["document"]) == ("claude", 2, "leave")


def test_without_a_key_or_provider_no_client_is_built(settings):
    settings.ANTHROPIC_API_KEY = ""
    assert not claude.configured()
    with pytest.raises(ImproperlyConfigured, match="No model is configured"):
        claude.client()
    settings.PROVIDER = "bedrock"
    assert claude.configured()


def test_a_missing_region_is_named(settings, monkeypatch):
    settings.PROVIDER = "vertex"
    monkeypatch.delenv("CLOUD_ML_REGION")
    with pytest.raises(ImproperlyConfigured, match="CLOUD_ML_REGION"):
        claude.client()


def test_the_timeout_and_retries_are_the_settings(server, settings):
    settings.MODEL_TIMEOUT, settings.MODEL_RETRIES = 0.2, 0
    server.script(Stall("The answer"))
    with pytest.raises(anthropic.APITimeoutError):
        streamed()
    assert len(server.requests) == 1


def test_one_client_holds_120_streams_at_once(server):
    together = Barrier(120, timeout=60)
    server.respond = lambda request: str(together.wait())
    with ThreadPoolExecutor(120) as pool:
        results = list(pool.map(lambda _: (claude.client(), streamed().content[0].text), range(120)))
    assert len({id(client) for client, _ in results}) == 1
    assert len({answer for _, answer in results}) == 120
