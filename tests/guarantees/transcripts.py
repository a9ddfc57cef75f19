"""Comparing what people get in two worlds."""

import re
from difflib import unified_diff

from tests.guarantees import surfaces
from tests.guarantees.surfaces import Visit
from tests.guarantees.world import Leak

KEY = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![\d.])7\d{5}(?!\d)"
TIME = r'(?:\d\d?:)?\d\d?\s[ap]\.m\.|noon|midnight|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|"seconds": [\d.e-]+'
OPAQUE = re.compile(f"{KEY}|{TIME}")


def transcript(world, markers, tour):
    """All that these people and their models get, byte for byte, but for keys and times."""
    found = []
    for person, names in tour.items():
        visit = Visit(world, person, markers)
        found += [each for name in names for each in getattr(surfaces, name)(visit)]
        found += [(f"{person}'s model request {n:03}", text) for n, text in enumerate(world.requests[person])]
    return sorted(OPAQUE.sub("…", f"{where}\n{text}") for where, text in found)


def compare(one, other):
    if one != other:
        pages = ([each for each in these if each not in those] for these, those in ((one, other), (other, one)))
        lines = unified_diff(*(re.split(r"\n|, ", "\n".join(each)) for each in pages), lineterm="", n=2)
        raise Leak("The twins differ:\n" + "\n".join(line[:300] for line in list(lines)[:60]))
