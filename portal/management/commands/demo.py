import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from portal import sample
from portal.embedded.watchdog import if_killed
from portal.operations import database, web
from portal.operations.signals import Stopped, ignore_signals


class Command(BaseCommand):
    help = "Start everything on this machine, with a sample company and three users."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="8000 by default; 0 picks a free one")

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        settings.DEMO = True
        with web.listen("127.0.0.1", port) as listener, worker(), suppress(Stopped):
            self.stderr.write("Loading the sample company...", style_func=str)
            sign_ins = sample.load()
            database.disconnect()
            self.stdout.write(f"\nTadoru is running at http://127.0.0.1:{listener.getsockname()[1]}/\n\n")
            for role, username, password in sign_ins:
                self.stdout.write(f"  {role:<10} username: {username:<10} password: {password}")
            self.stdout.write(f"\nIts data is kept in {settings.HOME}. Press Ctrl-C to stop.")
            self.stdout.flush()
            web.serve(listener, grace=2)


@contextmanager
def worker() -> Iterator[None]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "portal", "worker", "--with-scheduler"],
        stdin=subprocess.DEVNULL,
        env={"TADORU_LOG_LEVEL": "WARNING", "TADORU_LOG_FORMAT": "text", **os.environ},
        start_new_session=True,
    )
    try:
        with if_killed("kill", "-s", "KILL", "--", f"-{process.pid}"):
            yield
    finally:
        ignore_signals()
        # No need to wait for it: unfinished work is on record in Postgres, and the next start takes it up.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
