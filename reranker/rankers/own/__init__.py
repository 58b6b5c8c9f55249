"""A user's own reranker: a function, a service at a URL, or a cross-encoder.

Naming one runs code or makes requests, so no name that came over HTTP may reach `own_ranker`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from indexer.errors import AskalikeError
from indexer.vectors.model_files import export_in
from reranker.candidates import Candidates
from reranker.numerics import Array
from reranker.rankers.interface import Ranker, Scores, whole_text

# Given a query and its candidates, a score for each candidate. The higher, the better.
Scoring = Callable[[str, list[str]], Any]
# A name, a folder, a URL or a function.
Model = str | Scoring

HUB = "hf:"


@dataclass(frozen=True)
class Own(Ranker):
    """Each text is a title, a line break and a body, with label leaks hidden."""

    name: str
    scoring: Scoring
    threshold: None = None

    def rank(self, batch: Sequence[Candidates]) -> list[Scores]:
        return [Scores(self._scores(each)) for each in batch]

    def _scores(self, candidates: Candidates) -> Array:
        query, *texts = (whole_text(q).strip() for q in (candidates.asked, *candidates.questions))
        if not (count := len(texts)):
            return np.zeros(0)
        try:
            given = self.scoring(query, texts)
        except AskalikeError:
            raise
        except Exception as error:
            raise AskalikeError(f"The reranker {self.name} failed: {error!r:.300}.") from error
        try:
            values = np.array([float(each) for each in given])
        except (TypeError, ValueError, OverflowError):
            values = np.zeros(0)
        if len(values) != count or not np.isfinite(values).all():
            raise AskalikeError(
                f"The reranker {self.name} must give a finite number for each of its {count} "
                f"texts, in their order. It gave {given!r:.100}."
            )
        return values


def from_function(scoring: Scoring) -> Own:
    return Own(getattr(scoring, "__name__", type(scoring).__name__).strip("<>"), scoring)


def own_ranker(model: Model) -> Own | None:
    """None for the name or the folder of one of askalike's models."""
    if callable(model):
        return from_function(model)
    if model.lower().startswith(("http://", "https://")):
        from reranker.rankers.own.service import Service

        return Own((service := Service(model)).name, service)
    place, marked, tokens = model.partition("#tokens=")
    if model.startswith(HUB) or export_in(Path(place)):
        from reranker.rankers.own.cross_encoder import CrossEncoder

        scoring = CrossEncoder(place.removeprefix(HUB), tokens if marked else None)
        return Own(Path(place.removeprefix(HUB)).absolute().name, scoring)
    return None
