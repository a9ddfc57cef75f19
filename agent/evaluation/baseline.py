"""Flat BM25 over whole documents: what plain retrieval would find."""

import bm25s

from knowledge.access import Reader
from knowledge.search.keyword.words import content_words


def top_documents(reader: Reader, questions: list[str], count: int) -> list[list[str]]:
    """For each question, the IDs of its best documents."""
    rows = list(reader.revisions().order_by("pk").values_list("document__key", "title", "text"))
    corpus = [content_words(f"{title}\n{text}") for _, title, text in rows]
    if not any(corpus):
        return [[] for _ in questions]
    index = bm25s.BM25()
    index.index(corpus, show_progress=False)
    found, scores = index.retrieve(list(map(content_words, questions)), k=min(count, len(rows)), show_progress=False)
    return [
        [rows[position][0] for position, score in zip(positions, row, strict=True) if score > 0]
        for positions, row in zip(found, scores, strict=True)
    ]
