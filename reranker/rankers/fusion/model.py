"""The `fusion` model: a weight for each signal."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib import resources
from itertools import combinations
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np

from indexer.errors import AskalikeError
from indexer.records import LinkKind, Question
from indexer.retrievers.query import Form
from indexer.storage.forum import Forum
from indexer.vectors.encoder import Encoder
from indexer.vectors.unit import decoded
from reranker.numerics import Array
from reranker.rankers.fusion.evidence import Evidence
from reranker.rankers.fusion.signals import COSINES, NAMES, Signals, likeness, signals_of
from reranker.rankers.interface import Ranker, Scores, Shortlist
from reranker.rankers.lessons import EVERYDAY_TITLES

PRIORS_FILE = "priors.json"
# Format 1 kept its calibration here.
_RETIRED = ("calibration", "thresholds", "least_similarity", "calibrated", "precision")
# How much less alike a candidate must be never to pass another: the most, and the least.
_WIDEST_MARGIN, _NARROWEST_MARGIN = 0.4, 0.02
_LIFT = 0.01
_UNRELATED: WeakKeyDictionary[Encoder, float] = WeakKeyDictionary()


@dataclass(frozen=True)
class Fusion(Ranker):
    """Weights go by name, so that a stored model still opens when signals are added.

    `title_weights` are for a query with no body. `queries` counts the labelled queries that it
    saw. `unrelated` is the encoder's cosine between unrelated texts, which is read as 0.
    `time_matters` is from 0 to 1, as the forum's near copies show it.
    """

    weights: Mapping[str, float]
    title_weights: Mapping[str, float] = field(default_factory=dict)
    queries: int = 0
    relevant: LinkKind = "duplicate"
    unrelated: float = 0.0
    time_matters: float = 1.0
    name: ClassVar[str] = "fusion"
    threshold: ClassVar[None] = None

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        try:
            model = cls(**{key: value for key, value in stored.items() if key not in _RETIRED})
            numbers = [*model.weights.values(), *model.title_weights.values(), model.unrelated]
            if not np.isfinite(numbers).all():
                raise ValueError("a weight is not a number")
        except (TypeError, ValueError, AttributeError) as error:
            raise AskalikeError(
                f"The stored fusion model is damaged: {error}. "
                "Run `askalike rebuild`, or train it again."
            ) from error
        return model

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def vector(self, form: Form = "whole") -> Array:
        weights = self.weights if form == "whole" else self.title_weights or self.weights
        return np.array([weights.get(name, 0.0) for name in NAMES])

    def first_stage(self, k: int, depth: int) -> tuple[str, int]:
        return "pool", k

    def rank(self, shortlists: Sequence[Shortlist]) -> list[Scores]:
        return [
            self.scores(signals_of(Evidence.of(found), self.unrelated), found.query.form)
            for found in (shortlist.retrieval for shortlist in shortlists)
            if found
        ]

    def scores(self, signals: Signals, form: Form = "whole") -> Scores:
        """Values are against the candidates' average, so that a hit's reasons sum to its own."""
        mean, weights = (
            signals.sum(axis=0, dtype=np.float64) / (len(signals) or 1),
            self.vector(form),
        )
        sums = signals @ weights - mean @ weights
        values = text_first(sums, likeness(signals, copies=1))

        def reasons(at: int) -> dict[str, float]:
            parts = dict(zip(NAMES, ((signals[at] - mean) * weights).tolist(), strict=True))
            parts["words.put_first"] = float(values[at] - sums[at])
            return {name: part for name, part in parts.items() if abs(part) > 1e-9}

        return Scores(values, reasons=reasons, signals=signals)


def text_first(scores: Array, alike: Array) -> Array:
    """Lift each candidate above those whose text is far less like the query's.

    So no date, state or link outweighs the text, whatever the weights. The nearer that a candidate
    is to a copy, the smaller the margin that is far.
    """
    margins = (1.5 * (1 - alike)).clip(_NARROWEST_MARGIN, _WIDEST_MARGIN)
    beaten, lifted = alike <= (alike - margins)[:, None], scores
    while True:
        floors = np.where(beaten, lifted, -np.inf).max(axis=1, initial=-np.inf)
        if (lifted > floors).all() or not np.isfinite(scores).all():
            return lifted
        # Those that are lifted to one floor keep their order.
        lifted = np.where(lifted > floors, lifted, floors + _LIFT / (1 + (floors - scores).clip(0)))


def named(vector: Array) -> dict[str, float]:
    return {name: weight for name, weight in zip(NAMES, vector.tolist(), strict=True) if weight}


def stored_fusion(forum: Forum) -> Fusion:
    """One of format 1 read another encoder's cosines raw. Rescaled, it ranks as it did."""
    model = Fusion.from_dict(stored := forum.store.fact("fusion"))
    if "unrelated" not in stored:
        with suppress(AskalikeError, OSError):  # A query tells of damage, and a rebuild mends it.
            if (encoder := forum.profiler.encoder) and not encoder.is_default:
                unrelated, weights = unrelated_cosine(encoder), model.vector()
                weights[COSINES] *= 1 - unrelated
                return replace(model, weights=named(weights), unrelated=unrelated)
    return model


def unrelated_cosine(encoder: Encoder) -> float:
    """What it gives texts that have nothing to do with each other."""
    if encoder not in _UNRELATED:
        encoded = encoder.encode([Question("", title) for title in EVERYDAY_TITLES[::4]])
        cosines = [float(a @ b) for a, b in combinations(decoded(encoded, 2)[:, 0], 2)]
        _UNRELATED[encoder] = round(min(float(np.median(cosines)), 0.95), 2)
    return _UNRELATED[encoder]


@cache
def prior(with_encoder: bool) -> Fusion:
    """The shipped model, for a forum where time matters. `benchmarks/fit_priors.py` makes it."""
    stored = json.loads(resources.files(__package__).joinpath(PRIORS_FILE).read_bytes())
    return Fusion.from_dict(stored["encoder" if with_encoder else "no_encoder"])
