"""The hits of every other retriever, pooled."""

import numpy as np

from indexer.corpus.files import SPACES
from indexer.retrievers import bm25, nearest
from indexer.retrievers.query import Keywords, Query
from indexer.storage.forum import Forum
from indexer.text.vocabulary import Vocabulary
from indexer.vectors.faiss_index import Hits

FROM_EACH = 30
# Many duplicates follow their original closely, so the latest questions get a search of their own.
_LATEST, _FROM_LATEST = 400, 15
_LEADERS, _MOST_DUPLICATES = 10, 30
# BM25's time grows with the postings that it reads, and the commonest words tell the least.
_MOST_POSTINGS = 150_000


def search(forum: Forum, query: Query, k: int) -> Hits:
    """BM25's hits, then the nearest vectors, then the best ones' known duplicates.

    There are `k` or more from each, so the pool is larger than `k`. A score is 1 / its place.
    """
    corpus, scope, size = forum.corpus, query.scope, max(k, FROM_EACH)
    past, allowed = query.past(corpus), scope.mask(corpus)
    latest = scope.between(past.time_of_newest(skipping=_LATEST), past.latest + 1)
    keywords = _affordable(query.keywords, forum.profiler.vocabulary)
    rankings, of_latest = [bm25.best_for(forum, query, keywords, allowed, size)[0]], []
    times, latest_times = range(scope.since, scope.before), range(latest.since, latest.before)
    among_latest = latest.mask(corpus)
    for space in SPACES if query.profile.encoded else SPACES[:1]:
        vector = nearest.vector_of(query, space)
        rankings.append(corpus.nearest(space, vector, size, times, allowed)[0])
        of_latest.append(corpus.nearest(space, vector, _FROM_LATEST, latest_times, among_latest)[0])
    rows = dict.fromkeys(np.concatenate(rankings + of_latest).tolist())
    known = past.duplicates(row for ranking in rankings for row in ranking[:_LEADERS].tolist())
    duplicates = [row for row in sorted(known) if row not in rows and allowed[row]]
    pooled = np.array([*rows, *duplicates[:_MOST_DUPLICATES]], np.int64)
    return pooled, 1 / np.arange(1, len(pooled) + 1)


def _affordable(keywords: Keywords, vocabulary: Vocabulary) -> Keywords:
    kept, postings = list[int](), 0
    for at, frequency in enumerate(vocabulary.frequency(keywords.terms).tolist()):
        if postings + frequency <= _MOST_POSTINGS or not kept:
            kept.append(at)
            postings += frequency
    return Keywords(keywords.terms[kept], keywords.weights[kept])
