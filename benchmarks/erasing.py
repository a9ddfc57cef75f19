"""Erasing a document from a log of a million records, in which 10,000 walks hold a copy of it.

python -m benchmarks.erasing
"""

import time
from contextlib import suppress
from threading import Event, Thread

from benchmarks.stage import stage

RECORDS, WALKS_WITH_A_COPY = 1_000_000, 10_000


def main() -> None:
    from django.db import connection, transaction

    from agent.audit import chain
    from agent.audit.verification import verify
    from agent.models import ASKED, ENDED, Origin, Record, Walk
    from agent.walk.asking import ask
    from agent.walk.erasing import erase
    from knowledge.errors import Refused
    from tests.company import Company

    company = Company()

    def repeat(model: Walk, padding: int = 0) -> None:
        """A thousand more walks like this one."""
        steps = [*model.steps.values_list("kind", "data"), *[("call", {"model": "stand-in"})] * padding]
        columns = model.columns(tuple(name for name in ASKED + ENDED if name not in ("conversation", "started")))
        walks = [Walk(**columns) for _ in range(1000)]
        records = [
            Record(
                kind=kind, actor=walk.username, walk=walk, data=data | (walk.columns(ASKED) if kind == "asked" else {})
            )
            for walk in walks
            for kind, data in steps
        ]
        with transaction.atomic():
            Walk.objects.bulk_create(walks)
            chain.extend(records)

    def verifying() -> str:
        started = time.perf_counter()
        assert not verify().faults
        return f"{time.perf_counter() - started:.0f} s"

    citing = ask(company.employee, "How much annual leave do I get?", origin=Origin.PORTAL)
    other = ask(company.outsider, "How much annual leave do I get?", origin=Origin.PORTAL)
    for _ in range(WALKS_WITH_A_COPY // 1000):
        repeat(citing)
    while Record.objects.count() < RECORDS:
        repeat(other, padding=7)
    connection.cursor().execute("ANALYZE")
    print(f"{Record.objects.count()} records, verifying before: {verifying()}", flush=True)

    done, waits = Event(), []

    def keep_asking() -> None:
        while not done.wait(0.2):
            started = time.perf_counter()
            with suppress(Refused):  # The erasure overtook it.
                ask(company.outsider, "annual leave", origin=Origin.COMMAND)
            waits.append(time.perf_counter() - started)
        connection.close()

    (asker := Thread(target=keep_asking)).start()
    started = time.perf_counter()
    extent = erase(company.admin, company.leave.pk, "A benchmark")
    print(f"Erasing from {extent.walks} walks: {time.perf_counter() - started:.0f} s")
    done.set()
    asker.join()
    print(f"The slowest of {len(waits)} questions meanwhile: {max(waits):.1f} s; verifying after: {verifying()}")


if __name__ == "__main__":
    with stage():
        main()
