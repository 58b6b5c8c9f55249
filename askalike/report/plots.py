"""The report's plots, as lines in a unit square. The template draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reranker.evaluation.alerts import calibration, precision_against_recall
from reranker.evaluation.metrics import CUTOFF, Array, count_found, in_gold_order, judged_pairs
from reranker.evaluation.summary import Summary
from reranker.evaluation.trial import Alert, Trial

Points = Sequence[tuple[float, float]]

MAX_POINTS = 300
PERCENT = ("0", "25", "50", "75", "100")


@dataclass(frozen=True)
class Line:
    """`style` is a CSS class: a system keeps its own in every plot."""

    label: str
    style: str
    points: Points


@dataclass(frozen=True)
class Plot:
    """Ticks are evenly spaced, from one end of their axis to the other."""

    title: str
    caption: str
    x_label: str
    y_label: str
    lines: Sequence[Line]
    x_ticks: Sequence[str] = PERCENT
    y_ticks: Sequence[str] = PERCENT
    dots: bool = False
    diagonal: bool = False


def gain_plots(trial: Trial, summaries: Sequence[Summary]) -> list[Plot]:
    return [
        _gain_plot(system.name, comparison.baseline, comparison.gains["map"])
        for system in summaries
        if trial.convention and (comparison := system.comparison)
    ]


def curve_plots(trial: Trial, names: Sequence[str]) -> list[Plot]:
    """Recall at k, then the decisions on pairs and on new questions. Seeds are pooled."""
    styles = {name: f"system-{place % 12}" for place, name in enumerate(names)}
    pairs = {name: _pairs_as_alerts(trial, name) for name in names}
    alerts = {name: [alert for run in trial.runs[name] for alert in run.alerts] for name in names}
    return [
        *([_recall_plot(trial, styles)] if trial.convention else []),
        *_decision_plots("pairs", pairs, styles),
        *_decision_plots("new questions", alerts, styles),
    ]


def _gain_plot(name: str, baseline: str, gains: Array) -> Plot:
    gains = gains.round(9)
    values, counts = np.unique(-gains, return_counts=True)
    edges = np.cumsum([0, *counts]) / len(gains)

    def bars(heights: Array) -> Points:
        tops = zip(edges, edges[1:], (heights + 1) / 2, strict=False)
        return [(0, 0.5), *((x, y) for left, right, y in tops for x in (left, right)), (1, 0.5)]

    return Plot(
        f"{name} against {baseline}",
        f"Unchanged: {np.sum(gains == 0):,} of {len(gains):,} queries.",
        "Queries, from most helped to most hurt (%)",
        "Change in average precision",
        [
            Line(f"Helped: {np.sum(gains > 0):,}", "helped", bars((-values).clip(min=0))),
            Line(f"Hurt: {np.sum(gains < 0):,}", "hurt", bars((-values).clip(max=0))),
        ],
        y_ticks=("-100", "-50", "0", "+50", "+100"),
    )


def _recall_plot(trial: Trial, styles: Mapping[str, str]) -> Plot:
    gains = {query: dict.fromkeys(relevant, 1) for query, relevant in trial.gold.items()}

    def recall(name: str) -> Points:
        shares = [
            np.divide(count_found(each.ids, gains[each.query_id]), len(gains[each.query_id]) or 1)
            for run in trial.runs[name]
            for each in in_gold_order(trial, run)
        ]
        return list(zip(np.linspace(0, 1, CUTOFF), np.mean(shares, axis=0), strict=True))

    return Plot(
        "Recall at k",
        "The share of a query's relevant questions that are among its first k hits.",
        "k",
        "Recall (%)",
        [Line(name, style, recall(name)) for name, style in styles.items()],
        x_ticks=[str(k) for k in range(1, CUTOFF + 1)],
        dots=True,
    )


def _decision_plots(
    subject: str, alerts: Mapping[str, Sequence[Alert]], styles: Mapping[str, str]
) -> list[Plot]:
    curves, bins = [], []
    for name in filter(alerts.get, alerts):
        curve = precision_against_recall(alerts[name])
        kept = np.unique(np.linspace(0, len(curve) - 1, MAX_POINTS).astype(int))
        curves.append(Line(name, styles[name], [curve[place] for place in kept]))
        points = [(each.predicted, each.observed) for each in calibration(alerts[name])]
        bins.append(Line(name, styles[name], points))
    if not curves:
        return []
    return [
        Plot(
            f"Precision against recall: {subject}",
            "A lower threshold moves to the right: it finds more, and is wrong more often.",
            "Recall (%)",
            "Precision (%)",
            curves,
        ),
        Plot(
            f"Calibration: {subject}",
            "On the diagonal, a probability of 80% is right 80% of the time.",
            "Stated probability (%)",
            "Right (%)",
            bins,
            dots=True,
            diagonal=True,
        ),
    ]


def _pairs_as_alerts(trial: Trial, name: str) -> list[Alert]:
    return [
        Alert(probability, correct=relevant, has_duplicate=relevant)
        for run in trial.runs[name]
        for pairs in judged_pairs(trial, run)
        for probability, relevant in pairs
    ]
