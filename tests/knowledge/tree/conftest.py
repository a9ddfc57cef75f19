import pytest

from tests.company import folder, person
from tests.knowledge.tree.stand_in import sensitive


@pytest.fixture
def rules(db):
    return folder("Rules", readers=["Staff"], editors=["Editors"])


@pytest.fixture
def employee(db):
    return person("employee", "Staff")


@pytest.fixture
def editor(db):
    return person("editor", "Editors")


@pytest.fixture
def writer(model):
    """A model that writes guides."""
    model.respond = sensitive
    return model
