"""Schemathesis sends generated requests, valid and not, and checks each response against the OpenAPI document."""

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from agent.models import Origin
from agent.walk.asking import ask
from knowledge.sources.uploading import submit
from portal.accounts import tokens
from portal.api.urls import api

EXAMPLES = 15
OPERATIONS = [(path, method) for path, methods in api.get_openapi_schema()["paths"].items() for method in methods]


@pytest.fixture
def schema(company, settings):
    settings.QUESTIONS_PER_MINUTE = 10_000
    for signal in (request_started, request_finished):  # Keep the test's transaction, as Django's own client does.
        signal.disconnect(close_old_connections)
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})  # We send a real token.
    yield schemathesis.openapi.from_wsgi("/api/openapi.json", get_wsgi_application(), config=config)
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


# A stream needs a committed walk, so test_walks.py covers it. It takes the same body as /api/ask.
@pytest.mark.parametrize(("path", "method"), [each for each in OPERATIONS if each[0] != "/api/ask/stream"])
def test_responses_keep_to_the_schema(schema, company, path, method):
    headers = {"Authorization": f"Bearer {tokens.issue(company.admin, 'test', may_write=True)}"}
    real_ids = {
        "walks": lambda: str(ask(company.admin, "annual leave", origin=Origin.API).pk),
        "uploads": lambda: submit(company.admin, company.rules, [("a.md", b"Text")]).pk,
        "documents": lambda: "leave",
        "sections": lambda: company.leave.revisions.get().sections.first().key.replace("#", "%23"),
    }
    real_id = "{id}" in path and real_ids[path.split("/")[2]]()
    operation = schema[path][method]
    cases = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=HealthCheck,
    )
    @given(st.one_of(cases), st.booleans())
    def check(case, aimed):
        if case.meta.generation.mode.is_positive and path == "/api/uploads":
            # Schemathesis's WSGI transport loses an empty file. test_documents.py uploads one.
            assume(all(getattr(file, "data", file) for file in case.body["files"]))
        if aimed and case.meta.generation.mode.is_positive:  # Made-up IDs alone would only ever meet a 404.
            if real_id:
                case.path_parameters["id"] = real_id
            elif path == "/api/uploads":
                case.body["folder"] = company.rules.pk
        case.call_and_validate(headers=headers)

    check()
