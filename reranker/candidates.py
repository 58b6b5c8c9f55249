"""A question and the candidates to score against it: what every ranker is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from indexer.corpus.column import Rows
from indexer.records import Question
from indexer.retrievers import RETRIEVERS
from indexer.retrievers.query import Query
from indexer.storage.forum import Forum
from indexer.vectors.faiss_index import Hits
from reranker.features import Features, features_of
from reranker.features.comparison import Comparison
from reranker.groups import Neighbours
from reranker.numerics import Array

T = TypeVar("T")


class Lazy(Sequence[T]):
    """A sequence that is made at first use, since many rankers never read it."""

    def __init__(self, make: Callable[[], Sequence[T]]) -> None:
        self._make = make

    @cached_property
    def _items(self) -> Sequence[T]:
        return self._make()

    def __getitem__(self, at: Any) -> Any:
        return self._items[at]

    def __len__(self) -> int:
        return len(self._items)


@dataclass(frozen=True)
class Candidates:
    """The question that is `asked`, and the `questions` to score, in the retriever's order.

    `ranks` are the retriever's own positions, from 1, or None for pairs that no engine ranked.
    Those that were retrieved from a `forum` also have its `query`, their `rows` and the retriever's
    `scores`. Their texts and features are read at first use, so use them in the same snapshot.
    """

    asked: Question
    questions: Sequence[Question]
    ranks: Sequence[int] | None = None
    forum: Forum | None = None
    query: Query | None = None
    rows: Rows = field(default_factory=lambda: np.empty(0, np.int64), compare=False)
    scores: Array | None = field(default=None, compare=False)
    # The retriever, and how many hits were asked of it.
    source: tuple[str, int] = ("", 0)

    @classmethod
    def retrieve(cls, forum: Forum, query: Query, retriever: str, k: int) -> Self:
        return cls.of(forum, query, RETRIEVERS[retriever](forum, query, k), (retriever, k))

    @classmethod
    def of(cls, forum: Forum, query: Query, hits: Hits, source: tuple[str, int]) -> Self:
        rows, scores = hits

        def texts() -> list[Question]:
            stored = forum.store.questions(ids := forum.corpus.ids(rows))
            return [forum.profiler.leaks.hide(stored[id]) for id in ids]

        ranks = range(1, len(rows) + 1)
        return cls(query.question, Lazy(texts), ranks, forum, query, rows, scores, source)

    def __len__(self) -> int:
        return len(self.rows if self.forum else self.questions)

    @cached_property
    def ids(self) -> list[str]:
        return self.forum.corpus.ids(self.rows) if self.forum else [q.id for q in self.questions]

    @cached_property
    def features(self) -> Features:
        """Only candidates from a forum have them."""
        assert self.forum and self.query
        profiler, corpus, query = self.forum.profiler, self.forum.corpus, self.query
        profiles, past = corpus.profiles(self.rows), query.past(corpus)
        known = self.rows, past, self.neighbours
        return features_of(Comparison(profiler, self.asked, query.profile, profiles, *known))

    @cached_property
    def neighbours(self) -> Neighbours:
        assert self.forum and self.query
        return Neighbours(self.query.past(self.forum.corpus), self.rows)
