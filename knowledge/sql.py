"""Plain SQL, for what the ORM cannot say, and for each walk's queries, which take longer to plan than to run."""

from collections.abc import Iterable, Set
from typing import Any

from django.db import connection
from psycopg import Cursor


def fetch(query: str, **parameters: Any) -> list[tuple[Any, ...]]:
    """The rows of one statement. A set of integer keys stands for an array, as in `id = ANY(%(keys)s)`."""
    connection.ensure_connection()
    # Django's own cursors paste parameters into the text, so Postgres could not keep a plan.
    with connection._prepare_cursor(Cursor(connection.connection)) as cursor:  # type: ignore[attr-defined]
        cursor.execute(query, {name: array(x) if isinstance(x, Set) else x for name, x in parameters.items()})
        return cursor.fetchall() if cursor.description else []


def array(keys: Iterable[int]) -> str:
    return "{" + ",".join(map(str, keys)) + "}"
