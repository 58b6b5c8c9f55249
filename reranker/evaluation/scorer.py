"""Scores any system's run against a gold file, under the convention of the gold's format."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from indexer.errors import AskalikeError
from indexer.sources.files.rows import shown
from indexer.sources.files.streams import open_file
from reranker.evaluation import tables, wording
from reranker.evaluation.metrics import CUTOFF, Convention, Outcomes, count_calls


@dataclass(frozen=True, slots=True)
class ScoredHit:
    """A hit's score, and its grade of relevance: 1 for `true`, and 0 for `false` or no label."""

    score: float = 0.0
    grade: int = 0


@dataclass(frozen=True)
class Listing:
    """Entries by query and hit, in the file's order."""

    five_columns: bool
    queries: Mapping[str, Mapping[str, ScoredHit]]

    @property
    def convention(self) -> Convention:
        return "semeval" if self.five_columns else "trec_eval"

    def grades(self) -> dict[str, dict[str, int]]:
        """Of each query's relevant hits."""
        return {
            query: {hit: entry.grade for hit, entry in hits.items() if entry.grade > 0}
            for query, hits in self.queries.items()
        }


@dataclass(frozen=True)
class _Layout:
    columns: tuple[str, ...]
    entry: Callable[[Sequence[str]], ScoredHit]

    def __str__(self) -> str:
        return f"{len(self.columns)} columns ({', '.join(self.columns)})"


_SEMEVAL = _Layout(
    ("query", "hit", "rank", "score", "true or false"),
    lambda cells: ScoredHit(_score(cells[3]), _label(cells[4])),
)
_QRELS = _Layout(("query", "0", "hit", "grade"), lambda cells: ScoredHit(grade=_grade(cells[3])))
_BEIR = _Layout(("query", "hit", "grade"), lambda cells: ScoredHit(grade=_grade(cells[2])))
_PAIRS = _Layout(("query", "hit"), lambda cells: ScoredHit(grade=1))
# It starts with a name for the query, and has no digit but that of `Q0`.
_HEADER = re.compile(r"((q|query|question|topic)?[-_]?id|query|topic)[ ,;](q0|\D)+", re.IGNORECASE)
_TREC_RUN = _Layout(
    ("query", "Q0", "hit", "rank", "score", "name"), lambda cells: ScoredHit(_score(cells[4]))
)


def read_gold(path: Path) -> Listing:
    return _read(path, "gold", [_SEMEVAL, _QRELS, _BEIR, _PAIRS])


def read_run(path: Path) -> Listing:
    return _read(path, "run", [_SEMEVAL, _TREC_RUN])


def _read(path: Path, role: str, layouts: list[_Layout]) -> Listing:
    queries: dict[str, dict[str, ScoredHit]] = {}
    for number, cells in _rows(path):
        if not queries and _HEADER.fullmatch(" ".join(cells)):
            continue
        try:
            # The first row decides the layout of the rest.
            fitting = [layout for layout in layouts if len(layout.columns) == len(cells)]
            if not fitting:
                raise ValueError(
                    f"expected {' or '.join(map(str, layouts))}, separated by tabs or spaces, "
                    f"but found {len(cells)}"
                )
            layouts = fitting
            query, hit = cells[0], cells[layouts[0].columns.index("hit")]
            entry, hits = layouts[0].entry(cells), queries.setdefault(query, {})
            # Merged qrels often repeat a judgement, which does no harm.
            if hit in hits and (hits[hit] != entry or layouts[0] in (_SEMEVAL, _TREC_RUN)):
                raise ValueError(f"the hit {shown(hit)} is listed twice for {shown(query)}")
            hits[hit] = entry
        except ValueError as error:
            raise AskalikeError(
                f"{path}, line {number}: {error}. Fix the line, or check that this is the {role}."
            ) from error
    if not queries:
        raise AskalikeError(f"{path} is empty. Give a {role} file with one hit a line.")
    return Listing(layouts[0] is _SEMEVAL, queries)


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    with open_file(path) as file, file.text() as lines:
        for number, line in enumerate(lines, 1):
            if not line.lstrip().startswith("#") and any(cells := _cells(line.strip())):
                yield number, cells


def _cells(line: str) -> list[str]:
    """A spreadsheet may have saved the file with its own separator, and with quotes."""
    cells = line.split()
    if all(cell.endswith((",", ";")) for cell in cells[:-1]):
        cells = re.split(r"[,;]\s*", line)
    return [cell.strip('"') for cell in cells] if '"' in line else cells


def _score(cell: str) -> float:
    try:
        if not math.isnan(score := float(cell)):
            return score
    except ValueError:
        pass
    raise ValueError(f"the score {shown(cell)} is not a number")


def _grade(cell: str) -> int:
    """pandas writes a whole number as `1.0`."""
    if not (whole := re.fullmatch(r"(-?\d{1,9})(\.0*)?", cell)):
        raise ValueError(f"the grade {shown(cell)} is not a whole number of up to nine digits")
    return int(whole[1])


def _label(cell: str) -> int:
    if cell.lower() not in ("true", "false"):
        raise ValueError(f"the label {shown(cell)} is neither true nor false")
    return int(cell.lower() == "true")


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
        known = (*tables.RANKING[self.convention], *tables.CLASSIFICATION)
        shown = [metric for metric in known if metric in self.metrics]
        table = [
            [tables.LABELS[metric] for metric in shown],
            [tables.percent(self.metrics[metric]) for metric in shown],
        ]
        method = (
            f"Figures are percentages over the gold's queries ({self.queries:,}). "
            + wording.CONVENTIONS[self.convention]
        )
        return f"{wording.aligned(table, names=0)}\n\n{wording.wrapped([method, *self.notes])}"


def score_files(gold: Path, run: Path) -> Score:
    """SemEval's rules for a five-column gold file, and trec_eval's for qrels."""
    truth, answers = read_gold(gold), read_run(run)
    require_shared_queries(run, answers.queries, str(gold), truth.queries)
    convention = truth.convention
    outcomes = Outcomes.from_rankings(
        [best_first(answers.queries.get(query, {}), convention) for query in truth.queries],
        list(truth.grades().values()),
        convention,
        np.array(list(_calls(truth, answers)), dtype=float) if answers.five_columns else None,
    )
    missing = len(truth.queries.keys() - answers.queries.keys())
    return Score(
        convention,
        queries=len(truth.queries),
        missing_queries=missing,
        metrics={m: float(v) for m, v in outcomes.figures(np.arange(len(truth.queries))).items()},
        notes=tuple(_notes(truth, answers, missing)),
    )


def require_shared_queries(
    run: Path, answered: Collection[str], gold: str, judged: Collection[str]
) -> None:
    if not any(query in answered for query in judged):
        raise AskalikeError(
            f"{run} has none of the queries in {gold}: it starts with "
            f"{next(iter(answered))!r}, and the gold with {next(iter(judged))!r}. "
            "Check that both are of the same test set."
        )


def best_first(hits: Mapping[str, ScoredHit], convention: Convention) -> list[str]:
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
