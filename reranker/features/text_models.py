"""Small networks that read the features of the two texts, and of nothing else.

`same_problem` gives the log-odds that the texts tell of one problem, and `similarity` says from 0
to 1 whether they share a subject. Every weight keeps its feature's sign, so more alike text never
lowers either. `python -m benchmarks.priors` fits them.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from indexer.records import Question
from indexer.vectors.profile import Profiler
from reranker.numerics import Array, sigmoid

# `near_copy` is how far `same_problem` lies past doubt. It lets a ranker put a copy first.
SIGNS = {"text.same_problem": 1, "text.near_copy": 1, "text.similarity": 1}
FILE = "text_models.json"
# Features hold the log-odds divided by this, to keep them small.
LOGIT_SCALE = 4
_PAST_DOUBT = 3
# That is about as much as one rare word says.
GATE, ENOUGH = "information.shared", 0.35


@dataclass(frozen=True)
class MonotoneNetwork:
    """bias + x @ direct + tanh(x @ hidden + offsets) @ output, where no `output` is negative.

    x has each of the `inputs` to one of the `powers`. A high power of a cosine is near 0 but for a
    near copy, so the network can be steep there and gentle elsewhere. The `gated` inputs count in
    full only once the texts share enough information, so that two empty ones are never alike.
    """

    inputs: tuple[str, ...]
    bias: float
    powers: Array
    gated: NDArray[np.bool_]
    direct: Array
    hidden: Array
    offsets: Array
    output: Array

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        arrays = (
            np.array(stored[name])
            for name in ("powers", "gated", "direct", "hidden", "offsets", "output")
        )
        return cls(tuple(stored["inputs"]), stored["bias"], *arrays)

    def __call__(self, features: NDArray[np.floating]) -> Array:
        x = self._inputs(features)
        values: Array = (
            self.bias + x @ self.direct + np.tanh(x @ self.hidden + self.offsets) @ self.output
        )
        return values

    def contributions(self, features: NDArray[np.floating]) -> Array:
        """What each input adds to the output for all zeros. They sum to the whole difference.

        These are integrated gradients along the straight path, which have a closed form here.
        """
        x = self._inputs(features)
        change, start = x @ self.hidden, np.tanh(self.offsets)
        slopes = np.divide(
            np.tanh(change + self.offsets) - start, change, out=1 - start**2, where=change != 0
        )
        parts: Array = x * (self.direct + self.hidden @ (slopes * self.output))
        return parts

    def _inputs(self, features: NDArray[np.floating]) -> Array:
        x, sharp = features.astype(float), self.powers > 1
        np.power(np.maximum(x, 0), self.powers, out=x, where=sharp)
        gate = np.minimum(x[..., self.inputs.index(GATE), None] / ENOUGH, 1)
        np.multiply(x, gate, out=x, where=self.gated)
        return x


class TextModels(NamedTuple):
    same_problem: MonotoneNetwork
    similarity: MonotoneNetwork

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], has_body: bool) -> Self:
        """A question with no body has models of its own."""
        parts = (stored[name]["whole" if has_body else "title"] for name in cls._fields)
        return cls(*map(MonotoneNetwork.from_dict, parts))


def models_for(profiler: Profiler, question: Question) -> TextModels:
    encoder = profiler.encoder
    return _shipped(bool(encoder and encoder.can_read(question.title)), bool(question.body))


@cache
def _shipped(has_encoder: bool, has_body: bool) -> TextModels:
    stored = json.loads(resources.files(__package__).joinpath(FILE).read_bytes())
    return TextModels.from_dict(stored["encoder" if has_encoder else "no_encoder"], has_body)


def measure(
    features: NDArray[np.float32], columns: Mapping[str, int], models: TextModels
) -> dict[str, Array]:
    same, similar = (
        network(features.take([columns[name] for name in network.inputs], axis=1))
        for network in models
    )
    return {
        "text.same_problem": same / LOGIT_SCALE,
        "text.near_copy": np.logaddexp(0, same - _PAST_DOUBT) / LOGIT_SCALE,
        "text.similarity": sigmoid(similar),
    }
