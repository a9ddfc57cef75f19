"""The compile queue. Postgres says what is pending, and releases a worker's locks when its connection ends."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import timedelta

import pgbulk
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from knowledge import claude
from knowledge.database import fetch, try_locks
from knowledge.models.folders import with_setting
from knowledge.models.tree import Compile, Kind, Node
from knowledge.transactions import write_transaction
from knowledge.tree.grouping.folders import regroup
from knowledge.tree.guides.rewriting import rewrite
from knowledge.tree.guides.writer import Writer
from knowledge.tree.nodes.staleness import mark_stale

LOCKS = 0x74726565  # The class of the advisory locks on folders.
FIRST_RETRY, LAST_RETRY = timedelta(minutes=5), timedelta(days=1)
POLL_SECONDS = 0.2

_HELD = """
SELECT objid::int FROM pg_locks WHERE locktype = 'advisory' AND classid = %(locks)s AND objsubid = 2
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def compile_due() -> None:
    """Compile every folder whose saves have paused, and that no other worker holds."""
    writer = Writer()
    queue_missing_guides(Compile.objects.filter(retry_at__lte=timezone.now()))
    while _compile_ready(Compile.objects.filter(due__lte=timezone.now()), writer, lambda: None):
        pass


def compile_now(progress: Callable[[], None] = lambda: None) -> Writer:
    """Finish all pending work, waiting for the part that other workers hold. The Writer has counted the calls."""
    writer, pending = Writer(), Compile.objects.filter(due__isnull=False)
    queue_missing_guides(Compile.objects.all())
    while pending.exists():
        if not _compile_ready(pending, writer, progress):
            time.sleep(POLL_SECONDS)
    return writer


def queue_missing_guides(compiles: QuerySet[Compile]) -> None:
    """Queue the guides that the model has yet to write in these folders."""
    incomplete = compiles.filter(retry_at__isnull=False)
    if claude.configured() and incomplete.exists():
        with write_transaction(None, changes_content=True):
            folders = set(incomplete.values_list("pk", flat=True))
            missing = Node.objects.filter(
                folder__any=folders - with_setting("search_only", folders), section=None, input_hash=""
            )
            mark_stale(list(missing.values_list("pk", flat=True)), text_changed=False)
            incomplete.update(retry_at=None)


def running() -> set[int]:
    """The folders that some worker is compiling."""
    return {folder for [folder] in fetch(_HELD, locks=LOCKS)}


def _compile_ready(pending: QuerySet[Compile], writer: Writer, progress: Callable[[], None]) -> bool:
    """Compile the folders that wait for no subfolder. Returns whether there was one that no worker held."""
    ready = _unblocked(pending).values_list("pk", flat=True)
    worked = False
    # Enough to keep the calls flowing, and no more, so that other workers get their share.
    for batch in _chunks(list(ready.order_by("due", "pk")), per_thread=2, without_model=200):
        with try_locks(LOCKS, batch) as held:
            if folders := list(ready.filter(folder__any=held)):
                _compile_or_postpone(folders, writer, progress)
                worked = True
    return worked


def _unblocked(compiles: QuerySet[Compile]) -> QuerySet[Compile]:
    """Those with no pending subfolder, whose guide they would need."""
    below = Compile.objects.filter(folder__inherits_from=OuterRef("pk"), due__isnull=False)
    return compiles.filter(~Exists(below))


def _chunks(keys: list[int], per_thread: int, without_model: int) -> Iterator[list[int]]:
    size = per_thread * max(settings.COMPILE_CONCURRENCY, 1) if claude.configured() else without_model
    return (keys[start : start + size] for start in range(0, len(keys), size))


def _compile_or_postpone(folders: Collection[int], writer: Writer, progress: Callable[[], None]) -> None:
    try:
        _compile(folders, writer, progress)
    except (OperationalError, InterfaceError):
        raise  # The next sweep finds the work as it was left.
    except Exception as error:
        # The one folder that cannot be compiled is found and put off, so that it does not hold up the others.
        if len(folders) > 1:
            for folder in folders:
                _compile_or_postpone([folder], writer, progress)
            return
        with write_transaction(None):
            failed = Compile.objects.filter(folder__any=folders)
            failed.update(error=type(error).__name__, due=timezone.now() + FIRST_RETRY)
        raise


def _compile(folders: Collection[int], writer: Writer, progress: Callable[[], None]) -> None:
    """One pass over what is stale now. A save that comes meanwhile leaves its path stale for the next."""
    regroup(folders)
    stale = Node.objects.filter(folder__any=folders, stale=True)
    with write_transaction(None):
        compiles = list(_unblocked(Compile.objects.filter(folder__any=folders, needs_regroup=False)))
        rows = list(stale.filter(folder__any=[c.pk for c in compiles]).values_list("pk", "parent", "version", "folder"))
        counts = Counter(folder for *_, folder in rows)
        for compile in compiles:
            compile.total, compile.error = max(compile.total, counts[compile.pk]), ""
        pgbulk.update(Compile, compiles, ["total", "error"])
    parents, versions = {key: parent for key, parent, *_ in rows}, {key: version for key, _, version, _ in rows}
    while parents:  # From the leaves up.
        for chunk in _chunks(sorted(parents.keys() - parents.values()), per_thread=8, without_model=500):
            rewrite({key: versions[key] for key in chunk}, writer)
            progress()
            for key in chunk:
                del parents[key]
    _finish(folders)


def _finish(folders: Collection[int]) -> None:
    with write_transaction(None):
        nodes, now = Node.objects.filter(folder__any=folders), timezone.now()
        done = set(nodes.filter(kind=Kind.FOLDER, stale=False).values_list("folder", flat=True))
        faulty = set(nodes.exclude(fault="").values_list("folder", flat=True))
        compiles = list(Compile.objects.filter(folder__any=done))
        for compile in compiles:
            compile.due, compile.since, compile.finished = None, None, now
            if not claude.configured():
                compile.retry_at = now  # Its guides are queued as soon as there is a model.
            elif compile.pk not in faulty:
                compile.attempts = 0
            elif compile.retry_at is None:
                compile.retry_at = now + min(FIRST_RETRY * 4 ** min(compile.attempts, 9), LAST_RETRY)
                compile.attempts += 1
        pgbulk.update(Compile, compiles, ["due", "since", "finished", "retry_at", "attempts"])
