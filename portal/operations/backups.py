"""Backing up and restoring with Postgres's own programs. A backup is an ordinary `pg_dump --format=custom` file."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

from django.core.management import call_command
from django.db import connection
from psycopg.conninfo import make_conninfo

from knowledge.database import fetch
from knowledge.errors import Refused
from knowledge.models import ContentVersion
from portal.embedded.programs import MAJOR_VERSION, program


def back_up(file: Path) -> None:
    """Replace `file` only once the dump is whole. No other user may read it."""
    if not connection.introspection.table_names():
        raise Refused("The database is empty, so there is nothing to back up: check DATABASE_URL or TADORU_HOME.")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as directory:
            draft = Path(directory, "dump")
            draft.touch(0o600)
            _run("pg_dump", "--format=custom", f"--file={draft}", _dbname())
            draft.replace(file)
    except OSError as error:
        raise Refused(f"Cannot write {file}: {error.strerror}.") from error


def restore(file: Path) -> None:
    """Load all of `file`, or none of it."""
    if not file.is_file():
        raise Refused(f"There is no file at {file}.")
    if connection.introspection.table_names():
        raise Refused("The database is not empty: restore into a new one, or into a new TADORU_HOME.")
    with tempfile.TemporaryDirectory() as directory:
        script = Path(directory, "restore.sql")
        _run("pg_restore", "--no-owner", "--no-privileges", f"--file={script}", "--", str(file))
        # Servers before version 17 don't know this setting, which comes in the script's first lines.
        with script.open("r+b") as sql:
            head = sql.read(2000).replace(b"\nSET transaction_timeout", b"\n--- transaction_timeout", 1)
            sql.seek(0)
            sql.write(head)
        _run("psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", f"--file={script}", _dbname())
    call_command("migrate", verbosity=0)  # The backup may be from an earlier release.
    ContentVersion.objects.update(epoch=uuid4())  # Makes running processes drop what they cached before.
    fetch("ANALYZE")


def _dbname() -> str:
    """The option that points one of Postgres's programs at our database."""
    parameters = connection.get_connection_params()
    # The password goes in the environment, because other users can read a command line.
    names = parameters.keys() - {"password", "context", "cursor_factory", "prepare_threshold"}
    return "--dbname=" + make_conninfo(**{name: parameters[name] for name in names})


def _run(name: str, *arguments: str) -> None:
    password = connection.get_connection_params().get("password")
    environment = os.environ | ({"PGPASSWORD": password} if password else {})
    result = subprocess.run(
        [_find(name), *arguments], env=environment, capture_output=True, text=True, errors="replace"
    )
    if result.returncode:
        raise Refused(result.stderr.strip().partition("\n")[0] or f"{name} was interrupted.")


def _find(name: str) -> str:
    """The system's program, unless it is too old to read a backup of the private server."""
    if path := shutil.which(name):
        version = re.search(r"\d+", subprocess.run([path, "--version"], capture_output=True, text=True).stdout)
        if version and int(version[0]) >= MAJOR_VERSION:
            return path
    return program(name)
