"""Plain SQL, for what the ORM cannot say, and for each walk's queries, which take longer to plan than to run."""

import json
from collections.abc import Iterable, Set
from typing import Any

from django.db import connection
from django.db.models import Model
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


def update_all(model: type[Model], rows: Iterable[Model], *columns: str) -> None:
    """Like bulk_update, whose CASE expressions are too slow for thousands of rows."""
    table, key = model._meta.db_table, model._meta.pk.attname
    if values := [{column: getattr(row, column) for column in (key, *columns)} for row in rows]:
        with connection.cursor() as cursor:
            cursor.execute(
                f"UPDATE {table} SET {', '.join(f'{column} = new.{column}' for column in columns)} "
                f"FROM json_populate_recordset(NULL::{table}, %s) new WHERE {table}.{key} = new.{key}",
                [json.dumps(values, ensure_ascii=False, default=_literal)],
            )


def _literal(value: object) -> str:
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def insert_all(model: type[Model], columns: str, rows: Iterable[tuple[Any, ...]]) -> None:
    """Like bulk_create, without making an object of each row."""
    with connection.cursor() as cursor, cursor.copy(f"COPY {model._meta.db_table} ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def release_connection() -> None:
    if not connection.in_atomic_block:
        connection.close()
