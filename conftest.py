"""Each run of the tests starts a Postgres and a Valkey of its own."""

import signal

import pytest
from django.conf import settings
from django.core.cache import cache

from portal.embedded.servers import Postgres, Valkey, running


@pytest.fixture(scope="session", autouse=True)
def servers():
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwind, so that the servers are stopped.
    with running(settings.HOME, [Postgres(settings.HOME, durable=False), Valkey(settings.HOME)]):
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings(servers):
    """Makes pytest-django wait for the servers."""


@pytest.fixture(scope="session")
def django_db_keepdb():
    """The whole cluster is thrown away, so there is no need to drop the database."""
    return True


@pytest.fixture(autouse=True)
def empty_valkey(servers):
    cache.clear()
