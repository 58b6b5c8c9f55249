"""From a rate of false alarms to a threshold on probability. It needs no labels.

Most questions are no duplicates. So the forum's newest unlinked ones show how probable a best hit
looks when there is none, and the threshold is a quantile of those probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from indexer.errors import AskalikeError

DEFAULT_FALSE_ALARMS = 5.0
# The false alarms in 100 for which a threshold is kept.
RATES = (0, 0.25, 0.5, *range(1, 11), 12, 15, 20, 30, 40, 50, 100)
# A smaller sample is made up to this size from the shipped thresholds.
FULL_SAMPLE = 200
# With fewer, not even one question is expected to pass the default threshold.
_LEAST_SAMPLE = 20
# A copy always passes this. It is no false alarm, even on a forum that leaves its copies unlinked.
_NEAR_COPY = 0.999


@dataclass(frozen=True)
class Setting:
    """How readily to say "duplicate": at most one of the two is set."""

    false_alarms: float | None = None
    precision: float | None = None

    def __post_init__(self) -> None:
        if self.precision is not None and self.false_alarms is not None:
            raise AskalikeError("Give a number of false alarms or a precision, not both.")
        if not 0 <= (self.precision or 0) <= 1:
            raise AskalikeError(
                f"The precision must be from 0 to 1, such as 0.8, not {self.precision}."
            )
        if not 0 <= (self.false_alarms or 0) <= 100:
            raise AskalikeError(
                f"The false alarms in 100 questions must be from 0 to 100, not {self.false_alarms}."
            )

    def or_else(self, other: Self) -> Self:
        return other if self.false_alarms is None and self.precision is None else self

    def threshold(self, quantiles: Sequence[float]) -> float:
        """The probability that a duplicate must pass, given those for each of `RATES`."""
        if self.precision is not None:
            return self.precision
        rate = DEFAULT_FALSE_ALARMS if self.false_alarms is None else self.false_alarms
        return min(passed_by(rate, quantiles), max(_NEAR_COPY, 1 - rate / 100))


def passed_by(rate: float, quantiles: Sequence[float]) -> float:
    """The value that so many in 100 unlinked questions pass."""
    return float(np.interp(rate, RATES, quantiles))


def quantiles_of(sample: Sequence[float], shipped: Sequence[float] = ()) -> list[float]:
    """For each of `RATES`, the probability that so many in 100 of the sample pass.

    The `shipped` ones make up a small sample. They may raise its thresholds but not lower them,
    since a forum's own false alarms show that it is unlike the others.
    """
    missing = max(0, FULL_SAMPLE - len(sample)) if shipped else 0
    padding = np.interp(100 * (np.arange(missing) + 0.5) / max(missing, 1), RATES, shipped or RATES)
    samples = [[*sample, *padding], *([sample] if len(sample) >= _LEAST_SAMPLE else [])]
    shares = 1 - np.array(RATES[1:-1]) / 100
    inner = np.max([np.quantile(each, shares, method="weibull") for each in samples], axis=0)
    return [1.0, *inner.round(6).tolist(), 0.0]
