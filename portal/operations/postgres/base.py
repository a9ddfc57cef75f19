"""Django's Postgres backend, with a pool that recovers from a restart at once.

The pool's own check costs a round trip each time, and waits longer after each dead connection that it finds, so a
request times out behind a few of them.
"""

import select
from typing import Any

import psycopg
from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if self.pool and _has_news(connection):
            try:
                self.pool.check_connection(connection)
            except psycopg.Error:
                self.pool.putconn(connection)
                self.pool.drain()
                return super().get_new_connection(conn_params)
        return connection


def _has_news(connection: psycopg.Connection[Any]) -> bool:
    """An idle connection has little reason to be readable, but that the server closed it or a keepalive failed."""
    socket = select.poll()
    socket.register(connection, select.POLLIN)
    return bool(socket.poll(0))
