"""The measured pools of a forum's own questions, to learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from indexer.batches import batched
from indexer.progress import track
from indexer.retrievers.query import Form, Query, replayed_queries
from indexer.storage.forum import Forum, Opener
from indexer.workers import Shared, Workers
from reranker.rankers.fusion.signals import Measured
from reranker.rankers.interface import Retrieval

_BATCH = 32


@dataclass(frozen=True)
class Pools:
    """Each is measured once, however many ask for it. `unrelated` is as in `Fusion`.

    `workers` must be this machine's, since they open the forum.
    """

    forum: Forum
    unrelated: float
    workers: Workers | None = None
    _known: dict[tuple[str, Form], Measured] = field(default_factory=dict)

    def of(self, ids: Iterable[str], form: Form, step: str) -> list[Measured]:
        """Each question as it was asked, if it is stored and had anything to find."""
        ids = list(ids)
        if new := [question for question in ids if (question, form) not in self._known]:
            for found in track(self._measured(new, form), step, len(new)):
                self._known[found.id, form] = _with_store(found, self.forum.store)
        return [pool for each in ids if (pool := self._known.get((each, form))) and pool.ids]

    def measure(self, query: Query) -> Measured:
        return Measured.of(Retrieval.of(self.forum, query, "pool", 1), self.unrelated)

    def _measured(self, ids: Sequence[str], form: Form) -> Iterable[Measured]:
        work, batches = partial(_measured, self.unrelated, form), batched(ids, _BATCH)
        if self.workers is None:
            return (pool for batch in batches for pool in work(self.forum, batch))
        shared = Shared(Opener.of(self.forum), self.forum.generation)
        done = self.workers.map(work, ((None, batch) for batch in batches), shared, self.forum)
        return (pool for _, pools in done for pool in pools)


def _measured(unrelated: float, form: Form, forum: Forum, ids: Sequence[str]) -> list[Measured]:
    """Without the store, which can't leave its process."""
    with forum.snapshot():
        pools = map(Pools(forum, unrelated).measure, replayed_queries(forum, ids, form))
        return [_with_store(pool, None) for pool in pools]


def _with_store(pool: Measured, store: Any) -> Measured:
    query = pool.query
    past, encoded = replace(query.past, store=store), partial(bytes, query.encoded())
    return replace(pool, query=replace(query, past=past, encoded=encoded))
