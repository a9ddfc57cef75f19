"""Django's Postgres backend, with a pool that recovers from a restart at once.

The pool's own check costs a round trip each time, and waits longer after each dead connection that it finds, so a
request times out behind a few of them.
"""

import select
import time
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base

IDLE_SECONDS = 1
_last_taken: WeakKeyDictionary[psycopg.Connection[Any], float] = WeakKeyDictionary()


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if self.pool and _is_suspect(connection):
            try:
                self.pool.check_connection(connection)
            except psycopg.Error:
                self.pool.putconn(connection)
                self.pool.drain()
                return super().get_new_connection(conn_params)
        return connection


def _is_suspect(connection: psycopg.Connection[Any]) -> bool:
    """A server that stops says so, which makes an idle connection readable. One that vanishes says nothing."""
    socket, now = select.poll(), time.monotonic()
    socket.register(connection, select.POLLIN)
    before, _last_taken[connection] = _last_taken.get(connection, 0), now
    return now - before > IDLE_SECONDS or bool(socket.poll(0))
