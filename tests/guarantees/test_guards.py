"""The checks have teeth: take any one guard out of the product, and they find a leak.

Each case is the shortest ending to one history that leans on its guard. It must pass with the guard, and fail without.
"""

import __future__

import inspect
import pkgutil
import re
import textwrap
from contextlib import contextmanager
from copy import deepcopy
from unittest.mock import patch

import pytest

from tests.guarantees import surfaces
from tests.guarantees.facts import MANAGE, READ
from tests.guarantees.transcripts import compare, transcript
from tests.guarantees.world import Leak, new_world, scratch

RULES, PAY, SECRET, TEAM, EMPTY = "zqfbbb", "zqfccc", "zqfhhh", "zqfjjj", "zqfkkk"
LEAVE, TRAVEL, SALARY, PLAN, OLD = "zqkbbb", "zqkccc", "zqkhhh", "zqkjjj", "zqkkkk"
START = [
    *[("folder", RULES, None, False), ("grant", RULES, "Staff", READ), ("grant", RULES, "Audit", READ)],
    *[("folder", SECRET, RULES, True), ("grant", SECRET, "HR", READ), ("folder", PAY, RULES, False)],
    *[("folder", TEAM, SECRET, False), ("grant", TEAM, "Managers", MANAGE)],
    *[("folder", EMPTY, None, False), ("grant", EMPTY, "Staff", READ), ("grant", EMPTY, "Audit", READ)],
    ("write", LEAVE, RULES, "zqwbbb", -90, 1, "leave leave bonus salary", "zqtjjj", "md"),
    ("write", LEAVE, RULES, "zqwccc", 30, 1, "leave leave bonus salary", "zqtjjj", "pdf"),
    ("write", TRAVEL, RULES, "zqwfff", -90, 1, "travel travel bonus salary", "zqtbbb", ""),
    ("write", SALARY, PAY, "zqwhhh", -90, 2, "salary salary bonus leave", "zqtbbb", ""),
    ("write", PLAN, SECRET, "zqwjjj", -90, 2, "bonus bonus salary leave", "zqtbbb", "pdf"),
    ("write", OLD, TEAM, "zqwkkk", -90, 1, "laptop laptop safety leave", "zqtbbb", "jsonl"),
    ("compile",),
    ("ask", "insider", "bonus"),
    ("ask", "employee", "travel salary"),
]
RESTRICT, MOVE, WITHDRAW = ("restrict", PAY, True), ("move", TRAVEL, SECRET), ("withdraw", TRAVEL, True)
REVOKE, ASK = ("grant", RULES, "Staff", None), ("ask", "employee", "leave")
CROWD = ("write", PLAN, SECRET, "zqwmmm", 0, 40, "bonus bonus bonus bonus", "zqtbbb", "")
IMPORT = ("import", "zqfmmm", RULES, "Board", "zqkmmm", "zqwmmm")

# What is checked: the function, the guard in it, what takes its place, the history's ending, who looks, and where.
# With "twin", they look before and after the ending, and must see the same. With nobody, the model's requests tell.
GUARDS = {
    "restricted folders inherit nothing": (
        "knowledge.access:_FOLDERS", "WHERE NOT child.restricted", "", [], "employee skills"),
    "grants have levels": (
        "knowledge.access:_FOLDERS", "level >= %(level)s", "%(level)s > 0", [], "manager admin"),
    "deactivation in mid-walk": (
        "knowledge.access:_FOLDERS", "AND is_active", "", [("during", ASK, ("deactivate", "employee"))], ""),
    "readers keep to their folders": (
        "knowledge.access:Reader._published", '"document__folder__any": self.folder_ids,', "", [], "employee api"),
    "withdrawn documents": (
        "knowledge.access:Reader._published", '"document__withdrawn": False,', "", [WITHDRAW], "employee api"),
    "future revisions": (
        "knowledge.access:Reader._published", '"effective__lte": self.day,', "", [], "employee api"),
    "no future as-of": (
        "knowledge.access:Reader.of", "as_of > today", "False", [], "employee api"),
    "folder names": (
        "knowledge.access:Reader.folders", "filter(pk__any=self.folder_ids)", "all()", [], "employee library"),
    "editors keep to their folders": (
        "knowledge.access:editable_documents", "filter(folder__any=folder_ids(user, Level.EDIT))", "all()", [],
        "manager admin"),
    "admin's folder lists": (
        "portal.admin.hierarchy:Hierarchy.__init__", "if pk in editable", "", [], "manager admin"),
    "admin's guides": (
        "knowledge.tree.pins:_guides", ".filter(folder__any=folder_ids(user, Level.EDIT))", "", [], "manager admin"),
    "managers cannot become superusers": (
        "portal.admin.base:SuperuserAdmin.has_module_permission", "request.user.is_superuser", "True", [],
        "manager forgery"),
    "tree nodes": (
        "knowledge.tree.browsing:_rows", "if row.folder in reader.folder_ids", "", [], "employee mcp"),
    "restricted folders add nothing to guides": (
        "knowledge.tree.nodes.folders:_host", "folder.restricted or ", "", [RESTRICT, ("compile",)],
        "employee skills"),
    "guides after a restriction": (
        "knowledge.tree.nodes.folders:sync_folder_node", "erase_above([left] if left else [])", "", [RESTRICT],
        "employee skills"),
    "guides after a move": (
        "knowledge.tree.nodes.documents:sync_nodes", "erase_above(left)", "", [MOVE], "employee skills"),
    "extracts after a withdrawal": (
        "knowledge.tree.nodes.staleness:erase_above", "redescribe(path)", "", [WITHDRAW], "employee skills"),
    "the cards of siblings": (
        "knowledge.tree.nodes.staleness:erase", "erase_cards(", "list(", [MOVE], "employee skills"),
    "the card of what moves": (
        "knowledge.tree.nodes.documents:_sync_batch", "erase_cards(moved)", "",
        [MOVE, REVOKE, ("move", TRAVEL, TEAM)], "manager skills"),
    "pinned guides": (
        "knowledge.tree.browsing:_entry", "row.pin == Pin.WITHHELD", "False", [("pin", RULES), RESTRICT],
        "employee skills"),
    "a restriction during a compile": (
        "knowledge.tree.guides.rewriting:rewrite", "if current.get(job.node.pk) == job.node.version", "",
        [("write", TRAVEL, RULES, "zqwmmm", 0, 1, "travel travel bonus leave", "zqtbbb", ""),
         ("during", ("half compile", 1), RESTRICT)], "employee skills"),
    "links": (
        "knowledge.section_cache:rows_in_force", " if row[0] in reader.folder_ids", "", [], "employee library"),
    "ranking": (
        "knowledge.search.keyword.index:Index.visible", ' & np.isin(self.rows["folder"], list(folders))', "", [CROWD],
        "employee library twin"),
    "a secret import disturbs no guide": (
        "knowledge.changes.destinations:folders", "path == closed", "False", [IMPORT], "employee skills twin"),
    "source files": (
        "portal.pages.sources:downloadable", "pk__in=reader.history(), ", "", [], "employee sources"),
    "source files of many documents": (
        "portal.pages.sources:downloadable", "not reader.user.is_superuser", "False", [], "manager sources"),
    "revocation in mid-walk": (
        "agent.state:WalkState.check_access", "if not intact:", "if False:", [("during", ASK, REVOKE)], ""),
    "withdrawal in mid-walk": (
        "agent.history.visibility:_GONE", "withdrawn OR ", "", [("during", ASK, WITHDRAW)], ""),
    "follow-ups": (
        "agent.context.opening:_earlier", "if sight.sees_all(turn)", "", [WITHDRAW, ASK], ""),
    "other people's walks": (
        "agent.history.visibility:own_walks", "filter(user=user)", "all()", [], "reviewer history"),
    "own history after a revocation": (
        "agent.history.visibility:WalkVisibility.covers", "self.folders.issuperset(walk.folders)", "True",
        [("grant", EMPTY, "Staff", None)], "employee history"),
    "guides in walks from before a move": (
        "agent.history.steps:_masked_lines", "if guide and", "if False and", [MOVE], "reviewer review"),
    "guides in walks from before a restriction": (
        "knowledge.actions.folders:save_folder", "change.depart(", "slice(", [RESTRICT], "reviewer review"),
    "text in walks from before a move": (
        "agent.history.visibility:WalkVisibility.of", "if folder not in folders", "if False", [MOVE], "reviewer review"),
    "reviewers see masked steps": (
        "agent.history.steps:_masked_lines", "sight.allows(folder, document)", "True", [], "reviewer review"),
    "reviewers see masked routes": (
        "agent.history.visibility:WalkVisibility.allows", "folder is None or folder in self.folders", "True", [], "reviewer review"),
    "remarks in exports": (
        "portal.review.exports:_fields", '"" if view.masked else ', "", [], "reviewer review"),
    "reviewers' filters": (
        "portal.review.filters:WalkFilter.walks", " & readable)", ")", [], "reviewer review_filters"),
}  # fmt: skip


@contextmanager
def without(name, guard, stand_in):
    """Rewrite a function, or a string of SQL, in place, so that the change reaches whoever has imported it."""
    target = pkgutil.resolve_name(name)
    source = target if isinstance(target, str) else textwrap.dedent(inspect.getsource(target))
    assert guard in source, f"{name} no longer has “{guard}”: say where this guard has gone."
    source = source.replace(guard, stand_in)
    if isinstance(target, str):
        with patch(name.replace(":", "."), source):
            yield
        return
    function = inspect.unwrap(getattr(target, "__func__", target))
    made = dict(function.__globals__)
    exec(compile(re.sub(r"(?m)^@.*", "", source), name, "exec", __future__.annotations.compiler_flag), made)
    original, function.__code__ = function.__code__, made[function.__name__].__code__
    try:
        yield
    finally:
        function.__code__ = original


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), new_world() as world:
        yield world.play(START)


@pytest.fixture(scope="module")
def sound():
    """The cases that have passed with every guard in place. Many guards share one."""
    return set()


def run(world, ending, look):
    with scratch(), patch.object(world, "facts", deepcopy(world.facts)):
        match look.split():
            case person, surface, "twin":
                markers, tour = world.facts.markers(), {person: [surface]}
                compare(transcript(world, markers, tour), transcript(world.play(ending), markers, tour))
            case person, surface:
                surfaces.inspect(world.play(ending), person, getattr(surfaces, surface))
            case _:
                world.play(ending)


@pytest.mark.parametrize("case", GUARDS)
def test_a_leak_is_found_without(world, sound, db, case):
    name, guard, stand_in, ending, look = GUARDS[case]
    if (*ending, look) not in sound:
        run(world, ending, look)
        sound.add((*ending, look))
    with without(name, guard, stand_in), pytest.raises(Leak):
        run(world, ending, look)
