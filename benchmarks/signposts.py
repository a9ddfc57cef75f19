"""How the time to find the signposts grows with the library.

python -m benchmarks.signposts SET [--sizes 10000 100000]

SET holds corpus.jsonl and questions.jsonl. Its rows are repeated, as the articles of regulations, until the library
has the size wanted. So each word's list of sections grows in proportion, which is the worst case. Needs Linux.
"""

import argparse
import json
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from benchmarks.stage import stage

ARTICLES, QUESTIONS = 100, 60


def milliseconds(run: Callable[..., object], *arguments: object) -> float:
    """Processor time of this process and its Postgres backend, which other programs on the machine hardly affect."""
    from django.db import connection

    backend = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")

    def spent() -> int:
        return time.process_time_ns() + int(backend.read_text().split()[0])

    start = spent()
    run(*arguments)
    return (spent() - start) / 1e6


def measure(texts: list[str], questions: list[str], sizes: list[int]) -> None:
    from django.db import connection

    from agent.context.opening import TURN_TOKENS
    from agent.context.signposts import find, signposts
    from knowledge.access import Reader
    from knowledge.search.keyword import loading
    from tests.company import folder, person, write

    user, top, rows = person("reader", "Staff"), folder("Library", readers=["Staff"]), cycle(texts)

    def regulation(number: int) -> None:
        articles = (f"## Article {n}\n\n{text}" for n, text in enumerate(islice(rows, ARTICLES), 1))
        write(subfolder, f"reg-{number}", "\n\n".join([f"# Regulation {number}", *articles]))

    def whole(question: str) -> None:
        signposts(reader, find(reader, [question]), TURN_TOKENS)

    made, first = 0, 0.0
    for size in sizes:
        while made * ARTICLES < size:
            if made % 10 == 0:
                subfolder = folder(f"Folder {made // 10}", top)
            regulation(made := made + 1)
        connection.cursor().execute("ANALYZE")
        reader, loading._copy = Reader.of(user), loading.Copy()
        cold = milliseconds(loading.current, reader)
        regulation(1)
        reader = Reader.of(user)
        edit = milliseconds(loading.current, reader)
        times = [milliseconds(whole, question) for question in questions]
        searches = [milliseconds(find, reader, [question]) for question in questions]
        index, first = loading.current(reader), first or median(times)
        figures = {
            "sections": reader.sections().count(),
            "signposts_ms": median(times),
            "signposts_p95_ms": quantiles(times, n=20)[-1],
            "ratio": median(times) / first,
            "search_alone_ms": median(searches),
            "cold_load_ms": cold,
            "refresh_after_edit_ms": edit,
            "index_mb": (sum(run.nbytes for run in index.runs) + sum(map(len, index.texts))) / 1e6,
        }
        print(json.dumps({name: round(value, 2) for name, value in figures.items()}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    texts, questions = (
        [json.loads(line)[key] for line in (options.set / name).read_text(encoding="utf-8").splitlines()]
        for name, key in (("corpus.jsonl", "contents"), ("questions.jsonl", "question"))
    )
    with stage():
        measure(texts, questions[:QUESTIONS], options.sizes)


if __name__ == "__main__":
    main()
