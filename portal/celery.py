"""The Celery application. Its options are the CELERY_ settings."""

import os
from typing import Any

from celery import Celery
from celery.signals import after_task_publish, beat_init, setup_logging
from django.conf import settings
from django.core.cache import cache
from django.core.management import call_command

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")

SCHEDULER_ALIVE = "scheduler-alive"

app = Celery("tadoru")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


@setup_logging.connect
def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone once this signal has a receiver."""


@beat_init.connect
@after_task_publish.connect(sender="agent.tasks.sweep")
def note_that_the_scheduler_is_alive(**_: Any) -> None:
    """For `doctor`. Only the scheduler sends sweeps, so each one shows that it is running."""
    cache.set(SCHEDULER_ALIVE, 1, max(3 * settings.SWEEP_SECONDS, 10))


@app.task
def clear_sessions() -> None:
    call_command("clearsessions")
