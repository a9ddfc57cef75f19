"""What admins are told about the compiler and the tree."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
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
from knowledge.models.folders import search_only
from knowledge.models.tree import Compile, Kind, Node
from knowledge.tree.compiling import running
from knowledge.tree.guides.writer import PROMPT, explain

# The lengths that the prompt asks for, in tokens, and the leaves that one call covers in a tree of the usual shape.
GUIDE_TOKENS, CARD_TOKENS, LEAVES_A_CALL = 150, 90, 7


@dataclass(frozen=True)
class Status:
    """The counts are of the folder's own latest compile."""

    folder: Folder
    state: str  # waiting, running, failed or done.
    done: int
    total: int
    fallbacks: int
    cause: str
    retry: datetime | None
    finished: datetime | None
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float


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


def statuses(user: User) -> list[Status]:
    """One for each folder in which the user may edit."""
    folders = folder_ids(user, Level.EDIT)
    nodes = Node.objects.filter(folder__any=folders).values_list("folder")
    stale = dict(nodes.filter(stale=True).annotate(Count("pk")))
    faults = {key: rest for key, *rest in nodes.exclude(fault="").annotate(Count("pk"), Max("fault"))}
    found = []
    for row in _with_states(folders).select_related("folder").order_by("folder__name", "pk"):
        left, (fallbacks, fault) = stale.get(row.pk, 0), faults.get(row.pk, (0, ""))
        cause = _("The compiler stopped with %s: see the worker's log.") % row.error if row.error else explain(fault)
        retry, total = row.due if row.error else row.retry_at if fallbacks else None, max(row.total, left)
        account = row.finished, row.calls, row.input_tokens, row.output_tokens, row.cost
        found.append(Status(row.folder, row.state, total - left, total, fallbacks, cause, retry, *account))
    return found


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
    nodes = Node.objects.filter(folder__any=folders - search_only(folders))
    leaves = nodes.exclude(section=None).count()
    calls = max(nodes.filter(section=None).count(), ceil(leaves / LEAVES_A_CALL)) if leaves else 0
    planted = Revision.objects.filter(pk__in=nodes.filter(kind=Kind.DOCUMENT).values("revision"))
    size = planted.aggregate(
        size=Sum(Func("text", "title", function="octet_length", arg_joiner=" || ", output_field=IntegerField()))
    )
    read = (size["size"] or 0) // 3 + calls * (len(PROMPT.encode()) // 3 + GUIDE_TOKENS)
    written = calls * GUIDE_TOKENS + (calls + leaves) * CARD_TOKENS
    price = pricing.price_of(settings.COMPILE_MODEL)
    return Estimate(calls, read, written, (read * price.input + written * price.output) / 1_000_000)


def measure(folders: Collection[int]) -> Measures:
    """The depth and width of the tree, as a reader of just these folders browses it."""
    rows = list(Node.objects.filter(folder__any=folders).values_list("pk", "parent", "kind", "section", "folded"))
    parents = {key: parent for key, parent, *_ in rows}
    folded = {key for key, parent, *_, is_folded in rows if is_folded and parent in parents}

    def lister(key: int) -> int:
        return lister(parents[key]) if key in folded else key

    shown = {key: lister(parent) for key, parent in parents.items() if key not in folded}

    @cache
    def depth(key: int) -> int:
        return depth(shown[key]) + 1 if shown[key] in shown else 0

    widths = Counter(parent for parent in shown.values() if parent in shown)
    kinds = defaultdict(set)
    for key, _parent, kind, *_rest in rows:
        kinds[kind].add(key)
    tops = Counter(shown[key] for key in kinds[Kind.TOPIC] - folded if shown[key] in kinds[Kind.FOLDER])
    depths = [depth(key) for key, _parent, _kind, section, _folded in rows if section] or [0]
    return Measures(
        len(shown), max(widths.values(), default=0), max(tops.values(), default=0), round(fmean(depths), 2), max(depths)
    )
