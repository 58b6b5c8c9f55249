"""Fitting a few dozen weights, each pulled towards a prior and kept to its sign."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Gives its value and its gradient.
Loss = Callable[[Array], tuple[float, Array]]


def minimise(loss: Loss, prior: Array, l2: float | Array, signs: Array | None = None) -> Array:
    """Minimise loss + sum(l2 / 2 * (weights - prior)^2).

    A weight whose sign is given as 1 stays at 0 or above, and with -1 at 0 or below. One whose
    `l2` is infinite stays at its prior.
    """
    from scipy import optimize

    is_fixed = np.isinf(l2)
    l2 = np.where(is_fixed, 0, l2)

    def total(weights: Array) -> tuple[float, Array]:
        (value, gradient), pull = loss(weights), l2 * (weights - prior)
        return value + float(pull @ (weights - prior)) / 2, gradient + pull

    signs = np.zeros_like(prior) if signs is None else signs
    lowest, highest = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    bounds = optimize.Bounds(*np.where(is_fixed, prior, [lowest, highest]))
    found = optimize.minimize(total, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    weights: Array = found.x
    return weights


def logistic_fit(
    rows: Array,
    labels: NDArray[np.bool_],
    prior: Array,
    l2: float | Array,
    counts: float | Array = 1.0,
) -> Array:
    """`counts` is what each row counts for."""

    def loss(weights: Array) -> tuple[float, Array]:
        logits = rows @ weights
        value = (counts * (np.logaddexp(0, logits) - labels * logits)).sum()
        return float(value), (counts * (sigmoid(logits) - labels)) @ rows

    return minimise(loss, prior, l2)


def sigmoid(x: NDArray[np.floating]) -> Array:
    values: Array = np.exp(-np.logaddexp(0, -x, dtype=np.float64))
    return values
