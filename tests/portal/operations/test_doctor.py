from io import StringIO

import pytest
from django.core.management import call_command

from knowledge.errors import Refused
from portal.management.commands.doctor import check_model, check_scheduler, check_workers
from tests.messages_api import HttpError, MessagesAPI

pytestmark = pytest.mark.django_db


@pytest.fixture
def stand_in(settings):
    with MessagesAPI() as api:
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "dummy", api.url
        yield api


def test_it_reports_every_check_even_after_a_fault(settings, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/none"
    with pytest.raises(Refused, match="To be fixed: broker, workers, scheduler"):
        call_command("doctor", stdout=(output := StringIO()))
    for line in ("ok    database: PostgreSQL 17", "FAIL  broker: Cannot reach Redis", "ok    model: none configured"):
        assert line in output.getvalue()


@pytest.mark.parametrize(("check", "command"), [(check_workers, "worker"), (check_scheduler, "scheduler")])
def test_production_needs_a_worker_and_a_scheduler(settings, check, command):
    settings.PRODUCTION = True
    with pytest.raises(Refused, match=f"start `tadoru {command}`"):
        check()


def test_each_configured_model_is_tried(settings, stand_in):
    check_model()
    assert [request["model"] for request in stand_in.requests] == [settings.ANSWER_MODEL, settings.COMPILE_MODEL]


@pytest.mark.parametrize(("status", "advice"), [(401, "check ANTHROPIC_API_KEY"), (404, "check the model's name")])
def test_a_model_fault_comes_with_advice(stand_in, status, advice):
    stand_in.script(HttpError(status))
    with pytest.raises(Refused, match=advice):
        check_model()
