import pytest
from django.test import Client

from portal.accounts import tokens


@pytest.fixture
def api(db):
    """`api(user)` is a client that sends a new token of that user's."""

    def api(user, may_write=False):
        secret = tokens.issue(user, "test", may_write=may_write)
        return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})

    return api
