"""Scoring walk records against a question set. Plain functions on plain data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from agent.evaluation.questions import Question
from knowledge.search.keyword.words import content_words


@dataclass(frozen=True)
class Trial:
    question: Question
    record: dict[str, Any]
    baseline: list[str]

    def cited(self, first: int | None = None) -> set[str]:
        """A declined question counts as citing nothing."""
        citations = self.record["citations"][:first] if self.record["status"] == "answered" else []
        return {citation[key] for citation in citations for key in ("document", "section")}

    def hit(self, found: Iterable[str]) -> bool:
        return not set(self.question.gold or ()).isdisjoint(found)

    def hit_document(self, found: Iterable[str]) -> bool:
        return not {key.partition("#")[0] for key in self.question.gold or ()}.isdisjoint(found)

    def complete(self) -> bool:
        return self.cited().issuperset(self.question.gold or ())


def score(trials: Sequence[Trial]) -> dict[str, Any]:
    """Each figure is None where no question bears on it."""
    answerable = [trial for trial in trials if trial.question.gold]
    records = [trial.record for trial in trials]
    openings = [record["opening"] for record in records]
    tokens = sum(record["input_tokens"] for record in records)
    kinds = sorted({trial.question.kind for trial in answerable if trial.question.kind})
    return {
        "questions": len(trials),
        "answerable": len(answerable),
        "failed": sum(record["status"] == "failed" for record in records),
        "navigators": dict(Counter(record["navigator"] for record in records)),
        "reach": _mean(t.hit_document(t.record["opening"]["read"] + t.record["opening"]["listed"]) for t in answerable),
        "read_at_once": _mean(t.hit_document(t.record["opening"]["read"]) for t in answerable),
        "gold_cited": _mean(t.hit(t.cited()) for t in answerable),
        "gold_in_first_three": _mean(t.hit(t.cited(3)) for t in answerable),
        "all_gold_cited": _mean(t.complete() for t in answerable),
        "all_gold_cited_by_kind": {k: _mean(t.complete() for t in answerable if t.question.kind == k) for k in kinds},
        "bm25_top_three": _mean(t.hit_document(t.baseline[:3]) for t in answerable),
        "bm25_top_five": _mean(t.hit_document(t.baseline[:5]) for t in answerable),
        "unanswerable_declined": _mean(t.record["status"] == "not_found" for t in trials if t.question.gold == []),
        "answerable_declined": _mean(t.record["status"] == "not_found" for t in answerable),
        "answer_overlap": _mean(
            overlap(t.record["answer"], t.question.answer) for t in answerable if t.question.answer
        ),
        "most_first_call_tokens": max(o["prefix_tokens"] + o["question_tokens"] for o in openings),
        "most_tokens_after_prefix": max(o["question_tokens"] for o in openings),
        "cache_share": round(sum(record["cached_tokens"] for record in records) / tokens, 4) if tokens else None,
        **{
            name: _mean(record[name] for record in records)
            for name in ("model_calls", "input_tokens", "output_tokens", "cost", "seconds")
        },
    }


def overlap(answer: str, reference: str) -> float:
    """F1 over content words."""
    ours, theirs = Counter(content_words(re.sub(r"\[\d+\]", "", answer))), Counter(content_words(reference))
    return 2 * (ours & theirs).total() / ((ours + theirs).total() or 1)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return round(fmean(listed), 4) if listed else None
