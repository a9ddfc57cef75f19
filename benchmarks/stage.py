"""An empty Tadoru in this process, on throwaway servers, for a benchmark to measure."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django

from portal.cli import ready_for


@contextmanager
def stage() -> Iterator[None]:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # A temporary home, and no real model or database.
    django.setup()
    with ready_for("benchmark"):
        yield
