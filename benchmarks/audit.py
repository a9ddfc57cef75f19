"""The reviewer's list, its filters and verification, as the log grows from ten thousand steps to a million.

python -m benchmarks.audit
"""

import time
import tracemalloc
from statistics import median

from benchmarks.stage import stage

STEPS = 10  # A walk of two model calls leaves about as many records.
FILTERS = {
    "list": {},
    "common word": {"text": "leave"},
    "rare word": {"text": "宿泊"},
    "often cited": {"cited": "leave"},
    "rarely cited": {"cited": "travel"},
}


def main() -> None:
    from django.db import connection, transaction
    from django.test import Client

    from agent.audit import chain
    from agent.audit.verification import verify
    from agent.models import ASKED, ENDED, Origin, Record, Walk
    from agent.walk.asking import ask
    from tests.company import Company

    company, client = Company(), Client(headers={"host": "localhost"})
    client.force_login(company.reviewer)
    ask(company.employee, "出張の宿泊費の上限は？", origin=Origin.PORTAL)  # The oldest walk, and the only one like it.
    model = ask(company.employee, "How much annual leave do I get?", origin=Origin.PORTAL)
    columns = model.columns(tuple(name for name in ASKED + ENDED if name not in ("conversation", "started")))

    def grow() -> None:
        walks, records = [Walk(**columns) for _ in range(1000)], []
        for walk in walks:
            middle = [("call", {"model": "stand-in"})] * (STEPS - 2)
            for kind, data in [("asked", walk.columns(ASKED)), *middle, ("ended", walk.columns(ENDED))]:
                records.append(Record(kind=kind, actor=walk.username, walk=walk, data=data))
        with transaction.atomic():
            Walk.objects.bulk_create(walks)
            chain.extend(records)

    def listing(conditions: dict[str, str]) -> float:
        started = time.perf_counter()
        assert "/review/walks/" in client.get("/review/", conditions).text
        return time.perf_counter() - started

    for size in (10_000, 1_000_000):
        while Record.objects.count() < size:
            grow()
        connection.cursor().execute("ANALYZE")
        for name, conditions in FILTERS.items():
            print(f"{size} records, {name}: {1000 * median(listing(conditions) for _ in range(21)):.0f} ms")
        tracemalloc.start()  # The process's own peak would be that of filling the log.
        verdict = verify()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert not verdict.faults
        print(f"{verdict.records} records: verifying held at most {peak / 2**20:.1f} MB")


if __name__ == "__main__":
    with stage():
        main()
