"""Plain SQL, for what the ORM cannot say, and for each walk's queries, which it takes longer to write than to run."""

from collections.abc import Iterable, Set
from typing import Any

from django.db import connection


def fetch(query: str, **parameters: Any) -> list[tuple[Any, ...]]:
    """The rows of a query. A set of integer keys stands for an array, as in `id = ANY(%(keys)s)`."""
    with connection.cursor() as cursor:
        cursor.execute(query, {name: array(x) if isinstance(x, Set) else x for name, x in parameters.items()})
        return list(cursor.fetchall())


def array(keys: Iterable[int]) -> str:
    return "{" + ",".join(map(str, keys)) + "}"
