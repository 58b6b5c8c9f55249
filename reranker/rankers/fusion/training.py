"""Fitting `fusion` to a forum: to how much time matters there, and then to its labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from indexer.retrievers.query import Form
from indexer.storage.forum import Forum
from indexer.vectors.profile import Profiler
from indexer.workers import Workers
from reranker.numerics import Array
from reranker.rankers.fusion import listwise, pair_model
from reranker.rankers.fusion.listwise import Labelled
from reranker.rankers.fusion.model import Fusion, named, prior, stored_fusion, unrelated_cosine
from reranker.rankers.fusion.pools import Pools
from reranker.rankers.fusion.signals import NAMES, TIME_SIGNALS, Measured, likeness
from reranker.rankers.interface import Ranker, Training
from reranker.rankers.lessons import Lessons

# A few dozen weights gain nothing from more, and the newest are the most like tomorrow's.
MOST_QUERIES: dict[Form, int] = {"whole": 1000, "title": 600, "half typed": 200}
NEWEST = 1000
_STEP = "Training fusion"
# Where time does not matter at all, and where it matters as on an issue tracker.
_TIMELESS, _TIMELY = 1.0, 1.7
_NEAR_COPIES = 0.25
# With few near copies to go by, the estimate is drawn to the middle by this many.
_DOUBT = 20
# Word vectors are tuned on titles against bodies. With no bodies, the default encoder stands in.
_UNTUNED = {"vectors": 0.25, "encoder": 3.0}
# Nothing is known of another encoder, so there these count alike, in place of all text signals.
_EVEN = dict.fromkeys(("words.bm25", "spelling.title_trigrams", "encoder.cosine"), 4.0)
_OF_TEXT = ("words", "rarity", "spelling", "vectors", "encoder")


def fit(name: str, training: Training) -> Ranker:
    if lessons := training.lessons:
        return taught(lessons, pools_of(lessons.forum))
    return pair_model.train(training)


def load(name: str, folder: Path, device: str) -> Ranker:
    return pair_model.read(folder)


def ready(name: str, forum: Forum) -> Ranker:
    return stored_fusion(forum)


def pools_of(forum: Forum, workers: Workers | None = None) -> Pools:
    encoder = forum.profiler.encoder
    return Pools(forum, unrelated_cosine(encoder) if encoder else 0.0, workers)


def taught(lessons: Lessons, pools: Pools) -> Fusion:
    newest = pools.of(list(lessons.times)[-NEWEST:], "whole", _STEP)
    start = timed(_shipped_for(lessons.forum.profiler), time_matters(newest, lessons.times))
    titles = labelled(lessons, pools, "title") + labelled(lessons, pools, "half typed")
    whole = listwise.fit_by_cross_validation(labelled(lessons, pools, "whole"), start.vector())
    return replace(
        start,
        weights=named(whole),
        title_weights=named(listwise.fit_by_cross_validation(titles, start.vector("title"))),
        queries=min(len(lessons.gold), MOST_QUERIES["whole"]),
        relevant=lessons.relevant,
        unrelated=pools.unrelated,
    )


def _shipped_for(profiler: Profiler) -> Fusion:
    model = prior(bool(profiler.encoder))
    if not profiler.encoder or profiler.vocabulary.has_bodies:
        return model
    families = [name.partition(".")[0] for name in NAMES]
    if profiler.encoder.is_default:
        return _scaled(model, np.array([_UNTUNED.get(family, 1) for family in families]))
    model = _scaled(model, np.where(np.isin(families, _OF_TEXT), 0.0, 1.0))
    return replace(
        model, weights={**model.weights, **_EVEN}, title_weights={**model.title_weights, **_EVEN}
    )


def labelled(lessons: Lessons, pools: Pools, form: Form) -> list[Labelled]:
    return [
        Labelled(pool.signals, np.array([hit in lessons.gold[pool.id] for hit in pool.ids]))
        for pool in pools.of(list(lessons.gold)[-MOST_QUERIES[form] :], form, _STEP)
    ]


def timed(model: Fusion, matters: float) -> Fusion:
    return replace(_scaled(model, time_scale(matters)), time_matters=matters)


def _scaled(model: Fusion, factors: Array) -> Fusion:
    whole, title = (named(model.vector(form) * factors) for form in ("whole", "title"))
    return replace(model, weights=whole, title_weights=title)


def time_scale(matters: float) -> Array:
    return np.where(np.isin(NAMES, TIME_SIGNALS), matters, 1.0)


def time_matters(pools: Sequence[Measured], times: Mapping[str, int]) -> float:
    """From 0 to 1, by how closely questions follow their near copies. It needs no labels."""
    closeness, count = closeness_in_time(pools, times)
    measured = float(np.interp(closeness, [_TIMELESS, _TIMELY], [0, 1]))
    return round((count * measured + _DOUBT * 0.5) / (count + _DOUBT), 2)


def closeness_in_time(pools: Sequence[Measured], times: Mapping[str, int]) -> tuple[float, int]:
    """The mean of -log(the share of older questions that lie between), and of how many pairs.

    It is 1 where a near copy is as likely to be any older question. Double posts are left out.
    """
    named = {question for pool in pools for question in (pool.id, *pool.ids)}
    places = {question: at for at, question in enumerate(times) if question in named}
    pairs = [
        (alike.max(), places[pool.id], places[pool.ids[int(alike.argmax())]])
        for pool in pools
        for alike in [likeness(pool.signals)]
        if pool.ids[int(alike.argmax())] in places
    ]
    pairs = sorted((pair for pair in pairs if pair[1] - pair[2] > 1), reverse=True)
    nearest = pairs[: int(len(pairs) * _NEAR_COPIES)]
    logs = [-np.log((asked - found - 1) / asked) for _, asked, found in nearest]
    return float(np.mean(logs or 1)), len(logs)
