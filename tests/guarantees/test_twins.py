"""What people and their model see is what they would see if the forbidden folders did not exist."""

import re
from difflib import unified_diff

import pytest

from knowledge.tree.compiling import compile_now
from knowledge.tree.steering import recompile
from tests.guarantees import surfaces
from tests.guarantees.histories import History, seeds
from tests.guarantees.surfaces import Visit
from tests.guarantees.world import Leak, new_world

KEYS = re.compile(r"(?<!\d)7\d{5}(?!\d)|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|toolu_\w+")
TIMES = re.compile(r'\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\d+ [ap]\.m\.|noon|midnight|"seconds": [\d.e-]+')
READING = ("model", "library", "skills")


def transcript(world, markers, tour):
    """All that these people and their models get, byte for byte, but for keys and times."""
    found = []
    for person, names in tour.items():
        visit = Visit(world, person, markers)
        found += [each for name in names for each in getattr(surfaces, name)(visit)]
        found += [(f"{person}'s model request {n:03}", text) for n, text in enumerate(world.requests[person])]
    return sorted(TIMES.sub("TIME", KEYS.sub("KEY", f"{where}\n{text}")) for where, text in found)


def compare(one, other):
    if one != other:
        pages = ([each for each in these if each not in those] for these, those in ((one, other), (other, one)))
        lines = unified_diff(*(re.split(r"\n|, ", "\n".join(each)) for each in pages), lineterm="", n=2)
        raise Leak("The twins differ:\n" + "\n".join(line[:300] for line in list(lines)[:60]))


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
    unpinned = [step for step in history.calm() if step[0] not in ("pin", "ask")]
    for steps in ([step[2] if step[0] == "during" else step for step in unpinned], history.only_for("employee")):
        with new_world() as world:
            world.gossip.reliable = True
            world.play(steps)
            recompile(None, None)
            compile_now()
            seen.append(transcript(world, history.facts.markers(), {"employee": READING}))
    compare(*seen)
