"""Replaying stored questions to get their pooled candidates, which is most of a fit's time."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from indexer.batches import batched
from indexer.progress import track
from indexer.retrievers import pool
from indexer.retrievers.query import Form, Query, stored_queries
from indexer.storage.forum import Forum
from indexer.vectors.faiss_index import Hits
from indexer.workers import Shared, Workers
from reranker.candidates import Candidates

_BATCH = 25
_KEPT = "ids", "features", "neighbours"
_SOURCE = "pool", pool.FROM_EACH


def replayed_pools(
    forum: Forum, ids: Sequence[str], form: Form, workers: Workers | None
) -> Iterator[Candidates]:
    """Each question's candidates when it was asked. Their ids and features outlast any snapshot."""
    batches = batched(track(ids, "Replaying past questions" if ids else "", len(ids)), _BATCH)
    work = partial(_replay, form)
    # Only this process has a search server's credentials.
    if workers and workers.is_local and not forum.engine:
        jobs, shared = ((None, batch) for batch in batches), Shared(_open, forum.generation)
        results = (result for _, result in workers.map(work, jobs, shared, forum))
    else:
        results = (work(forum, batch) for batch in batches)
    for result in results:
        for query, hits, known in result:
            candidates = Candidates.of(forum, query, hits, _SOURCE)
            vars(candidates).update(known)
            yield candidates


def _open(generation: Path) -> Forum:
    return Forum(generation, owner="")


def _replay(
    form: Form, forum: Forum, ids: Sequence[str]
) -> list[tuple[Query, Hits, dict[str, Any]]]:
    result = []
    with forum.snapshot():
        for query in stored_queries(forum, ids, form):
            hits = pool.search(forum, query, pool.FROM_EACH)
            found = Candidates.of(forum, query, hits, _SOURCE)
            result.append((query, hits, {name: getattr(found, name) for name in _KEPT}))
    return result
