"""Sweeping a forum for duplicates that nobody has linked."""

from collections import defaultdict
from collections.abc import Sequence

from indexer.forum import Forum
from reranker.answers import Scored, answers
from reranker.fusion.model import Fusion
from reranker.groups import groups_of
from reranker.retrieved import replayed

# How nearly as similar as its best hit a question must be to that hit's keeper, to join the group.
_NEARLY = 0.9
_HITS = 10

Proposals = dict[str, list[tuple[str, float]]]


def sweep(forum: Forum, model: Fusion, ids: Sequence[str], threshold: float) -> Proposals:
    """For each question to keep, its likely duplicates among `ids`, with their probabilities.

    `ids` come oldest first. Each is one query, and joins one group at most. It must itself be like
    the question to keep, so that A like B and B like C never put A and C together.
    """
    edges = forum.store.links.pairs()
    judged = {frozenset((edge.id, edge.other)) for edge in edges}
    known = groups_of((edge.id, edge.other) for edge in edges if edge.kind == "duplicate")
    groups: Proposals = defaultdict(list)
    keepers: dict[str, str] = {}
    for batch in replayed(forum, ids, "Looking for duplicates"):
        for query, hits in zip(batch.queries, answers(model, batch, _HITS), strict=True):
            asked = query.question.id
            unjudged = [
                hit
                for hit in hits
                if frozenset((asked, hit.id)) not in judged and hit.id not in known.get(asked, ())
            ]
            if not unjudged or (unjudged[0].similarity or 0) < model.least_similarity:
                continue
            if (probability := unjudged[0].probability or 0) >= threshold:
                keepers[asked] = _keeper(unjudged, keepers)
                groups[keepers[asked]].append((asked, probability))
    by_probability = {
        keeper: sorted(members, key=lambda member: -member[1]) for keeper, members in groups.items()
    }
    return dict(sorted(by_probability.items(), key=lambda group: -group[1][0][1]))


def _keeper(hits: Sequence[Scored], keepers: dict[str, str]) -> str:
    best = hits[0]
    least = _NEARLY * (best.similarity or 0)
    close = {hit.id for hit in hits if (hit.similarity or 0) >= least}
    return keepers[best.id] if keepers.get(best.id) in close else best.id
