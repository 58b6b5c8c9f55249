"""The result of an evaluation, as users get it."""

from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from reranker.evaluation import run_files, wording
from reranker.evaluation.summary import Summary, summarise
from reranker.evaluation.trial import Trial


class Evaluation:
    """How well each system did on the test queries. Print it for a table."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._summaries = summarise(trial)

    @property
    def queries(self) -> int:
        """The number of test queries, or of test pairs where they aren't grouped by query."""
        return len(self._trial.gold)

    @property
    def systems(self) -> dict[str, dict[str, float]]:
        """Each system's metrics as fractions, `engine` first: `systems["fusion"]["mrr"]`."""
        return {system.name: dict(system.figures) for system in self._summaries}

    def to_dict(self) -> dict[str, Any]:
        """The metrics with their intervals, tests and notes, as `evaluate --json` prints them."""
        return {
            "queries": self.queries,
            "description": self._trial.description,
            "convention": self._trial.convention,
            "systems": {system.name: _system_dict(system) for system in self._summaries},
            "notes": list(self._trial.notes),
        }

    def write_runs(self, folder: str | PathLike[str]) -> None:
        """Write `qrels.txt` and each `NAME.run` in TREC format.

        Labelled pairs also get `gold.relevancy` and each `NAME.pred`, in SemEval's format.
        """
        run_files.write_runs(self._trial, Path(folder))

    def __str__(self) -> str:
        return wording.as_text(self._trial, self._summaries)

    def __repr__(self) -> str:
        return f"<Evaluation of {', '.join(self.systems)} on {self.queries} queries>"


def _system_dict(system: Summary) -> dict[str, Any]:
    entry: dict[str, Any] = dict(system.figures)
    entry["intervals"] = {metric: list(ends) for metric, ends in system.intervals.items()}
    if comparison := system.comparison:
        entry["baseline"] = comparison.baseline
        entry["p_values"] = dict(comparison.p_values)
        entry["verdict"] = comparison.verdict
    if system.spread:
        entry["seeds"] = system.seeds
        entry["spread"] = dict(system.spread)
    if system.alerts:
        entry["alerts"] = asdict(system.alerts)
    return entry
