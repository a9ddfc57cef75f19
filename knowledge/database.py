"""What Postgres offers and the ORM does not."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import Error, connection, transaction
from django.db.models import Field, ForeignObject, Lookup


def fetch(query: str, **parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall() if cursor.description else []


def release_connection() -> None:
    """Give the connection back to the pool before a long wait."""
    if not connection.in_atomic_block:
        connection.close()


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as it was at one moment, whatever is written meanwhile."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            fetch("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


@contextmanager
def try_locks(space: int, keys: list[int]) -> Iterator[list[int]]:
    """Lock those of the keys that are free. Postgres releases them if this process dies, so no lease has to run out."""
    query = "SELECT key FROM unnest(%(keys)s::int[]) key WHERE {}(%(space)s, key)"
    held = [key for [key] in fetch(query.format("pg_try_advisory_lock"), keys=keys, space=space)]
    try:
        yield held
    finally:
        with suppress(Error):  # A lost connection has lost its locks too.
            fetch(query.format("pg_advisory_unlock"), keys=held, space=space)


def array(keys: Iterable[int]) -> str:
    """Integer keys as one parameter. Thousands of them then cost next to nothing to put into a query."""
    return "{" + ",".join(map(str, keys)) + "}"


@ForeignObject.register_lookup
@Field.register_lookup
class AnyOf(Lookup[Any]):
    """`__any` is `__in` for integer keys, sent as an array."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::bigint[])", (*params, array(self.rhs))
