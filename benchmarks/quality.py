"""The figures in docs/quality.md. Those of test periods are to report, never to choose.

python -m benchmarks.quality [forums] [no-labels] [no-encoder] [small] [ablation] [semeval]
"""

import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np

from askalike import Evaluation, evaluate_pairs
from benchmarks.data import DATA
from benchmarks.fit_priors import FORUMS, fit_priors, training_period
from benchmarks.forums import LARGE, SMALL, foreign_titles, open_forum
from benchmarks.measuring import print_table
from indexer.retrievers.query import FORMS
from reranker.evaluation.replay import Replay, run_replay
from reranker.evaluation.trial import Run, Trial
from reranker.rankers.fusion import listwise, training
from reranker.rankers.fusion.signals import FAMILIES, NAMES
from reranker.rankers.interface import Ranking
from reranker.verdicts import teaching

KINDS = ("duplicate", "linked")
FOLDS = 5
CORRECTED = ("rust", "jquery", "titanium")


@contextmanager
def unseen(name):
    """The shipped weights and judge, fitted again without this forum."""
    fusion, judge = fit_priors([other for other in FORUMS if other != name], True)
    with (
        patch.object(training, "prior", return_value=fusion),
        patch.object(teaching, "prior", return_value=judge),
    ):
        yield


@cache
def replayed(name, labels=True, encoder=True):
    foreign = foreign_titles(name)
    models = ("fusion", "nn", "lstm") if labels and encoder and name in CORRECTED else ("fusion",)
    forum, replay = open_forum(name, encoder), Replay(models, labels=labels, foreign=foreign)
    if labels:
        return run_replay(forum, replay)
    with unseen(name):
        return run_replay(forum, replay)


def percent(share):
    return "" if share is None else f"{100 * share:.1f}"


def print_figures(trials):
    systems = {name: Evaluation(trial).to_dict()["systems"] for name, trial in trials.items()}
    rows = [["MRR@10", *trials], ["Test queries", *(len(each.gold) for each in trials.values())]]
    for system in next(iter(systems.values())):
        figures = (each.get(system, {}).get("mrr") for each in systems.values())
        rows.append([f"`{system}`", *map(percent, figures)])
    intervals = (each["fusion"]["intervals"]["mrr"] for each in systems.values())
    print_table([*rows, ["Its 95% interval", *("–".join(map(percent, i)) for i in intervals)]])
    verdicts = [each["fusion"]["verdicts"] for each in systems.values()]
    for form in (*FORMS, "foreign"):
        flat = [{**each[form], **each[form].get("at_dial", {})} for each in verdicts]
        figures = [figure for figure in flat[0] if figure != "at_dial"]
        print_table([[form, *trials], *([f, *(percent(x[f]) for x in flat)] for f in figures)])


def forums():
    print_figures({name: replayed(name) for name in LARGE})


def no_labels():
    print_figures({name: replayed(name, labels=False) for name in LARGE})


def no_encoder():
    print_figures({name: replayed(name, encoder=False) for name in LARGE})


def small():
    """Each small forum with each kind of link, and then their queries pooled.

    The shipped weights have seen a forum's training period for `linked`, which may reach into its
    test period for `duplicate`. So each forum starts from weights fitted without it.
    """
    trials = {}
    for name in SMALL:
        with unseen(name):
            for kind in KINDS:
                trials[name, kind] = run_replay(open_forum(name), Replay(relevant=kind))
    pools = {
        ("All", label): pooled([trial for (_, kind), trial in trials.items() if kind in kinds])
        for label, kinds in {**{kind: [kind] for kind in KINDS}, "both": KINDS}.items()
    }
    rows = [[*labels, *compared(trial)] for labels, trial in (trials | pools).items()]
    print_table(
        [["Forum", "Links", "Queries", "`engine`", "`encoder+age`", "`fusion`", "p"], *rows]
    )


def pooled(trials):
    gold, rankings = {}, {}
    for at, trial in enumerate(trials):
        gold |= {f"{at} {query}": hits for query, hits in trial.gold.items()}
        for system, [run] in trial.runs.items():
            marked = [Ranking(f"{at} {each.query_id}", each.ids) for each in run.rankings]
            rankings.setdefault(system, []).extend(marked)
    return Trial("", "trec_eval", gold, {system: [Run(each)] for system, each in rankings.items()})


def compared(trial):
    systems = Evaluation(trial).to_dict()["systems"]
    figures = [percent(systems[name]["mrr"]) for name in ("engine", "encoder+age", "fusion")]
    return [len(trial.gold), *figures, f"{systems['fusion']['p_values']['mrr']:.3f}"]


def ablation():
    """By cross-validation on the training periods. A family is zeroed and the rest are refitted."""

    def without(name, family):
        period, ranks = training_period(name, True), []
        kept = np.array([signal.partition(".")[0] != family for signal in NAMES])
        pools = training.labelled(period.lessons, period.pools, "whole")
        pools = [replace(pool, signals=pool.signals * kept) for pool in pools]
        for fold in range(FOLDS):
            seen = [p for at, p in enumerate(pools) if at % FOLDS != fold and p.relevant.any()]
            weights = listwise.fit(seen, np.zeros(len(NAMES)), 1.0)
            for pool in pools[fold::FOLDS]:
                hits = pool.relevant[np.argsort(-pool.signals @ weights, kind="stable")][:10]
                ranks.append(hits.any() / (hits.argmax() + 1))
        return percent(np.mean(ranks))

    families = {"All signals": ""} | {f"Without `{f}`": f for f in FAMILIES if f != "position"}
    rows = [[label, *(without(name, f) for name in LARGE)] for label, f in families.items()]
    print_table([["MRR@10", *LARGE], *rows])


def semeval():
    pairs, text = DATA / "semeval2016/pairs", sorted((DATA / "semeval2016/text").glob("*.*"))
    train, dev, test = sorted(pairs.glob("train-*")), pairs / "dev.jsonl", pairs / "test2016.jsonl"
    print(evaluate_pairs(train=train, dev=dev, test=test, text=text), end="\n\n", flush=True)


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (forums, no_labels, no_encoder, small, ablation, semeval)
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or PARTS:
        print(f"## {chosen}\n", flush=True)
        PARTS[chosen]()
