"""The `tadoru` command: Django's commands, with the servers up and the database migrated."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.metadata import version

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError

from knowledge.errors import Refused
from portal.embedded.home import private_directory
from portal.embedded.servers import Postgres, Valkey, running
from portal.operations import database
from portal.operations.production import require_production_settings
from portal.operations.signals import exit_on_signals, ignore_signals

SERVICES = {"scheduler", "serve", "worker"}
BACKGROUND = {"compile_tree", "import_documents", "worker"}
WITHOUT_SERVERS = {"check", "compilemessages", "diffsettings", "findstatic", "makemessages"}
WITHOUT_MIGRATING = {"backup", "dbshell", "makemigrations", "migrate", "restore", "showmigrations"}


def main() -> None:
    command = sys.argv[1] if sys.argv[1:] else "help"
    os.environ["DJANGO_SETTINGS_MODULE"] = "portal.settings"
    if command in SERVICES:
        os.environ.setdefault("TADORU_LOG_LEVEL", "INFO")
        os.environ.setdefault("TADORU_LOG_FORMAT", "json")
    logging.captureWarnings(True)
    exit_on_signals()
    try:
        run(command, ["tadoru", *sys.argv[1:]])
    except Refused as refusal:
        sys.exit(str(refusal))
    except OperationalError as error:
        sys.exit(f"PostgreSQL stopped the command ({str(error).splitlines()[0]}): check the server and try again.")
    finally:
        if command in {"demo", "serve"}:
            signal.alarm(5)  # All is shut down, but Python would wait for ever on a request's stuck thread.


def run(name: str, argv: list[str]) -> None:
    gc.set_threshold(20_000)  # At Python's 700, collecting garbage slows start-up, walks and imports.
    django.setup()
    if argv[1:] in (["--version"], ["version"]):  # Django would give its own.
        print(version("tadoru"))
        return
    if argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
        return
    if name in WITHOUT_SERVERS or name not in get_commands() or {"-h", "--help"} & set(argv):
        execute_from_command_line(argv)
        return
    command = load_command_class(get_commands()[name], name)
    command.requires_system_checks = []  # They would load every page and the API to check our own code.
    with ready_for(name):
        if name in BACKGROUND:
            os.nice(10)  # On a busy machine, people who are waiting for an answer come first.
        command.run_from_argv(argv)


def overview() -> str:
    """Django would list thirty of its own commands around ours, and say what none of them does."""
    ours = sorted((name, app) for name, app in get_commands().items() if app in {"agent", "knowledge", "portal"})
    lines = [f"  {name:18}{load_command_class(app, name).help}" for name, app in ours]
    more = "`tadoru COMMAND --help` gives the options. Django's commands, such as migrate and shell, work too."
    return "\n".join(["Usage: tadoru COMMAND", "", *lines, "", more])


@contextmanager
def ready_for(command: str) -> Iterator[None]:
    if command == "demo" and settings.PRODUCTION:
        raise Refused("The demo never adds its users and sample to your own database: unset DATABASE_URL to run it.")
    if command in SERVICES:
        require_production_settings()
    private_directory(settings.AUDIT_CHECKPOINT.parent)
    kinds = {"DATABASE_URL": Postgres, "REDIS_URL": Valkey}
    private = [kind(settings.HOME) for variable, kind in kinds.items() if not os.environ.get(variable)]
    with running(settings.HOME, private) if private else nullcontext():
        try:
            if command in WITHOUT_MIGRATING:
                database.connect().close()
            elif command != "doctor":  # It reports every fault, not only the first.
                database.prepare()
                if os.environ.get("REDIS_URL"):
                    from portal.operations import broker  # The Redis client is slow to import.

                    broker.warn_if_down()
            if command in SERVICES:
                database.disconnect()  # This thread needs no connection now, and forked children must not share one.
            yield
        finally:
            ignore_signals()
            database.disconnect()
