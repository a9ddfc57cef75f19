"""The ranking beside flat BM25, on each half of each question set, and what each of its parts is worth.

python -m benchmarks.ranking SETS [--ablate]

SETS holds a folder for each set, with corpus.jsonl and questions.jsonl. No database is used: `evaluate` measures the
whole walk.
"""

# ruff: noqa: E402 (Django is set up before the product is imported)
import argparse
import json
import os
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import bm25s
import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from knowledge.parsing.numbering import titled_article
from knowledge.search.keyword import (
    query,
    ranking,
)
from knowledge.search.keyword.index import (
    Index,
    IndexedSection,
    encode,
)
from knowledge.search.keyword.words import (
    PIECE,
    READING,
    SYNONYM,
    content_words,
)

DEPTH = 50
WITHOUT = {
    "synonyms": patch.dict(query.RELATED, {SYNONYM: 0}),
    "pieces of words": patch.dict(query.RELATED, {PIECE: 0}),
    "readings": patch.dict(query.RELATED, {READING: 0}),
    "starter glossary": patch.object(query, "STARTER_GLOSSARY", 0),
    "filler and verbs": patch.multiple(query, FILLER=1, VERBS=1),
    "last sentence": patch.object(query, "BACKGROUND", 1),
    "word order": patch.multiple(ranking, ADJACENT=0, NEAR=0),
    "headings": patch.object(ranking, "HEADING", 0),
    "article numbers": patch.object(query, "_names_in", lambda question: {}),
}


class Set:
    def __init__(self, folder: Path) -> None:
        self.rows, self.questions = (
            [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").splitlines()]
            for name in ("corpus.jsonl", "questions.jsonl")
        )
        entries = []
        for number, row in enumerate(self.rows):
            title = row["title"]
            names = query.names_of(row["id"], row["id"], title, titled_article(title)[1])
            terms = encode(title, [], "", [row["contents"]])
            entries.append(IndexedSection(number, number, 0, date.min, date.max, terms, title, names))
        self.index = Index().plus(entries)

    def ours(self) -> list[list[int]]:
        visible = self.index.visible([0], date.min)
        return [
            list(ranking.rank(self.index, visible, query.parse(q["question"]), DEPTH).scores) for q in self.questions
        ]

    def flat(self) -> list[list[int]]:
        index = bm25s.BM25()
        index.index([content_words(f"{row['title']}\n{row['contents']}") for row in self.rows], show_progress=False)
        asked = [content_words(question["question"]) for question in self.questions]
        return index.retrieve(asked, k=min(DEPTH, len(self.rows)), show_progress=False)[0].tolist()

    def shares(self, found: list[list[int]], depth: int) -> str:
        """The share with a gold document so high up: of the odd lines, of the even lines, and of all."""
        hits = [
            any(self.rows[number]["id"] in question["gold"] for number in best[:depth]) if question["gold"] else None
            for question, best in zip(self.questions, found, strict=True)
        ]
        parts = (hits[::2], hits[1::2], hits)
        return " ".join(f"{fmean(hit for hit in part if hit is not None):.3f}" for part in parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--ablate", action="store_true")
    options = parser.parse_args()
    for folder in sorted(options.sets.iterdir()):
        data = Set(folder)
        print(f"{folder.name:28}top 3: odd even all  top {DEPTH}: odd even all")
        runs = [("flat BM25", data.flat, nullcontext()), ("Tadoru", data.ours, nullcontext())]
        runs += [(f"without {name}", data.ours, change) for name, change in WITHOUT.items() if options.ablate]
        for name, run, change in runs:
            with change:
                found = run()
            print(f"  {name:28}{data.shares(found, 3)}     {data.shares(found, DEPTH)}", flush=True)


if __name__ == "__main__":
    main()
