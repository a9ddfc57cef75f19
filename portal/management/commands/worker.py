import os
import socket
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from portal.celery import app
from portal.operations import database


class Command(BaseCommand):
    help = "Run a worker, which reads uploads and writes guides."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="tasks at a time (2 by default)")
        parser.add_argument("--with-scheduler", action="store_true", help="run the scheduler too")

    def handle(self, *args: Any, concurrency: int, with_scheduler: bool, **options: Any) -> None:
        database.disconnect()  # Forked children must not share a connection.
        arguments = [f"--concurrency={concurrency}", f"--hostname={os.getpid()}@{socket.gethostname()}"]
        arguments += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", *arguments, *(["--beat"] if with_scheduler else [])])
