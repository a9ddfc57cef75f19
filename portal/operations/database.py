"""Getting the database ready for a command."""

import sys
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections
from django.db.backends.signals import connection_created
from django.db.migrations.executor import MigrationExecutor
from django.dispatch import receiver

from knowledge.errors import Refused

MIGRATION_LOCK = 0x7461646F7275  # "tadoru"


def connect() -> psycopg.Connection[Any]:
    """A connection outside the pool, which would keep retrying and then hide the cause."""
    try:
        return psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0].removeprefix("connection failed: ")
        raise Refused(f"Cannot reach PostgreSQL ({cause}): check DATABASE_URL and the server.") from error


@receiver(connection_created)
def replace_dead_connections(connection: Any, **_: Any) -> None:
    """After Postgres restarts, every connection in the pool is dead, so drop them all at the first.

    The pool's own check waits longer after each one that it finds, and a request would time out behind a few.
    """
    if connection.pool and not connection.is_usable():
        connection.close()
        connection.pool.drain()
        connection.connect()


def disconnect() -> None:
    connections.close_all()
    connection.close_pool()  # type: ignore[attr-defined]


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def prepare() -> None:
    """Migrate a private or an empty database. The operator chooses when to upgrade their own."""
    with connect() as direct:
        if (encoding := direct.info.parameter_status("server_encoding")) != "UTF8":
            raise Refused(f"The database's encoding is {encoding}: create one with `createdb -E UTF8 -T template0`.")
        direct.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        if is_behind():
            if settings.PRODUCTION and connection.introspection.table_names():
                raise Refused("The database is not set up for this version of Tadoru: run `tadoru migrate`.")
            print("Setting up the database...", file=sys.stderr)
            call_command("migrate", verbosity=0, interactive=False)
