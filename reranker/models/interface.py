"""What every model that scores pairs of questions offers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from indexer.records import Question
from reranker.shortlist import Example, Shortlist


@dataclass(frozen=True)
class Training:
    """What a model may learn from.

    `dev` stops training early and may be empty. `texts` gives unlabelled questions, afresh at each
    call. `vectors` is a word2vec or GloVe file to start from. Only `fusion` uses `encoder`.
    word2vec reads at most `word_budget` words, over all its epochs.
    """

    train: Sequence[Example]
    dev: Sequence[Example] = ()
    texts: Callable[[], Iterable[Question]] = tuple
    vectors: Path | None = None
    language: str = "english"
    encoder: str | None = None
    seed: int = 0
    device: str = "auto"
    word_budget: int = 10_000_000


class PairModel(Protocol):
    @property
    def name(self) -> str:
        """The full name, such as `nn-idf-100`."""

    @property
    def threshold(self) -> float:
        """The probability from which a pair is called relevant."""

    def probabilities(self, shortlists: Sequence[Shortlist]) -> list[NDArray[np.float64]]:
        """For each shortlist, the probability that each candidate is relevant."""

    def write(self, folder: Path) -> None:
        """Put the model's own files in an empty folder."""


@runtime_checkable
class Attending(Protocol):
    def attention(self, query: Question, candidate: Question) -> list[tuple[str, float]]:
        """The words of the query that the model read, in order, with weights that sum to 1."""
