import pytest

from knowledge.parsing import formats, parser_process
from tests.company import folder, person, write
from tests.portal.admin.desk import Desk

SHIFTS = """\
# Shift Rules

## Article 1 Hours

1. A shift lasts 8 hours.

## Article 2 Breaks

1. A break of 45 minutes is part of the hours in Article 1.

## Article 3 Nights

1. Night pay follows Article 9.
"""


@pytest.fixture(autouse=True)
def unconfined(monkeypatch):
    """Intake has its own tests of reading in a confined process, which is slow to start."""
    monkeypatch.setattr(parser_process.ParserProcess, "read", staticmethod(formats.read))


@pytest.fixture
def plant(company):
    """A subfolder of `rules` with a manager and an editor, who have no rights anywhere else."""
    company.plant = folder("Plant", company.rules, managers=["Foremen"], editors=["Clerks"])
    company.shifts = write(company.plant, "shifts", SHIFTS)
    company.manager = person("foreman", "Foremen", is_staff=True)
    company.editor = person("clerk", "Clerks", is_staff=True)
    return company


@pytest.fixture
def root(plant):
    return Desk(plant.admin)


@pytest.fixture
def manager(plant):
    return Desk(plant.manager)


@pytest.fixture
def editor(plant):
    return Desk(plant.editor)
