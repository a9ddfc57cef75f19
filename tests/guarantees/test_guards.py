"""The checks have teeth: switch any one guard off, and they find a leak.

Each case is the shortest ending to one history that leans on its guard. It must pass with the guard, and fail without.
"""

import pkgutil
import sys
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import replace
from unittest.mock import patch

import pytest
from django.contrib.auth.models import User
from django.db.models import Q

from agent.models import Walk
from knowledge.models import Change, Document, Folder, Level, Revision
from knowledge.models.tree import Node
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
TOLD = [("announce", LEAVE, "zqwccc"), ("ask what changes", "employee")]
RETRACT, JOIN = ("retract", LEAVE), ("join", "manager", "Audit")
TRIED = [("draft", TRAVEL, RULES, "zqwnnn"), ("try", TRAVEL, "zqwnnn")]
OWN_DRAFT = ("draft", OLD, TEAM, "zqwnnn")


def every_folder(*arguments):
    return frozenset(Folder.objects.values_list("pk", flat=True))


def nothing(*arguments):
    pass


def for_every_folder(real, reader, *arguments):
    return real(replace(reader, folder_ids=every_folder()), *arguments)


def with_restricted_subfolders(real, user, level):
    folders, *version = real(user, level)
    return frozenset(Folder.objects.below(folders).values_list("pk", flat=True)), *version


def as_if_active(real, user, level):
    User.objects.update(is_active=True)
    return real(user, level)


# Each guard's name, what stands in for it (given the real one first), the history's ending, who looks, and where.
# With "twin", they look before and after the ending, and must see the same. With nobody, the model's requests tell.
GUARDS = {
    "restricted folders inherit nothing": (
        "knowledge.access._access", with_restricted_subfolders, [], "employee skills"),
    "grants have levels": (
        "knowledge.access._access", lambda real, user, level: real(user, Level.READ), [], "manager admin"),
    "deactivation in mid-walk": (
        "knowledge.access._access", as_if_active, [("during", ASK, ("deactivate", "employee"))], ""),
    "readers keep to their folders": (
        "knowledge.access.Reader.history", for_every_folder, [], "employee api"),
    "withdrawn documents": (
        "knowledge.models.documents.Revisions.published", lambda real, rows, day: rows.filter(effective__lte=day),
        [WITHDRAW], "employee api"),
    "future revisions": (
        "knowledge.models.documents.Revisions.published", lambda real, rows, day: real(rows, day.max), [],
        "employee library"),
    "stored wordings stop at today": (
        "knowledge.access.Reader.reached", property(lambda reader: reader.day),
        [JOIN, ("write", "zqkmmm", RULES, "zqwmmm", 30, 1, "leave leave bonus salary", "zqtbbb", "")],
        "manager coming"),
    "a future day shows what is edited or announced": (
        "knowledge.access._known_to", lambda *_: Q(pk__isnull=False), [JOIN], "manager coming"),
    "unannounced wordings": (
        "knowledge.access.Reader.announced", lambda real, reader: Revision.objects.filter(title__startswith="zqw"), [],
        "employee coming"),
    "a retraction in mid-walk": (
        "agent.state.hidden_wordings", lambda *_: Revision.objects.none(), [TOLD[0], ("during", TOLD[1], RETRACT)], ""),
    "own history after a retraction": (
        "agent.history.visibility._closed", lambda *_: {}, [*TOLD, RETRACT], "employee history"),
    "follow-ups after a cancellation": (
        "knowledge.access.hidden_wordings", lambda *_: Revision.objects.none(), [*TOLD, ("cancel", LEAVE), ASK], ""),
    "future-day walks in the log": (
        "agent.history.visibility._closed", lambda *_: {},
        [("grant", SECRET, "Audit", READ), ("ask ahead", "root")], "reviewer review"),
    "trials in the log": (
        "agent.history.visibility.reviewable_walks", lambda *_: Walk.objects.all(),
        [*TRIED, ("discard", TRAVEL, "zqwnnn")], "reviewer review"),
    "change sets keep to their editors": (
        "knowledge.access.changes_for", lambda *_: Change.objects.all(), [JOIN, TRIED[0]], "manager admin"),
    "the words of saved questions": (
        "agent.evaluation.trials.open_askers", lambda real, user, askers: askers, [OWN_DRAFT], "manager trials"),
    "folder names": (
        "knowledge.access.Reader.folders", for_every_folder, [], "employee library"),
    "editors keep to their folders": (
        "knowledge.access.editable_documents", lambda real, user: Document.objects.all(), [], "manager admin"),
    "admin's list of folders": (
        "portal.admin.folders.folders_for", lambda real, user, level: Folder.objects.all(), [], "manager admin"),
    "admin's choices of folder": (
        "portal.admin.editable.folder_ids", every_folder, [], "manager admin"),
    "admin's guides": (
        "knowledge.tree.pins.folder_ids", every_folder, [], "manager admin"),
    "managers cannot become superusers": (
        "portal.admin.base.SuperuserAdmin.has_change_permission", lambda *_: True, [], "manager forgery"),
    "tree nodes": (
        "knowledge.tree.browsing._readable", for_every_folder, [], "employee mcp"),
    "restricted folders add nothing to guides": (
        "knowledge.tree.nodes.folders._parent_node",
        lambda real, folder: Node.objects.get(kind="folder", folder=folder.parent).pk, [RESTRICT, ("compile",)],
        "employee skills"),
    "guides after a restriction": (
        "knowledge.tree.nodes.folders.erase_above", nothing, [RESTRICT], "employee skills"),
    "guides after a move": (
        "knowledge.tree.nodes.documents.erase_above", nothing, [MOVE], "employee skills"),
    "extracts after a withdrawal": (
        "knowledge.tree.nodes.staleness.redescribe", nothing, [WITHDRAW], "employee skills"),
    "the cards of siblings": (
        "knowledge.tree.nodes.staleness.erase_cards", nothing, [MOVE], "employee skills"),
    "the card of what moves": (
        "knowledge.tree.nodes.documents.erase_cards", nothing, [MOVE, REVOKE, ("move", TRAVEL, TEAM)],
        "manager skills"),
    "pinned guides": (
        "knowledge.models.tree.Node.visible_pin", lambda real, node: node.pinned_text, [("pin", RULES), RESTRICT],
        "employee skills"),
    "a restriction during a compile": (
        "knowledge.tree.guides.rewriting.still_current", lambda real, nodes: nodes,
        [("write", TRAVEL, RULES, "zqwmmm", 0, 1, "travel travel bonus leave", "zqtbbb", ""),
         ("during", ("half compile", 1), RESTRICT)], "employee skills"),
    "links": (
        "knowledge.references.resolving.links_of", for_every_folder, [], "employee library"),
    "ranking": (
        "knowledge.search.keyword.index.Index.visible",
        lambda real, index, folders, day: real(index, every_folder(), day), [CROWD], "employee library twin"),
    "a secret import disturbs no guide": (
        "knowledge.changes.destinations.starts_restricted", lambda *_: False, [IMPORT], "employee skills twin"),
    "source files": (
        "portal.pages.sources.for_readers", lambda *_: Q(source__name__iendswith=".pdf"), [], "employee sources"),
    "source files of many documents": (
        "portal.pages.sources.FOR_SUPERUSERS", Q(pk__in=[]), [], "manager sources"),
    "revocation in mid-walk": (
        "agent.state.WalkState.check_access", nothing, [("during", ASK, REVOKE)], ""),
    "withdrawal in mid-walk": (
        "agent.state.unreadable", lambda real, *arguments: real(*arguments).filter(withdrawn=False),
        [("during", ASK, WITHDRAW)], ""),
    "follow-ups": (
        "agent.history.visibility.WalkVisibility.sees_all", lambda *_: True, [WITHDRAW, ASK], ""),
    "other people's walks": (
        "agent.history.visibility.own_walks", lambda *_: Walk.objects.all(), [], "reviewer history"),
    "own history after a revocation": (
        "agent.history.visibility.folder_ids", every_folder, [("grant", EMPTY, "Staff", None)], "employee history"),
    "guides in walks from before a move": (
        "agent.history.visibility._masked_folders", lambda *_: defaultdict(set), [MOVE], "reviewer review"),
    "guides in walks from before a restriction": (
        "knowledge.transactions.Write.record_move", nothing, [RESTRICT], "reviewer review"),
    "text in walks from before a move": (
        "agent.history.visibility.unreadable", lambda *_: Document.objects.none(), [MOVE], "reviewer review"),
    "reviewers see masked steps": (
        "agent.history.steps._masked_lines", lambda real, visibility, walk, lines: str(lines), [], "reviewer review"),
    "reviewers see masked routes": (
        "agent.history.steps._places",
        lambda real, visibility, *rest: real(replace(visibility, folders=every_folder(), forbidden=frozenset()), *rest),
        [], "reviewer review"),
    "remarks in exports": (
        "portal.review.exports.visible_remarks", lambda real, view: real(replace(view, masked=False)), [],
        "reviewer review"),
    "reviewers' filters": (
        "portal.review.filters.readable_by", lambda *_: Q(pk__isnull=False), [], "reviewer review_filters"),
}  # fmt: skip


@contextmanager
def without(name, stand_in):
    """Replace a guard. A function that is named where it is defined is replaced wherever it was imported too."""
    real, (owner, _, attribute) = pkgutil.resolve_name(name), name.rpartition(".")
    owners = [owner]
    if getattr(real, "__module__", "") == owner:
        product = [each for each in sys.modules if each.startswith(("knowledge.", "agent.", "portal."))]
        owners = [each for each in product if vars(sys.modules[each]).get(attribute) is real]
    replacement = (lambda *arguments: stand_in(real, *arguments)) if callable(real) else stand_in
    with ExitStack() as patches:
        for each in owners:
            patches.enter_context(patch(f"{each}.{attribute}", replacement))
        yield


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
    name, stand_in, ending, look = GUARDS[case]
    if (*ending, look) not in sound:
        run(world, ending, look)
        sound.add((*ending, look))
    with without(name, stand_in), pytest.raises(Leak):
        run(world, ending, look)
