"""The `tadoru` command: Django's commands, with the servers up and the database migrated."""

import os
import signal
import sys
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands

from knowledge.errors import Refused
from portal.embedded.servers import Postgres, Server, Valkey, running

WITHOUT_SERVERS = {"check", "compilemessages", "diffsettings", "findstatic", "makemessages"}
WITHOUT_MIGRATING = {"backup", "dbshell", "doctor", "makemigrations", "migrate", "restore", "showmigrations"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "portal.settings"
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))  # Unwind, so that the servers are stopped.
    try:
        run(sys.argv)
    except Refused as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def run(argv: list[str]) -> None:
    django.setup()
    from portal.operations import database

    command = argv[1] if argv[1:] else "help"
    with ExitStack() as stack:
        if command in get_commands().keys() - WITHOUT_SERVERS and not {"-h", "--help"} & set(argv):
            stack.enter_context(running(settings.HOME, private_servers()))
            stack.callback(database.disconnect)
            if command not in WITHOUT_MIGRATING:
                database.prepare()
        execute_from_command_line(argv)


def private_servers() -> list[Server]:
    """Those that the operator has not replaced with their own."""
    kinds = {"DATABASE_URL": Postgres, "REDIS_URL": Valkey}
    return [kind(settings.HOME) for variable, kind in kinds.items() if not os.environ.get(variable)]
