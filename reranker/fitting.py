"""The one fit: from a forum's labels to its ranker, its classifiers and their thresholds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from indexer.retrievers.query import FORMS, Form
from reranker.duplicates.classifier import LabelledHits, leads_of
from reranker.duplicates.thresholds import Setting, quantiles_of
from reranker.features import NAMES, Features
from reranker.models import Models, shipped_models
from reranker.rankers.fusion.model import Fusion
from reranker.rankers.fusion.training import MOST_QUERIES, fit_to_forum
from reranker.rankers.labels import Labels
from reranker.scoring import Scored, rank_and_classify

FEWEST_LABELS = 30
# How many of the newest unlinked questions set the thresholds. Half typed, each must be encoded.
SAMPLES: dict[Form, int] = {"whole": 800, "title": 600, "half typed": 250}
# With fewer older questions than this, a best hit says nothing of the forum to come.
_FEWEST_CANDIDATES = 20
_HITS_LEARNT, _MOST_REVIEWED = 3, 600
_L2 = 3.0
# One of `LabelledHits`.
_Row = tuple[Features, float, bool, float, bool]


def fit(labels: Labels, setting: Setting = Setting()) -> Models:  # noqa: B008
    """Whatever the forum has too few labels for stays as it is shipped."""
    shipped, fusion = shipped_models(labels.forum), fit_to_forum(labels)
    queries = min(len(labels.gold), MOST_QUERIES["whole"])
    models = replace(shipped, fusion=fusion, queries=queries, setting=setting)
    if labels.count >= FEWEST_LABELS:
        classifiers = {
            form: shipped.classifier(form).fitted(labelled_hits(labels, fusion, form), _L2)
            for form in FORMS[:2]
        }
        models = replace(models, classifiers=classifiers, calibrated=True)
    return with_thresholds(labels, models)


def with_thresholds(labels: Labels, models: Models) -> Models:
    shipped = shipped_models(labels.forum)
    samples = {form: calibration_sample(labels, models, form) for form in FORMS}
    quantiles, gate_quantiles = {}, {}
    for form, sample in samples.items():
        plausible = [float(each.plausibilities(each.hits).max()) for each in sample]
        quantiles[form] = quantiles_of([s.probability for s in sample], shipped.quantiles[form])
        gate_quantiles[form] = quantiles_of(plausible, shipped.gate_quantiles[form])
    sizes = {form: len(sample) for form, sample in samples.items()}
    return replace(models, quantiles=quantiles, gate_quantiles=gate_quantiles, samples=sizes)


def calibration_sample(labels: Labels, models: Models, form: Form) -> list[Scored]:
    """The newest unlinked questions, scored as when they were asked.

    A pair that a moderator has since rejected keeps its probability. It is a known false alarm, and
    without those, each round of reviews would lower the threshold.
    """
    oldest = set(islice(labels.times, _FEWEST_CANDIDATES))
    pools = [
        pool
        for pool in labels.pools(
            (q for q in labels.unlinked(SAMPLES[form]) if q not in oldest), form
        )
        if len(pool) >= _FEWEST_CANDIDATES and pool.query and pool.query.form == form
    ]
    with labels.forum.snapshot():
        return rank_and_classify(pools, models.fusion, models)


def labelled_hits(labels: Labels, fusion: Fusion, form: Form) -> LabelledHits:
    rows = [*_by_links(labels, fusion, form), *_by_reviews(labels, fusion, form)]
    features, leads, duplicate, counts, reviewed = ([row[at] for row in rows] for at in range(5))
    return LabelledHits(
        np.array(features, np.float32).reshape(-1, len(NAMES)),
        *(np.array(leads, float), np.array(duplicate, bool)),
        *(np.array(counts, float), np.array(reviewed, bool)),
    )


def _by_links(labels: Labels, fusion: Fusion, form: Form) -> Iterator[_Row]:
    """The best hits. Only where a forum links its own duplicates does no link mean anything."""
    if len(labels.linked) < FEWEST_LABELS:
        return
    linked, unlinked = list(labels.gold)[-MOST_QUERIES[form] :], labels.unlinked(SAMPLES[form])
    since = labels.times[linked[0]]
    all_unlinked = sum(time >= since and q not in labels.joined for q, time in labels.times.items())
    for ids, count in ((linked, 1.0), (unlinked, all_unlinked / max(len(unlinked), 1))):
        for pool in labels.pools(ids, form):
            [scores], gold = fusion.rank([pool]), labels.gold.get(pool.asked.id, ())
            leads = leads_of(scores.values)
            for at in scores.best(_HITS_LEARNT):
                yield pool.features[at], leads[at], pool.ids[at] in gold, count, False


def _by_reviews(labels: Labels, fusion: Fusion, form: Form) -> Iterator[_Row]:
    for pool in labels.pools(list(labels.reviewed)[-_MOST_REVIEWED:], form):
        leads = leads_of(fusion.rank([pool])[0].values)
        for at, hit in enumerate(pool.ids):
            if (duplicate := labels.reviewed[pool.asked.id].get(hit)) is not None:
                yield pool.features[at], leads[at], duplicate, 1.0, True


def description(models: Models) -> str:
    if models.calibrated:
        return f"fusion was trained and calibrated on {models.queries:,} labelled questions."
    return (
        f"Too few labels to calibrate fusion: it has {models.queries} labelled questions, and "
        f"needs {FEWEST_LABELS}. Its probabilities are those of other forums."
    )
