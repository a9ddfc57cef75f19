"""Each check returns what it found, or refuses with what to fix."""

import os
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandParser

from knowledge import claude
from knowledge.errors import Refused
from portal.celery import SCHEDULER_ALIVE, app
from portal.operations import broker, database
from portal.operations.production import require_production_settings

MODEL_ADVICE = {
    401: "check ANTHROPIC_API_KEY, or the cloud provider's credentials",
    403: "give these credentials access to the model",
    404: "check the model's name and ANTHROPIC_BASE_URL",
    429: "wait, or raise the account's rate limit",
}


def check_settings() -> str:
    require_production_settings()
    return f"serving {settings.URL}" if settings.PRODUCTION else f"private servers in {settings.HOME}"


def check_database() -> str:
    with database.connect() as connection:
        version = connection.info.parameter_status("server_version")
    database.prepare()
    return f"PostgreSQL {version}, up to date"


def check_checkpoint() -> str:
    path = settings.AUDIT_CHECKPOINT
    if not os.access(path.parent, os.W_OK):
        raise Refused(f"Cannot write in {path.parent}: create it, or set TADORU_AUDIT_CHECKPOINT to another place.")
    return str(path)


def check_broker() -> str:
    broker.require_broker()
    return "answers"


def check_workers() -> str:
    return _check_running("worker", lambda: len(app.control.ping(timeout=1) or []))


def check_scheduler() -> str:
    return _check_running("scheduler", lambda: cache.get(SCHEDULER_ALIVE, 0))


def _check_running(command: str, count: Callable[[], int]) -> str:
    try:
        broker.require_broker()
    except Refused:
        raise Refused("This cannot be checked until the broker answers.") from None
    if running := count():
        return f"{running} running"
    if settings.PRODUCTION:
        raise Refused(f"None is running: start `tadoru {command}` with the same settings.")
    return "none running; `tadoru demo` starts one, and other commands need none"


def check_model() -> str:
    if not claude.configured():
        return "none configured, so the built-in navigator answers; set ANTHROPIC_API_KEY for written answers"
    models = dict.fromkeys(filter(None, [settings.ANSWER_MODEL, settings.FIRST_MODEL, settings.COMPILE_MODEL]))
    for model in models:
        _try_model(model)
    return f"{', '.join(models)} answered through {settings.PROVIDER}"


def _try_model(model: str) -> None:
    import anthropic

    try:
        client = claude.client().with_options(max_retries=0, timeout=20)
        client.messages.create(model=model, max_tokens=16, messages=[{"role": "user", "content": "Hello"}])
    except anthropic.APIStatusError as error:
        advice = MODEL_ADVICE.get(error.status_code, error.message)
        raise Refused(f"{model} returned HTTP {error.status_code}: {advice}.") from error
    except anthropic.APIConnectionError as error:
        raise Refused(f"Cannot reach {error.request.url.host}: check the network and ANTHROPIC_BASE_URL.") from error
    except ImproperlyConfigured as error:
        raise Refused(str(error)) from error
    except Exception as error:  # Each cloud's credential library has errors of its own.
        raise Refused(f"The {settings.PROVIDER} client failed ({error}): check its credentials.") from error


CHECKS: dict[str, Callable[[], str]] = {
    "settings": check_settings,
    "database": check_database,
    "checkpoint": check_checkpoint,
    "broker": check_broker,
    "workers": check_workers,
    "scheduler": check_scheduler,
    "model": check_model,
}


class Command(BaseCommand):
    help = "Check the settings, database, broker, workers, scheduler and model, and say what to fix."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--only", choices=CHECKS, help="make this one check")

    def handle(self, *args: Any, only: str | None, **options: Any) -> None:
        failed = []
        for name in [only] if only else CHECKS:
            try:
                self.stdout.write(f"ok    {name}: {CHECKS[name]()}")
            except Refused as refusal:
                failed.append(name)
                self.stdout.write(f"FAIL  {name}: {refusal}")
        if failed:
            raise Refused(f"To be fixed: {', '.join(failed)}.")
