"""From scores to probabilities, and from a wanted precision to a threshold.

A softmax says which candidate is best if there is a duplicate, and most questions have none. So a
logistic regression also reads how good the best candidate is.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reranker.fusion.listwise import Judged
from reranker.fusion.newton import Array, minimise
from reranker.fusion.signals import NAMES

INPUTS = ("bias", "share", "is_best", *NAMES)
FEWEST_QUERIES = 30
_PULLS = np.array([0.1, 1.0, 1.0, *[0.5] * len(NAMES)])
_SHOWN = 10
_FEWEST_FLAGS = 20


def inputs(signals: NDArray[np.float32], scores: Array) -> Array:
    """For each candidate: 1, the log of its softmax share, 1 if best, and the best's signals."""
    rows = np.ones((len(scores), len(INPUTS)))
    rows[:, 1] = scores - np.logaddexp.reduce(scores)
    rows[:, 2] = scores == scores.max()
    rows[:, 3:] = signals[scores.argmax()]
    return rows


def sigmoid(logits: Array) -> Array:
    probabilities: Array = np.exp(-np.logaddexp(0, -logits))
    return probabilities


def fit(pools: Sequence[Judged], weights: Array, prior: Array) -> Array:
    """Fit on the hits that would be shown."""
    shown = [_shown(pool, weights) for pool in pools]
    rows, relevant, counts = (np.concatenate(part) for part in zip(*shown, strict=True))

    def loss(coefficients: Array) -> tuple[float, Array, Array]:
        logits = rows @ coefficients
        probabilities = sigmoid(logits)
        return (
            float(counts @ (np.logaddexp(0, logits) - relevant * logits)),
            (counts * (probabilities - relevant)) @ rows,
            (rows.T * (counts * probabilities * (1 - probabilities))) @ rows,
        )

    coefficients = minimise(loss, prior, _PULLS)
    # So that the probabilities are in the order of the scores.
    for at, least in ((2, 0.0), (1, 0.05)):
        if coefficients[at] < least:
            held = np.arange(len(INPUTS)) == at
            pulls = np.where(held, 1e9, _PULLS)
            coefficients = minimise(loss, np.where(held, least, prior), pulls)
    coefficients[1:3] = coefficients[1:3].clip((0.05, 0.0))
    return coefficients


def thresholds(
    pools: Sequence[Judged], weights: Array, coefficients: Array
) -> list[tuple[float, float]]:
    """For precisions in steps of 5%, the lowest probability at which the best hits reach it.

    It must be reached both as the labels have it and as the probabilities expect.
    """
    best = [[part[0] for part in _shown(pool, weights)] for pool in pools]
    rows, relevant, counts = map(np.array, zip(*best, strict=True))
    probabilities = sigmoid(rows @ coefficients)
    order = np.argsort(-probabilities, kind="stable")
    right = np.minimum(*((counts * each)[order].cumsum() for each in (relevant, probabilities)))
    precisions = right / counts[order].cumsum()
    precisions[: _FEWEST_FLAGS - 1] = 0
    return [
        (wanted, float(probabilities[order][precisions >= wanted].min()))
        for wanted in (step / 20 for step in range(1, 20))
        if precisions.max() >= wanted
    ]


def _shown(pool: Judged, weights: Array) -> tuple[Array, NDArray[np.bool_], Array]:
    scores = pool.signals @ weights
    order = np.argsort(-scores, kind="stable")[:_SHOWN]
    counts = np.full(len(order), pool.stands_for)
    return inputs(pool.signals, scores)[order], pool.relevant[order], counts
