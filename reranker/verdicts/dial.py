"""From a number of false alarms to a bound on probability, with or without labels.

Most questions are no duplicates, so a forum's newest ones show how probable a best hit looks when
there is none. Those that are linked are left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from indexer.errors import AskalikeError
from indexer.records import LinkKind

DEFAULT_FALSE_ALARMS = 5.0
# The false alarms in 100 for which a bound is kept.
STEPS = (0, 0.25, 0.5, *range(1, 11), 12, 15, 20, 30, 50, 100)
FEWEST = 100
# Some forums link few of their near copies, and there each flag on one counts as a false alarm.
_MOST_EXCUSED = 0.35
# On a forum too small for bounds of its own, by the false alarms in 100. The shipped judge's
# held on the worst of the public forums when they were young (`benchmarks/young.py`).
_CAUTIOUS_SHIPPED = {0: 1, 1: 0.5, 2: 0.3, 5: 0.15, 12: 0.05, 35: 0.02, 100: 0}
_CAUTIOUS_CALIBRATED = {0: 1, 5: 0.5, 30: 0.1, 100: 0}

# A question's id, and the probability of its best hit when it was asked.
Sample = Sequence[tuple[str, float]]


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


def bounds_of(sample: Sample, linked: Mapping[str, LinkKind]) -> list[float]:
    """For each of `STEPS`, the probability that so many unlinked questions would reach.

    Where fewer are linked as duplicates than their probabilities expect, the rest are taken to be
    among the unlinked, and each counts less by its chance of being one. Empty if they are too few.
    """
    falling = -np.sort([-chance for question, chance in sample if question not in linked])
    if len(falling) < FEWEST:
        return []
    known = sum(linked.get(question) == "duplicate" for question, _ in sample)
    unknown = max(0.0, 1 - known / (sum(chance for _, chance in sample) + 1e-9))
    counts = 1 - unknown * falling.clip(max=_MOST_EXCUSED)
    shares = 100 * counts.cumsum() / (counts.sum() + 1)
    return np.interp(STEPS, [0, *shares, 100], [1, *falling, 0]).round(6).tolist()  # type: ignore[no-any-return]


def bound_at(bounds: Sequence[float], false_alarms: float, calibrated: bool = True) -> float:
    """With no bounds, a `calibrated` hit must be more likely a duplicate than not."""
    cautious = _CAUTIOUS_CALIBRATED if calibrated else _CAUTIOUS_SHIPPED
    steps, known = (STEPS, bounds) if bounds else (list(cautious), list(cautious.values()))
    return float(np.interp(false_alarms, steps, known))
