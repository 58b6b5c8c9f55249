"""The hits of every other retriever, pooled."""

from dataclasses import replace

from indexer.engines.interface import Hit
from indexer.retrievers import engine, nearest
from indexer.retrievers.query import Query
from indexer.storage.forum import ALWAYS, Forum, spaces_of

_FROM_EACH = 30
# Many duplicates follow their original closely, so the latest questions get a search of their own.
_LATEST, _FROM_LATEST = 400, 15
_LEADERS, _MOST_DUPLICATES = 10, 30


def search(forum: Forum, query: Query, k: int) -> list[Hit]:
    """BM25's hits, then the nearest vectors, then the best ones' known duplicates.

    There are `k` or more from each, so the pool is larger than `k`. A score is 1 / its place.
    """
    size, spaces, latest_time = max(k, _FROM_EACH), spaces_of(forum.profiler), query.past.latest
    since = forum.store.time_of_newest(latest_time + 1, skipping=_LATEST) or ALWAYS
    latest = replace(query, scope=query.scope.between(since, latest_time + 1))
    rankings, of_latest = [engine.best_for(forum, query.pool_words, query.scope, size)], []
    # The encoder's space comes last, since the query may still be with the encoder.
    for space in spaces:
        rankings.append(nearest.search(space, forum, query, size))
        of_latest.append(nearest.search(space, forum, latest, _FROM_LATEST))
    leaders = {hit.row for hits in rankings for hit in hits[:_LEADERS]}
    rows = dict.fromkeys(hit.row for hits in rankings + of_latest for hit in hits)
    known = query.past.duplicates(leaders)
    duplicates = [row for row in known if row not in rows and query.scope.allows(row)]
    pooled = [*rows, *duplicates[:_MOST_DUPLICATES]]
    return [Hit(row, 1 / place) for place, row in enumerate(pooled, 1)]
