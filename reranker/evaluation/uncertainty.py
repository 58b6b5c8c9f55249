"""How far a figure could move with other queries. Seeded, so the same runs print the same."""

from collections.abc import Callable, Mapping

import numpy as np

from reranker.evaluation.metrics import Array

SIGNIFICANCE = 0.05
RESAMPLES = 1_000
SIGN_FLIPS = 10_000


def bootstrap(
    figures: Callable[[Array], Mapping[str, float]], queries: int
) -> dict[str, tuple[float, float]]:
    """95% percentile intervals. `figures` is given how often each query was drawn."""
    random = np.random.default_rng(0)
    samples = [
        figures(
            np.bincount(random.integers(queries, size=queries), minlength=queries).astype(float)
        )
        for _ in range(RESAMPLES)
    ]
    tails = [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2]
    return {
        name: tuple(np.quantile([sample[name] for sample in samples], tails).tolist())
        for name in samples[0]
    }


def paired_p_value(differences: Array) -> float:
    """Fisher's two-sided randomisation test on each query's difference between two systems."""
    # Rankings of ten give few distinct differences, so equal ones are flipped together.
    sizes, counts = np.unique(np.abs(differences), return_counts=True)
    random = np.random.default_rng(0)
    sums = np.zeros(SIGN_FLIPS)
    for size, count in zip(sizes, counts, strict=True):
        sums += size * (2 * random.binomial(count, 0.5, SIGN_FLIPS) - count)
    as_extreme = np.count_nonzero(np.abs(sums) >= abs(differences.sum()) - 1e-9)
    return (int(as_extreme) + 1) / (SIGN_FLIPS + 1)
