"""Fitting `fusion` to a forum: to how much time matters there, and then to its labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer.retrievers.query import Form
from reranker.candidates import Candidates
from reranker.features import COLUMNS, NAMES, by_name
from reranker.numerics import Array
from reranker.rankers.fusion import listwise, pair_model
from reranker.rankers.fusion.listwise import LabelledList
from reranker.rankers.fusion.model import Fusion, prior_for
from reranker.rankers.interface import Ranker, Training
from reranker.rankers.labels import Labels

# A few dozen weights gain nothing from more, and the newest are the most like tomorrow's.
MOST_QUERIES: dict[Form, int] = {"whole": 800, "title": 400, "half typed": 100}
# The features that `fusion` weighs. The others paid only inside the text models.
RANKED = np.array([not name.startswith(("information.", "details.")) for name in NAMES])
# A forum's links can't teach that a copy comes first, since few copies get linked.
_L2 = np.where(np.array(NAMES) == "text.near_copy", np.inf, 3.0)

_NEWEST = 800
_OF_TIME = np.array([name.startswith("age.") or name == "state.log_quiet" for name in NAMES])
# The closeness at which time does not matter at all, and at which it does as on an issue tracker.
_TIMELESS, _TIMELY = 1.0, 1.7
_NEAR_COPIES = 0.25
# With few near copies to go by, the estimate is drawn to the middle as if by this many.
_PSEUDO_COUNT = 20


def fit(name: str, training: Training) -> Ranker:
    return fit_to_forum(training.labels) if training.labels else pair_model.train(training)


def load(name: str, folder: Path, device: str) -> Ranker:
    return pair_model.read(folder)


def fit_to_forum(labels: Labels) -> Fusion:
    profiler = labels.forum.profiler
    shipped = prior_for(profiler)
    matters = time_matters(labels.pools(labels.unlinked(_NEWEST), "whole"))
    titles = labelled(labels, "title") + labelled(labels, "half typed")

    def fitted(form: Form, lists: Sequence[LabelledList]) -> dict[str, float]:
        return by_name(listwise.fit(lists, shipped.vector(form) * time_scale(matters), _L2))

    return Fusion(fitted("whole", labelled(labels, "whole")), fitted("title", titles), matters)


def labelled(labels: Labels, form: Form) -> list[LabelledList]:
    return [
        LabelledList(
            pool.features * RANKED,
            np.array([hit in labels.gold[pool.asked.id] for hit in pool.ids]),
        )
        for pool in labels.pools(list(labels.gold)[-MOST_QUERIES[form] :], form)
    ]


def time_scale(matters: float) -> Array:
    return np.where(_OF_TIME, matters, 1.0)


def time_matters(pools: Sequence[Candidates]) -> float:
    """From 0 to 1, by how closely questions follow their near copies. It needs no labels."""
    closeness, count = closeness_in_time(pools)
    measured = float(np.interp(closeness, [_TIMELESS, _TIMELY], [0, 1]))
    return round((count * measured + _PSEUDO_COUNT * 0.5) / (count + _PSEUDO_COUNT), 2)


def closeness_in_time(pools: Sequence[Candidates]) -> tuple[float, int]:
    """The mean of -log(the share of older questions that lie between), and of how many pairs.

    It is 1 where a near copy is as likely to be any older question. Double posts are left out.
    """
    pairs = []
    for pool in pools:
        assert pool.forum and pool.query
        alike, corpus = pool.features[:, COLUMNS["text.similarity"]], pool.forum.corpus
        times = [pool.query.time, corpus.metadata["time"][pool.rows[alike.argmax()]]]
        asked, found = corpus.timeline.searchsorted(times).tolist()
        pairs += [(alike.max(), asked, found)] if asked - found > 1 else []
    nearest = sorted(pairs, reverse=True)[: int(len(pairs) * _NEAR_COPIES)]
    logs = [-np.log((asked - found - 1) / asked) for _, asked, found in nearest]
    return float(np.mean(logs or 1)), len(logs)
