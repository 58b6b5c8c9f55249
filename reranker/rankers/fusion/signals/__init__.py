"""What `fusion` knows about a candidate. A family of signals is one file, and one line here.

A family has `NAMES`, and `measure(evidence)`, which gives an array over the candidates for each
name that applies. A signal that does not apply is 0. Keep values within a few units of 0, since all
weights are regularised alike. Stored weights go by name, so a name never changes its meaning.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from indexer.retrievers.query import Query
from reranker.numerics import Array
from reranker.rankers.fusion.evidence import Evidence
from reranker.rankers.fusion.signals import (
    age,
    answers,
    encoder,
    links,
    position,
    rarity,
    spelling,
    state,
    tags,
    vectors,
    words,
)
from reranker.rankers.interface import Retrieval

FAMILIES = {
    "words": words,
    "rarity": rarity,
    "spelling": spelling,
    "vectors": vectors,
    "encoder": encoder,
    "answers": answers,
    "tags": tags,
    "age": age,
    "state": state,
    "links": links,
    "position": position,
}
NAMES = tuple(f"{family}.{name}" for family, module in FAMILIES.items() for name in module.NAMES)
COLUMNS = {name: at for at, name in enumerate(NAMES)}
# Their shipped weights count only as far as time matters on the forum.
TIME_SIGNALS = (*(f"age.{name}" for name in age.NAMES), "state.log_quiet", "state.just_active")
COSINES = [COLUMNS[f"encoder.{name}"] for name in encoder.COSINES]

# One row for each candidate, and one column for each of `NAMES`.
Signals = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Measured:
    """A query's candidates, with their signals."""

    query: Query
    ids: Sequence[str]
    signals: Signals

    @classmethod
    def of(cls, found: Retrieval, unrelated: float) -> Self:
        evidence = Evidence.of(found)
        return cls(found.query, evidence.ids, signals_of(evidence, unrelated))

    @property
    def id(self) -> str:
        return self.query.question.id


def signals_of(evidence: Evidence, unrelated: float = 0.0) -> Signals:
    """The encoder's cosine of `unrelated` texts is moved to 0, since encoders differ widely."""
    signals = np.zeros((len(evidence), len(NAMES)), np.float32)
    for family, module in FAMILIES.items() if len(evidence) else ():
        for name, values in module.measure(evidence).items():
            signals[:, COLUMNS[f"{family}.{name}"]] = values
    if unrelated and signals[:, COSINES].any():
        signals[:, COSINES] = (signals[:, COSINES] - unrelated) / (1 - unrelated)
    return signals


def likeness(signals: Signals, copies: float = 0) -> Array:
    """How alike the texts are, up to 1, whatever the other candidates and the weights.

    One with the query's very title or words gets at least `copies`.
    """
    whole, title, covered, cosine, title_cosine, near_copy = (
        signals[:, COLUMNS[name]].astype(float)
        for name in (
            *("encoder.cosine", "encoder.title_cosine", "words.asked_title_covered"),
            *("words.cosine", "words.title_cosine", "words.near_copy"),
        )
    )
    alike = (np.maximum(cosine, title_cosine) + covered) / 2
    if whole.any():
        alike = 0.375 * (whole + title) + 0.25 * covered
    floored: Array = np.where(near_copy > 0.999, np.maximum(alike, copies), alike)
    return floored
