import io
import json
import os
import socket
import threading

import pytest
import uvicorn
from django.core.management import call_command
from django.utils import translation

from knowledge.errors import Refused
from tests.company import Company
from tests.messages_api import MessagesAPI

os.environ["PGOPTIONS"] = "-c tadoru.allow=TRUNCATE"  # Django empties every table after a transactional test.


@pytest.fixture(autouse=True)
def checkpoint(settings, tmp_path):
    settings.AUDIT_CHECKPOINT = tmp_path / "audit-checkpoint"
    return settings.AUDIT_CHECKPOINT


@pytest.fixture(autouse=True)
def default_language():
    """The test client leaves its last request's language active, for the next test to find."""
    translation.deactivate()


@pytest.fixture
def company(db):
    return Company()


@pytest.fixture
def run(tmp_path):
    """Write the files, import them, and give the reports. The command must fail exactly if a file does."""

    def run(files, *options, into="Rules", paths=None):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        output, refused = io.StringIO(), False
        arguments = [*(str(tmp_path / name) for name in paths or files), "--folder", into, "--json", *options]
        try:
            call_command("import_documents", *arguments, stdout=output, stderr=io.StringIO())
        except Refused:
            refused = True
        reports = [json.loads(line) for line in output.getvalue().splitlines()]
        assert refused == ("failed" in [report["status"] for report in reports])
        return reports

    return run


@pytest.fixture
def model(settings):
    """A local Messages API, configured as the model. The test fails if it had to refuse a request."""
    with MessagesAPI(lambda request: "NOT_FOUND") as api:
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL, settings.MODEL_RETRIES = "test-key", api.url, 0
        yield api
    assert not api.refused


@pytest.fixture(scope="session")
def site():
    """The address of the running portal."""
    from portal.asgi import application

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(
            uvicorn.Config(application, lifespan="off", log_config=None, timeout_graceful_shutdown=2)
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
