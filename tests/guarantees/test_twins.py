"""What people and their model see is what they would see if the forbidden folders did not exist."""

import pytest

from knowledge.actions.guides import recompile
from knowledge.tree.compiling import compile_now
from tests.guarantees.histories import History, seeds
from tests.guarantees.transcripts import compare, transcript
from tests.guarantees.world import new_world

READING = ("model", "coming", "library", "skills")


@pytest.mark.parametrize("seed", seeds())
def test_folders_that_were_always_forbidden_make_no_difference(db, seed):
    history, seen = History(seed, rounds=3), []
    tour = {"employee": (*READING, "builtin", "api", "history"), "manager": ("admin",)}
    for steps in (history.calm(), history.unsealed()):
        with new_world() as world:
            seen.append(transcript(world.play(steps), history.facts.markers(), tour))
    compare(*seen)


@pytest.mark.parametrize("seed", seeds())
def test_what_became_forbidden_leaves_no_trace_after_a_full_compile(db, seed):
    history, seen = History(seed, rounds=3), []
    unpinned = [step for step in history.calm() if not step[0].startswith(("pin", "ask", "try"))]
    for steps in ([step[2] if step[0] == "during" else step for step in unpinned], history.only_for("employee")):
        with new_world() as world:
            world.gossip.reliable = True
            world.play(steps)
            recompile(None, None)
            compile_now()
            seen.append(transcript(world, history.facts.markers(), {"employee": READING}))
    compare(*seen)
