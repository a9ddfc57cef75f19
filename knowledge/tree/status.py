"""What admins are told about the compiler and the tree."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from math import ceil
from statistics import fmean
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Case, Count, Func, IntegerField, Max, QuerySet, Sum, Value, When
from django.utils.translation import gettext as _

from knowledge import claude, pricing
from knowledge.access import folder_ids, require
from knowledge.models import Folder, Level, Revision
from knowledge.models.folders import with_setting
from knowledge.models.tree import Compile, Kind, Node
from knowledge.tree.compiling import running
from knowledge.tree.guides.writer import PROMPT, explain

# The lengths that the prompt asks for, in tokens, and the leaves that one call covers in a tree of the usual shape.
GUIDE_TOKENS, CARD_TOKENS, LEAVES_A_CALL = 150, 90, 7


@dataclass(frozen=True)
class Estimate:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0


@dataclass(frozen=True)
class Measures:
    nodes: int
    max_children: int
    max_top: int
    mean_depth: float  # The steps from a top folder down to a section.
    max_depth: int


def statuses(user: User) -> list[Any]:
    """The `Compile` of each folder in which the user may edit.

    Each also has its `state`, the counts of nodes `done` and of `fallbacks`, a failure's `cause`, and the next `retry`.
    """
    folders = folder_ids(user, Level.EDIT)
    nodes = Node.objects.filter(folder__any=folders).values_list("folder")
    stale = Counter(dict(nodes.filter(stale=True).annotate(Count("pk"))))
    faults = {key: rest for key, *rest in nodes.exclude(fault="").annotate(Count("pk"), Max("fault"))}
    rows = list(_with_states(folders).select_related("folder").order_by("folder__name", "pk"))
    for row in rows:
        row.total = max(row.total, stale[row.pk])
        row.done = row.total - stale[row.pk]
        row.fallbacks, fault = faults.get(row.pk, (0, ""))
        if row.error:
            row.cause, row.retry = _("The compiler stopped with %s: see the worker's log.") % row.error, row.due
        else:
            row.cause, row.retry = explain(fault), row.retry_at if row.fallbacks else None
    return rows


def tally(user: User) -> Counter[str]:
    """How many of those folders are in each state."""
    return Counter(_with_states(folder_ids(user, Level.EDIT)).values_list("state", flat=True))


def _with_states(folders: Collection[int]) -> QuerySet[Any]:
    state = Case(
        When(due=None, folder__in=Node.objects.exclude(fault="").values("folder"), then=Value("failed")),
        When(due=None, then=Value("done")),
        When(folder__any=running(), then=Value("running")),
        When(error="", then=Value("waiting")),
        default=Value("failed"),
    )
    return Compile.objects.filter(folder__any=folders).annotate(state=state)


def managed_below(user: User | None, folder: Folder | None) -> set[int]:
    """What a full recompile covers: a folder, or with None all of them, and those below it that the user manages."""
    require(user, Level.MANAGE, folder.pk if folder else None)
    below = set(folder.subtree() if folder else Folder.objects.values_list("pk", flat=True))
    return below & folder_ids(user, Level.MANAGE) if user else below


def estimate(user: User | None, folder: Folder | None) -> Estimate:
    """What a full recompile would use, at three bytes of text to a token."""
    folders = managed_below(user, folder)
    if not claude.configured():
        return Estimate()
    nodes = Node.objects.filter(folder__any=folders - with_setting("search_only", folders))
    leaves = nodes.exclude(section=None).count()
    calls = max(nodes.filter(section=None).count(), ceil(leaves / LEAVES_A_CALL)) if leaves else 0
    revisions = Revision.objects.filter(pk__in=nodes.filter(kind=Kind.DOCUMENT).values("revision"))
    size = revisions.aggregate(
        size=Sum(Func("text", "title", function="octet_length", arg_joiner=" || ", output_field=IntegerField()))
    )
    read = (size["size"] or 0) // 3 + calls * (len(PROMPT.encode()) // 3 + GUIDE_TOKENS)
    written = calls * GUIDE_TOKENS + (calls + leaves) * CARD_TOKENS
    price = pricing.price_of(settings.COMPILE_MODEL)
    return Estimate(calls, read, written, (read * price.input + written * price.output) / 1_000_000)


def measure(folders: Collection[int]) -> Measures:
    """The depth and width of the tree, as a reader of just these folders browses it."""
    rows = Node.objects.filter(folder__any=folders).values_list("pk", "parent", "kind", "section", "folded", named=True)
    nodes = {node.pk: node for node in rows}
    shown = {key for key, node in nodes.items() if not (node.folded and node.parent in nodes)}

    @cache
    def path(key: int) -> list[int]:
        if key not in nodes:
            return []
        return path(nodes[key].parent) + ([key] if key in shown else [])

    parents = {key: above[-1] for key in shown if (above := path(nodes[key].parent))}
    widths = Counter(parents.values())
    tops = Counter(up for key, up in parents.items() if (nodes[up].kind, nodes[key].kind) == (Kind.FOLDER, Kind.TOPIC))
    depths = [len(path(node.parent)) for node in rows if node.section] or [0]
    return Measures(
        len(shown), max(widths.values(), default=0), max(tops.values(), default=0), round(fmean(depths), 2), max(depths)
    )
