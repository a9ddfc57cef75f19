"""A regulation's life, played at random through every way in. LIFECYCLE_SEEDS=200 plays more, and 7-8 only seed 7."""

import os
import re
from datetime import datetime

import pytest
from django.utils import timezone

from knowledge.parsing import formats, parser_process
from tests.knowledge.changes.lifecycle_machine import Clock, Office

SEEDS = range(*map(int, os.environ.get("LIFECYCLE_SEEDS", "3").split("-")))
STEPS = 20


@pytest.fixture
def clock(monkeypatch, settings):
    clock = Clock(datetime(2031, 1, 10, 9, tzinfo=timezone.get_default_timezone()))
    monkeypatch.setattr(timezone, "now", clock.now)  # `localdate` calls it, and so follows.
    settings.SESSION_COOKIE_AGE = 10**9
    return clock


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_in_force_follows_the_model(db, clock, seed, tmp_path, monkeypatch):
    monkeypatch.setattr(parser_process.ParserProcess, "read", staticmethod(formats.read))  # It is slow to start.
    office = Office(seed, clock, tmp_path)
    try:
        office.play(STEPS)
    except Exception as error:
        steps = re.sub(r"datetime\.date\((\d+), (\d+), (\d+)\)", r"\1-\2-\3", "\n".join(office.steps))
        error.add_note(f"After these steps:\n{steps}")
        raise
