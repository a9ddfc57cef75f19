"""Whatever has happened, no word that a person may not know reaches them or their model."""

import pytest

from tests.guarantees import surfaces
from tests.guarantees.facts import MARKER
from tests.guarantees.histories import History, seeds
from tests.guarantees.surfaces import inspect
from tests.guarantees.world import new_world

TOUR = {
    "employee": ("history", "model", "coming", "builtin", "library", "sources", "api", "mcp", "skills"),
    "reviewer": ("review", "review_filters"),
    "manager": ("admin", "coming", "trials", "sources", "forgery"),
}


@pytest.mark.parametrize("seed", seeds())
def test_nothing_forbidden_appears(db, seed):
    with new_world() as world:
        for step in History(seed).steps:
            world.do(step)
            if not step[0].startswith(("folder", "grant", "write", "ask", "try")):
                inspect(world, "employee", surfaces.skills)  # It holds every guide.
        seen = {
            (person, name): inspect(world, person, getattr(surfaces, name)) for person in TOUR for name in TOUR[person]
        }

        # To show nothing at all would be no achievement.
        titles = {word for word in world.facts.known("employee") if word.startswith("zqt")}
        for text in (seen["employee", name] for name in ("library", "api", "mcp", "skills")):
            assert titles <= set(MARKER.findall(text))
        assert titles <= set(MARKER.findall("".join(world.requests["employee"])))
