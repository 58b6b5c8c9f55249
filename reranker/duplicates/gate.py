"""The second way through the gate of `--confirm`: a hit that reads like the question retold.

The duplicate classifier wants shared words and a recent hit, since that is what it can be sure of.
This looks for much the same meaning in few shared words, at any age.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from reranker.features import Features, vector_of
from reranker.numerics import Array, sigmoid


@dataclass(frozen=True)
class Gate:
    """A logistic regression on the features of the texts."""

    weights: Mapping[str, float]
    bias: float

    def plausibilities(self, features: Features) -> Array:
        return sigmoid(features @ self._vector + self.bias)

    @cached_property
    def _vector(self) -> Array:
        return vector_of(self.weights)
