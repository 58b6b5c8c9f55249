"""The one scoring path: retrieve, rank and classify.

A live query, the sweep, a comment, fitting and `evaluate` all come through here, so what is
measured is what is served.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from indexer.corpus.history import Places
from indexer.retrievers import pool
from indexer.retrievers.query import Query
from indexer.storage.columns import ALWAYS
from indexer.storage.forum import Forum
from reranker.candidates import Candidates
from reranker.duplicates.classifier import leads_of
from reranker.duplicates.thresholds import Setting
from reranker.features import COLUMNS, Features
from reranker.models import Models, stored_models
from reranker.numerics import Array, sigmoid
from reranker.rankers.interface import Ranker, Scores

Verdict = Literal["duplicate", "related", "nothing similar"]
VERDICTS: tuple[Verdict, ...] = ("duplicate", "related", "nothing similar")
# The similarity from which a hit is related.
RELATED = 0.4
# A question's verdict goes by so many hits, however many are shown.
TOP = 10


@dataclass(frozen=True)
class Request:
    """The best `k` hits by a `ranker`, which is by default the index's own `fusion`.

    With a `retriever`, the ranker reorders its first `depth` hits in place of its usual ones.
    """

    ranker: Ranker | None = None
    k: int = TOP
    depth: int = TOP
    retriever: str | None = None
    setting: Setting = Setting()  # noqa: RUF009


class Hit(NamedTuple):
    """The candidate at a `place`. It has a `probability` where the ranker has a classifier.

    `features` and `lead` are what the duplicate classifier read, and `log_odds` what it gave.
    """

    id: str
    place: int
    score: float
    similarity: float
    probability: float | None
    verdict: Verdict
    features: Features
    lead: float
    log_odds: float


@dataclass(frozen=True)
class Scored:
    """A query's best `hits` in order, and the `threshold` that their probabilities had to pass."""

    query: Query
    models: Models
    candidates: Candidates
    scores: Scores
    hits: Sequence[Hit]
    threshold: float | None

    @property
    def verdict(self) -> Verdict:
        """That of the strongest hit, so weak ones never add up."""
        verdicts = (hit.verdict for hit in self.hits[:TOP])
        return min(verdicts, key=VERDICTS.index, default="nothing similar")

    @property
    def probability(self) -> float:
        """That of the likeliest hit. The question is flagged if this passes the threshold."""
        return max((hit.probability or 0.0 for hit in self.hits[:TOP]), default=0.0)

    def plausibilities(self, hits: Sequence[Hit]) -> Array:
        """What the gate of `--confirm` makes of some of the hits. There must be at least one."""
        features = np.array([hit.features for hit in hits])
        return self.models.gate(self.query.form).plausibilities(features)


def score(forum: Forum, queries: Sequence[Query], request: Request) -> list[Scored]:
    """Call it in a snapshot of the forum. There are at least `TOP` hits, if so many are found."""
    models = stored_models(forum)
    ranker, k = request.ranker or models.fusion, max(request.k, TOP)
    stage = ranker.first_stage(k, request.depth)
    if request.retriever:
        stage = request.retriever, request.depth
    batch = [Candidates.retrieve(forum, query, *stage) for query in queries]
    return rank_and_classify(batch, ranker, models, k, request.setting)


def rank_and_classify(
    batch: Sequence[Candidates],
    ranker: Ranker,
    models: Models,
    k: int = TOP,
    setting: Setting = Setting(),  # noqa: B008
) -> list[Scored]:
    """The rest of `score`, for candidates that have been retrieved."""
    return [
        _classified(candidates, scores, ranker, models, k, setting)
        for candidates, scores in zip(batch, ranker.rank(batch), strict=True)
    ]


def _classified(
    candidates: Candidates, scores: Scores, ranker: Ranker, models: Models, k: int, setting: Setting
) -> Scored:
    assert candidates.forum and candidates.query
    corpus, query = candidates.forum.corpus, candidates.query
    best = np.array(scores.best(k), np.intp)
    rows, features = candidates.rows[best], candidates.features[best]
    probabilities = None if scores.probabilities is None else scores.probabilities[best]
    threshold, (leads, log_odds) = ranker.threshold, np.zeros((2, len(rows)))
    if ranker.is_classified:
        for among, held, places in _pools_of(candidates, best):
            own_leads = leads_of(among.features @ models.fusion.vector(query.form))
            features[held], leads[held] = among.features[places], own_leads[places]
            log_odds[held] = _log_odds(among, own_leads, models)[places]
        probabilities, threshold = sigmoid(log_odds), models.threshold(query.form, setting)
    similarities = features[:, COLUMNS["text.similarity"]]
    is_flagged = np.zeros(len(rows), bool)
    if probabilities is not None and threshold is not None:
        if len(rejected := query.past(corpus).rejected()):
            probabilities = np.where(np.isin(rows, rejected), 0.0, probabilities)
        # A question can't repeat a newer one.
        is_flagged = (probabilities > threshold) & (corpus.metadata["time"][rows] < query.time)
    verdicts = np.where(is_flagged, 0, np.where(similarities >= RELATED, 1, 2)).tolist()
    hits = map(
        Hit,
        *(corpus.ids(rows), best.tolist(), scores.values[best].tolist(), similarities.tolist()),
        [None] * len(rows) if probabilities is None else probabilities.tolist(),
        map(VERDICTS.__getitem__, verdicts),
        features,
        leads.tolist(),
        log_odds.tolist(),
    )
    return Scored(query, models, candidates, scores, list(hits), threshold)


def _pools_of(
    candidates: Candidates, best: Places
) -> Iterator[tuple[Candidates, Places | slice, Places]]:
    """Each pool to classify hits in, which of the `best` it is for, and their places there.

    Some features compare a candidate with the others. Classifying it in the usual pool of older
    questions gives a pair the same probability with any ranker, any `k`, and whatever has been
    asked since.
    """
    query = candidates.query
    assert candidates.forum and query
    retriever, size = candidates.source
    if retriever == "pool" and size <= pool.FROM_EACH and query.scope.before <= query.time:
        yield candidates, slice(None), best
        return
    older = replace(query, scope=query.scope.between(ALWAYS, query.time))
    usual = Candidates.retrieve(candidates.forum, older, "pool", TOP)
    is_same = candidates.rows[best, None] == usual.rows
    held, places = is_same.nonzero()
    yield usual, held, places
    if len(others := np.flatnonzero(~is_same.any(axis=1))):
        yield candidates, others, best[others]


def _log_odds(candidates: Candidates, leads: Array, models: Models) -> Array:
    """Known duplicates of each other tell of one problem, so they share their highest."""
    assert candidates.query
    log_odds = models.classifier(candidates.query.form).log_odds(candidates.features, leads)
    groups = candidates.neighbours.groups
    np.maximum.at(log_odds, groups, log_odds.copy())
    shared: Array = log_odds[groups]
    return shared
