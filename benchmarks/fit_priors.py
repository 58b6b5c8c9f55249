"""Fit the weights and the judge that ship with askalike, on the public forums' training periods.

python -m benchmarks.fit_priors    # rewrites the two priors.json
"""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.forums import SMALL, WITH_LINK_FILES, open_forum
from indexer.retrievers.query import FORMS
from indexer.storage.columns import time_of
from reranker.gold import gold_of, split
from reranker.numerics import logistic_fit
from reranker.rankers.fusion import listwise, model, training
from reranker.rankers.fusion.pools import Pools
from reranker.rankers.fusion.signals import NAMES
from reranker.rankers.lessons import Lessons
from reranker.verdicts import judge, teaching
from reranker.verdicts.clues import CLUES, OWN_CLUES

FORUMS = (*WITH_LINK_FILES, *SMALL)
PULL, JUDGE_PULL = 3.0, 1.0
# So that the large forums do not drown the others.
MOST_FROM_ONE_FORUM = 400
# The share of questions with a duplicate that may be told "nothing similar".
DENIED = 0.025
# How many of their repeats forums link does not carry over: on Titanium, one in twenty. So here,
# and only for the shipped judge, a hit this nearly the same counts as a duplicate.
COPY = 1.0


@dataclass(frozen=True)
class Period:
    lessons: Lessons
    pools: Pools
    time_matters: float


@cache
def training_period(name, encoder):
    """The small forums have too few duplicates, so there any link counts."""
    forum = open_forum(name)
    whole = Lessons.of(forum, "linked" if name in SMALL else "duplicate")
    end = whole.times[next(iter(split(whole.gold)[1]))]
    times = {question: time for question, time in whole.times.items() if time < end}
    links = [k for k in forum.store.links.all() if not k.created or time_of(k.created) < end]
    gold = dict(list(gold_of(times, links, whole.relevant).items())[-MOST_FROM_ONE_FORUM:])
    if not encoder:  # This spares a second build of each forum.
        forum.profiler = replace(forum.profiler, encoder=None)
    pools = training.pools_of(forum)
    newest = pools.of(list(times)[-training.NEWEST :], "whole", name)
    lessons = replace(whole, times=times, gold=gold, linked=gold)
    return Period(lessons, pools, training.time_matters(newest, times))


def fit_fusion(forums, encoder):
    def weights(*forms):
        pools = [
            replace(pool, signals=pool.signals * training.time_scale(period.time_matters))
            for period in (training_period(name, encoder) for name in forums)
            for form in forms
            for pool in training.labelled(period.lessons, period.pools, form)
            if pool.relevant.any()
        ]
        return model.named(listwise.fit(pools, np.zeros(len(NAMES)), PULL).round(3))

    whole, title = weights("whole"), weights("title", "half typed")
    # A title is trained on without its tags, and may be asked with them.
    return model.Fusion(whole, title | {"tags.shared": whole["tags.shared"]})


def fit_judge(forums, encoder, fusion):
    periods = [training_period(name, encoder) for name in forums if name not in SMALL]
    coefficients = {form: coefficients_of(periods, fusion, form) for form in FORMS[:2]}
    return judge.Judge(
        coefficients, {form: least_likeness(periods, fusion, form) for form in FORMS}
    )


def coefficients_of(periods, fusion, form):
    """Each forum has a bias of its own while fitting, as each links a different share."""
    heard = [
        teaching.hearings(p.lessons, p.pools, training.timed(fusion, p.time_matters), form)
        for p in periods
    ]
    forum = np.repeat(np.eye(len(heard)), [len(each.right) for each in heard], axis=0)
    clues = np.concatenate([each.clues for each in heard])
    nearly_same, template = (clues[:, CLUES.index(clue)] for clue in ("nearly_same", "template"))
    right = np.concatenate([each.right for each in heard]) | (nearly_same >= COPY) & (template == 0)
    counts = np.concatenate([each.counts for each in heard])
    shipped = CLUES[: -len(OWN_CLUES)]
    rows = np.column_stack([clues[:, : len(shipped)], forum])
    pulls = np.array([0.01, *[JUDGE_PULL] * (rows.shape[1] - 1)])
    fit = logistic_fit(rows, right, counts, np.zeros(rows.shape[1]), pulls)
    return dict(zip(shipped, fit.round(3).tolist(), strict=False))


def least_likeness(periods, fusion, form):
    best = [
        judge.shared_subject(pool.signals)[fusion.scores(pool.signals, form).best(10)].max()
        for period in periods
        for pool in period.pools.of(
            list(period.lessons.gold)[-training.MOST_QUERIES[form] :], form, ""
        )
    ]
    return round(float(np.quantile(best, DENIED)), 3)


def fit_priors(forums, encoder):
    fusion = fit_fusion(forums, encoder)
    return fusion, fit_judge(forums, encoder, fusion)


def main():
    fits = {"encoder": fit_priors(FORUMS, True), "no_encoder": fit_priors(FORUMS, False)}
    kept = ((model, ("weights", "title_weights")), (judge, ("coefficients", "least_likeness")))
    for at, (module, names) in enumerate(kept):
        priors = {
            key: {name: getattr(fit[at], name) for name in names} for key, fit in fits.items()
        }
        path = Path(module.__file__).with_name(module.PRIORS_FILE)
        path.write_text(json.dumps(priors, indent=1) + "\n")
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
