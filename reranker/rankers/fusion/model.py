"""The `fusion` ranker: a weight for each feature."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import ClassVar

import numpy as np

from indexer.retrievers.query import Form
from indexer.vectors.profile import Profiler
from reranker.candidates import Candidates
from reranker.features import Features, by_name, vector_of
from reranker.numerics import Array
from reranker.rankers.interface import Ranker, Scores

PRIORS_FILE = "priors.json"


@dataclass(frozen=True)
class Fusion(Ranker):
    """`title_weights` are for a query with no body.

    `time_matters` is from 0 to 1. It says how closely the forum's questions follow their near
    copies, and has scaled the shipped weights for time.
    """

    weights: Mapping[str, float]
    title_weights: Mapping[str, float]
    time_matters: float = 1.0
    name: ClassVar[str] = "fusion"
    threshold: ClassVar[None] = None
    is_classified: ClassVar[bool] = True

    def vector(self, form: Form = "whole") -> Array:
        return self._vectors[form != "whole"]

    def first_stage(self, k: int, depth: int) -> tuple[str, int]:
        return "pool", k

    def rank(self, batch: Sequence[Candidates]) -> list[Scores]:
        return [self.scores(each.features, each.query.form) for each in batch if each.query]

    def scores(self, features: Features, form: Form = "whole") -> Scores:
        """Values are against the candidates' average, so that a hit's reasons sum to its own."""
        mean = features.sum(axis=0, dtype=np.float64) / (len(features) or 1)
        weights = self.vector(form)
        return Scores(
            features @ weights - mean @ weights,
            reasons=lambda at: by_name((features[at] - mean) * weights),
        )

    @cached_property
    def _vectors(self) -> tuple[Array, Array]:
        return vector_of(self.weights), vector_of(self.title_weights)


def prior_for(profiler: Profiler) -> Fusion:
    """The shipped model that suits a forum.

    With no bodies it leans on the default encoder. Another may be worse than the words, so it gets
    the mean of that model and the one for no encoder.
    """
    encoder, has_bodies = profiler.encoder, profiler.vocabulary.has_bodies
    if has_bodies or not encoder or encoder.is_default:
        return prior(bool(encoder), has_bodies)
    weights = by_name((prior(True, False).vector() + prior(False, False).vector()) / 2)
    return Fusion(weights, weights)


@cache
def prior(has_encoder: bool, has_bodies: bool = True) -> Fusion:
    """The shipped model, for a forum where time matters. `python -m benchmarks.priors` makes it."""
    stored = json.loads(resources.files(__package__).joinpath(PRIORS_FILE).read_bytes())
    weights = stored["encoder" if has_encoder else "no_encoder"]
    if has_bodies:
        return Fusion(weights["whole"], weights["title"])
    return Fusion(weights["no bodies"], weights["no bodies"])
