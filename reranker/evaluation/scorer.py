"""Scores any system's run against a gold file, under the convention of the gold's format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from indexer.errors import AskalikeError
from reranker.evaluation import wording
from reranker.evaluation.metrics import CUTOFF, Convention, Outcomes, count_calls
from reranker.evaluation.scorer_files import Entry, Listing, read_gold, read_run


@dataclass(frozen=True)
class Score:
    """`metrics` are fractions. `missing_queries` are in the gold but not the run, and count 0."""

    convention: Convention
    queries: int
    missing_queries: int
    metrics: Mapping[str, float]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.metrics,
            "convention": self.convention,
            "queries": self.queries,
            "missing_queries": self.missing_queries,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        shown = [metric for metric in wording.COLUMNS[self.convention] if metric in self.metrics]
        table = [
            [wording.LABELS[metric] for metric in shown],
            [wording.percent(self.metrics[metric]) for metric in shown],
        ]
        method = (
            f"Figures are percentages over the gold's queries ({self.queries:,}). "
            + wording.CONVENTIONS[self.convention]
        )
        return f"{wording.aligned(table, names=0)}\n\n{wording.wrapped([method, *self.notes])}"


def score_files(gold: Path, run: Path) -> Score:
    """SemEval's rules for a five-column gold file, and trec_eval's for qrels."""
    truth, answers = read_gold(gold), read_run(run)
    if truth.queries.keys().isdisjoint(answers.queries):
        raise AskalikeError(
            f"{run} has none of the queries in {gold}: it starts with "
            f"{next(iter(answers.queries))!r}, and the gold with {next(iter(truth.queries))!r}. "
            "Check that both are of the same test set."
        )
    convention: Convention = "semeval" if truth.five_columns else "trec_eval"
    outcomes = Outcomes.from_rankings(
        [_best_first(answers.queries.get(query, {}), convention) for query in truth.queries],
        [
            {hit: entry.grade for hit, entry in hits.items() if entry.grade > 0}
            for hits in truth.queries.values()
        ],
        convention,
        np.array(list(_calls(truth, answers)), dtype=float) if answers.five_columns else None,
    )
    missing = len(truth.queries.keys() - answers.queries.keys())
    return Score(
        convention,
        queries=len(truth.queries),
        missing_queries=missing,
        metrics=outcomes.figures(np.ones(len(truth.queries))),
        notes=tuple(_notes(truth, answers, missing)),
    )


def _best_first(hits: Mapping[str, Entry], convention: Convention) -> list[str]:
    """Ties keep the file's order for SemEval. trec_eval puts the greater id first."""
    ids = list(hits) if convention == "semeval" else sorted(hits, reverse=True)
    return sorted(ids, key=lambda hit: -hits[hit].score)


def _calls(truth: Listing, answers: Listing) -> Iterator[list[int]]:
    for query, judged in truth.queries.items():
        hits = answers.queries.get(query, {})
        yield count_calls(
            (hits[hit].grade > 0 if hit in hits else None, hit in judged and judged[hit].grade > 0)
            for hit in judged.keys() | hits.keys()
        )


def _notes(truth: Listing, answers: Listing, missing: int) -> Iterator[str]:
    if missing:
        yield f"The run lacks {missing:,} of the {len(truth.queries):,} queries, which score 0."
    if extra := len(answers.queries.keys() - truth.queries.keys()):
        yield f"The gold lacks {extra:,} of the run's queries, which are left out."
    both = [
        (judged.keys(), answers.queries[query].keys())
        for query, judged in truth.queries.items()
        if query in answers.queries
    ]
    if long := sum(len(hits) > CUTOFF for _, hits in both):
        yield f"Only the first {CUTOFF} hits count. The run has more for {long:,} of the queries."
    if truth.five_columns and (unlike := sum(judged != hits for judged, hits in both)):
        yield (
            f"For {unlike:,} of the queries, the run's hits are not those of the gold. "
            "The official scorer expects the same pairs in both, so these figures aren't official."
        )
