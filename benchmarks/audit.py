"""The reviewer's list and verification, as the log grows from ten thousand steps to a million.

python -m benchmarks.audit
"""

import resource
import time
from statistics import median

from benchmarks.stage import stage

STEPS = 10  # A walk of two model calls leaves about as many records.


def main() -> None:
    from django.db import connection, transaction
    from django.test import Client

    from agent.asking import ask
    from agent.audit import chain
    from agent.audit.verification import verify
    from agent.models import ASKED, ENDED, Origin, Record, Walk
    from tests.company import Company

    company, client = Company(), Client(headers={"host": "localhost"})
    client.force_login(company.reviewer)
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

    def listing() -> float:
        started = time.perf_counter()
        assert client.get("/review/").status_code == 200
        return time.perf_counter() - started

    for size in (10_000, 1_000_000):
        while Record.objects.count() < size:
            grow()
        connection.cursor().execute("ANALYZE")
        page = median(listing() for _ in range(21))
        verdict = verify()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        assert not verdict.faults
        print(f"{verdict.records} records: list {page * 1000:.0f} ms, peak memory after verifying {peak:.0f} MB")


if __name__ == "__main__":
    with stage():
        main()
