"""Pairs of questions as rows of numbers, for the models that don't read words in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from indexer.records import Question
from reranker.candidates import Candidates
from reranker.rankers.interface import whole_text
from reranker.rankers.published.lexicon import Lexicon
from reranker.rankers.published.stored import Stored

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Averages:
    """u * v and |u - v| of the two titles' vectors, and then of the two bodies'.

    A field's vector is sum(weight(w) * vector(w)) / number of tokens, and zero without tokens.
    """

    lexicon: Lexicon
    weights: Floats

    @property
    def width(self) -> int:
        return 4 * int(self.lexicon.table.shape[1])

    def embed(self, question: Question) -> Floats:
        return np.stack([self._field(question.title), self._field(question.body)])

    def pair(self, u: Floats, v: Floats) -> Floats:
        return np.concatenate([u * v, np.abs(u - v)], axis=1).ravel()

    def stored(self) -> Stored:
        return self.lexicon.stored() | Stored(arrays={"word_weights": self.weights})

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        lexicon = Lexicon.restore(stored)
        return cls(lexicon, stored.array("word_weights", np.float32, len(lexicon.words)))

    def _field(self, text: str) -> Floats:
        rows = self.lexicon.rows(text)
        return self.weights[rows] @ self.lexicon.table[rows] / np.float32(max(1, len(rows)))


@dataclass(frozen=True)
class Sums:
    """The sum of the first question's word vectors, and then the second's."""

    lexicon: Lexicon

    @property
    def width(self) -> int:
        return 2 * int(self.lexicon.table.shape[1])

    def embed(self, question: Question) -> Floats:
        return np.asarray(self.lexicon.table[self.lexicon.rows(whole_text(question))].sum(axis=0))

    def pair(self, u: Floats, v: Floats) -> Floats:
        return np.concatenate([u, v])

    def stored(self) -> Stored:
        return self.lexicon.stored()

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        return cls(Lexicon.restore(stored))


def idf_weights(lexicon: Lexicon, questions: Iterable[Question]) -> Floats:
    """log(1 + N / (n_w + 1)), over the bodies of distinct questions.

    The title stands in for a missing body, or data without bodies would weigh all words alike.
    """
    distinct = {(question.title, question.body) for question in questions}
    frequencies = np.zeros(len(lexicon.words))
    for title, body in distinct:
        frequencies[list(set(lexicon.rows(body or title)))] += 1
    return np.log1p(len(distinct) / (frequencies + 1)).astype(np.float32)


def feature_rows(features: Averages | Sums, batch: Sequence[Candidates]) -> Floats:
    rows = []
    for candidates in batch:
        query = features.embed(candidates.asked)
        rows += [features.pair(query, features.embed(other)) for other in candidates.questions]
    return np.array(rows, np.float32).reshape(-1, features.width)
