import os

import pytest

from tests.company import Company
from tests.messages_api import MessagesAPI

os.environ["PGOPTIONS"] = "-c tadoru.allow=TRUNCATE"  # Django empties every table after a transactional test.


@pytest.fixture(autouse=True)
def checkpoint(settings, tmp_path):
    settings.AUDIT_CHECKPOINT = tmp_path / "audit-checkpoint"
    return settings.AUDIT_CHECKPOINT


@pytest.fixture
def company(db):
    return Company()


@pytest.fixture
def model(settings):
    """A local Messages API, configured as the model. The test fails if it had to refuse a request."""
    with MessagesAPI(lambda request: "NOT_FOUND") as api:
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL, settings.MODEL_RETRIES = "test-key", api.url, 0
        yield api
    assert not api.refused
