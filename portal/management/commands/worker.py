import os
import warnings
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from portal.celery import app


class Command(BaseCommand):
    help = "Run a worker, which reads uploads and writes guides."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="tasks at a time (2 by default)")
        parser.add_argument("--name", default=f"worker-{os.getpid()}", help="unique on this machine")
        parser.add_argument("--with-scheduler", action="store_true", help="run the scheduler too")

    def handle(self, *args: Any, concurrency: int, name: str, with_scheduler: bool, **options: Any) -> None:
        if not settings.PRODUCTION:
            warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
        arguments = [f"--concurrency={concurrency}", f"--hostname={name}@%h"]
        arguments += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", *arguments, *(["--beat"] if with_scheduler else [])])
