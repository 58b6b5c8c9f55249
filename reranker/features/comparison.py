"""A query and its candidates as arrays, with the views of them that several features share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.corpus.column import Rows
from indexer.corpus.history import Past
from indexer.records import Question
from indexer.text.bag import ENTRY, NORMS, Bag, Norms, joined
from indexer.text.vocabulary import find
from indexer.vectors.profile import Profile, Profiler, Profiles
from indexer.vectors.unit import Vectors, decoded, unit
from reranker.groups import Neighbours

Values = NDArray[np.floating[Any]]
Places = NDArray[np.intp]


@dataclass(frozen=True)
class Comparison:
    """The `question` that is asked, its profile, and its candidates' profiles.

    A forum adds the candidates' `rows`, its `past` and their `neighbours`. Labelled pairs have
    none of these, and may have the `ranks` that some engine gave.
    """

    profiler: Profiler
    question: Question
    query: Profile
    candidates: Profiles
    rows: Rows = field(default_factory=lambda: np.empty(0, np.int64))
    past: Past | None = None
    neighbours: Neighbours | None = None
    ranks: Sequence[int] | None = None

    def __len__(self) -> int:
        return len(self.candidates.bag)

    @cached_property
    def asked(self) -> Bag:
        return np.frombuffer(self.query.bag, ENTRY)

    @cached_property
    def asked_norms(self) -> np.void:
        norms: np.void = np.frombuffer(self.query.norms, NORMS)[0]
        return norms

    @cached_property
    def norms(self) -> Norms:
        return np.frombuffer(b"".join(self.candidates.norms), NORMS)

    @cached_property
    def shared(self) -> tuple[Bag, Bag, Places]:
        """For each term in common: the query's entry, the candidate's, and which candidate."""
        entries, owners = joined(self.candidates.bag)
        # Most terms are not the query's, and a table of low bits rules them out without a search.
        own, table = np.ascontiguousarray(self.asked["term"]), np.zeros(2**16, bool)
        table[own & 0xFFFF] = True
        likely = np.flatnonzero(table.take(entries["term"] & 0xFFFF))
        places, known = find(own, entries["term"][likely])
        return self.asked.take(places[known]), entries.take(likely[known]), owners[likely[known]]

    def totals(self, owners: Places, values: NDArray[Any]) -> Values:
        """The sum of each candidate's values."""
        return np.bincount(owners, values, len(self)).astype(float, copy=False)

    @cached_property
    def embeddings(self) -> Vectors:
        """The IDF-weighted embeddings of the query and then of each candidate."""
        return decoded([self.query.words, *self.candidates.words])[:, 0]

    @cached_property
    def encoded(self) -> Vectors | None:
        """As `embeddings`, the encoder's vectors: `[:, 0]` of whole texts, `[:, 1]` of titles.

        None without an encoder that can read the question.
        """
        encoder = self.profiler.encoder
        if not (encoder and self.query.encoded and encoder.can_read(self.question.title)):
            return None
        return decoded([self.query.encoded, *self.candidates.encoded], parts=2)


def log_rank(values: Values) -> Values:
    """0 for the highest. Ties share a rank."""
    ranks: Values = np.log1p(len(values) - np.sort(values).searchsorted(values, "right")) / 3
    return ranks


def contrast(vectors: Vectors) -> Values:
    """Each candidate's cosine to the query, once what all candidates have in common is taken away.

    The mean is shrunk, so that one or two candidates still have something left. A text with no
    known word has a zero vector, which stays like nothing.
    """
    centred = unit(vectors - vectors[1:].sum(axis=0) / (len(vectors) + 1))
    cosines: Values = (centred[1:] @ centred[0]) * vectors[1:].any(axis=1) * vectors[0].any()
    return cosines
