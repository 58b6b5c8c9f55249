"""The highest cosines in one of the FAISS indices."""

from indexer.engines.interface import Hit
from indexer.errors import AskalikeError
from indexer.retrievers.query import Query
from indexer.storage.forum import Forum, spaces_of
from indexer.storage.vector_search import Space


def require_space(forum: Forum, space: Space) -> None:
    if space not in spaces_of(forum.profiler):
        raise AskalikeError("The index has no encoder. Run `askalike rebuild --encoder NAME`.")


def search(space: Space, forum: Forum, query: Query, k: int) -> list[Hit]:
    require_space(forum, space)
    scope = query.scope
    size = k + len(scope.excluded)
    limits = scope.since, scope.before, scope.allowed
    profile = query.wording if space == "words" else query.profile
    hits = forum.vectors.nearest(space, profile, size, *limits)
    return [Hit(row, cosine) for cosine, row in hits if row not in scope.excluded][:k]
