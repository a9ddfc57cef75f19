import json
import logging
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from agent.models import Walk
from knowledge.models.tree import Compile
from portal.operations.logs import JsonFormatter
from portal.operations.metrics import REGISTRY

pytestmark = pytest.mark.django_db


def test_probes_need_neither_https_nor_the_public_name(client, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/healthz", headers={"host": "web-1"}).json() == {"status": "ok"}
    assert client.get("/readyz", headers={"host": "web-1"}).json() == {"database": "ok", "broker": "ok"}


def test_a_process_stays_ready_without_the_broker(client, settings, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/none"
    response = client.get("/readyz")
    assert (response.status_code, response.json()["broker"]) == (200, "down")


@pytest.mark.parametrize(("token", "offered"), [("", "Bearer "), ("", ""), ("right", "Bearer wrong"), ("right", "")])
def test_metrics_are_not_public(client, settings, token, offered):
    settings.METRICS_TOKEN = token
    assert client.get("/metrics", headers={"authorization": offered}).status_code == 404


def test_metrics_count_walks_and_requests(client, settings):
    settings.METRICS_TOKEN = "right"
    user = User.objects.create(username="aoi")
    for cost in (0.25, 0.5):
        Walk.objects.create(user=user, question="Secret?", status="answered", navigator="claude", cost=cost)
    client.get("/admin/")
    text = client.get("/metrics", headers={"authorization": "Bearer right"}).text
    assert 'tadoru_walks_last_hour{ending="",navigator="claude",status="answered"} 2.0' in text
    assert 'tadoru_walk_dollars_last_hour{ending="",navigator="claude",status="answered"} 0.75' in text
    assert 'tadoru_request_seconds_count{method="GET",route="/admin/",status="302"}' in text


def test_logs_hold_neither_a_query_nor_an_errors_text(client, caplog):
    caplog.set_level(logging.INFO, "portal")
    client.get("/admin/?q=maternity")
    try:
        int("maternity")
    except ValueError as fault:
        logging.getLogger("portal").exception("A task raised %r", fault)
    lines = [JsonFormatter().format(record) for record in caplog.records]
    request, error = map(json.loads, lines)
    assert (request["route"], request["status"], error["error"]) == ("/admin/", 302, "builtins.ValueError")
    assert "maternity" not in "".join(lines)


def test_metrics_show_how_long_a_compile_has_waited(company):
    Compile.objects.update(since=timezone.now() - timedelta(hours=1))
    assert REGISTRY.get_sample_value("tadoru_backlog_seconds", {"kind": "compile"}) >= 3600
    assert REGISTRY.get_sample_value("tadoru_backlog_seconds", {"kind": "upload"}) == 0
