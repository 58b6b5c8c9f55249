"""Sweeping a forum for duplicates that nobody has linked."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from indexer.batches import batched
from indexer.corpus.history import Past
from indexer.progress import track
from indexer.retrievers.query import Scope, stored_queries
from indexer.storage.forum import Forum
from reranker.confirming import Plausible, plausible
from reranker.scoring import VERDICTS, Hit, Request, Scored, score

_BATCH = 64

# For each question to keep, its likely duplicates, each with its own hit on the one to keep.
Proposals = dict[str, list[tuple[str, Hit]]]
# Narrows the questions that may be hits. It is called in the snapshot that is searched.
Narrowing = Callable[[Scope], Scope]


class Proposal(NamedTuple):
    """A question and a hit among the older ones."""

    newer: str
    hit: Hit


def sweep(
    forum: Forum, ids: Sequence[str], request: Request, narrow: Narrowing = replace
) -> Proposals:
    """Group those of `ids`, which come oldest first, that are flagged. The likeliest come first.

    Each joins its best older duplicate that is itself kept. So A like B and B like C never put A
    and C together.
    """
    groups: Proposals = defaultdict(list)
    keepers: dict[str, str] = {}
    for scored in _asked(forum, ids, request, narrow):
        flagged = _unsettled(forum, scored, "duplicate")
        is_crowded = all(hit.verdict == "duplicate" for hit in scored.hits)
        if is_crowded and flagged and all(hit.id in keepers for hit in flagged):
            # Among many copies, the one that is kept may be none of the best hits.
            members = [member for hit in flagged for member, _ in groups[keepers[hit.id]]]
            scope = scored.query.scope
            excluded = scope.excluded.union(forum.corpus.rows_of(set(members)).tolist())
            [again] = score(
                forum, [replace(scored.query, scope=replace(scope, excluded=excluded))], request
            )
            flagged = _unsettled(forum, again, "duplicate")
        if hit := max((h for h in flagged if h.id not in keepers), key=_strength, default=None):
            groups[hit.id].append((scored.query.question.id, hit))
            keepers[scored.query.question.id] = hit.id
    return _likeliest_first(groups)


def plausible_among(
    forum: Forum, ids: Sequence[str], request: Request, narrow: Narrowing = replace
) -> dict[str, Plausible]:
    """Those of `ids` to ask a language model about, each with hits that are still unsettled."""
    return {
        scored.query.question.id: question
        for scored in _asked(forum, ids, request, narrow)
        if (
            question := plausible(
                forum, scored, request.setting, _unsettled(forum, scored, *VERDICTS)
            )
        )
    }


def grouped(forum: Forum, duplicates: Mapping[str, Hit]) -> Proposals:
    """Group questions, oldest first, by the hit that a language model confirmed for each.

    If one fix resolves A and B, and B and C, it resolves all three. So C joins A's group, unless
    a moderator has told those two apart.
    """
    groups: Proposals = defaultdict(list)
    keepers: dict[str, str] = {}
    for id, hit in duplicates.items():
        keeper = keepers.get(hit.id, hit.id)
        review = forum.store.reviews.of_pair(id, keeper)
        keepers[id] = hit.id if review and not review.duplicate else keeper
        groups[keepers[id]].append((id, hit))
    return _likeliest_first(groups)


def queue(forum: Forum, ids: Sequence[str]) -> list[Proposal]:
    """What to ask a moderator: each question with its likeliest older hit, the likeliest first.

    One that is a known duplicate of an older one is left out. Once a moderator has rejected a pair
    of it, it comes back only with a hit that is flagged.
    """
    proposals, corpus = [], forum.corpus
    for scored in _asked(forum, ids, Request(), replace):
        assert scored.query.row is not None
        times, today = corpus.metadata["time"], Past(corpus, corrected=True)
        if any(times[row] < scored.query.time for row in today.duplicates([scored.query.row])):
            continue
        was_reviewed = (times[scored.query.past(corpus).rejected()] < scored.query.time).any()
        if hits := _unsettled(forum, scored, *VERDICTS[: 1 if was_reviewed else 2]):
            proposals.append(Proposal(scored.query.question.id, max(hits, key=_strength)))
    return sorted(proposals, key=lambda proposal: -(proposal.hit.probability or 0))


def _strength(hit: Hit) -> tuple[float, float]:
    """Known duplicates share one probability, and the most alike of them is the one to show."""
    return hit.probability or 0, hit.similarity


def _likeliest_first(groups: Proposals) -> Proposals:
    for group in groups.values():
        group.sort(key=lambda member: -(member[1].probability or 0))
    return dict(sorted(groups.items(), key=lambda group: -(group[1][0][1].probability or 0)))


def _asked(
    forum: Forum, ids: Sequence[str], request: Request, narrow: Narrowing
) -> Iterator[Scored]:
    """Each question against the older ones. Use each before taking the next, in its snapshot."""
    for batch in batched(track(ids, "Looking for duplicates", len(ids)), _BATCH):
        with forum.snapshot():
            scope = narrow(Scope())
            queries = [
                replace(query, scope=scope.between(query.scope.since, query.time), hindsight=True)
                for query in stored_queries(forum, batch)
            ]
            yield from score(forum, queries, request)


def _unsettled(forum: Forum, scored: Scored, *verdicts: str) -> list[Hit]:
    """The hits with these verdicts that no link or review has settled."""
    if not (hits := [hit for hit in scored.hits if hit.verdict in verdicts]):
        return []
    own, today = scored.query.row, Past(forum.corpus, corrected=True)
    assert own is not None
    settled = today.group(own).union(
        today.links(np.array([own])).others.tolist(),
        scored.query.past(forum.corpus).rejected().tolist(),
    )
    return [hit for hit in hits if scored.candidates.rows[hit.place] not in settled]
