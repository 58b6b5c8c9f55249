"""What a moderator would see if each new question's best hit raised an alarm at the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reranker.evaluation.trial import Alert, Run

BINS = 10


@dataclass(frozen=True, slots=True)
class AlertFigures:
    """Precision is None where nothing was flagged, and recall where nothing had a duplicate."""

    questions: int
    precision: float | None
    recall: float | None
    false_alarms_per_100: float
    calibration_error: float


@dataclass(frozen=True, slots=True)
class CalibrationBin:
    """Alerts of about the same probability: its mean, how many were right, and their share."""

    predicted: float
    observed: float
    share: float


def measure_alerts(runs: Sequence[Run]) -> AlertFigures | None:
    """Weighted figures, pooled over the seeds' runs, each at its own threshold."""
    alerts = [alert for run in runs for alert in run.alerts]
    if not alerts:
        return None
    raised = [
        alert
        for run in runs
        for alert in run.alerts
        if run.threshold is not None and alert.probability >= run.threshold
    ]
    everything = sum(alert.weight for alert in alerts)
    duplicates = sum(alert.weight for alert in alerts if alert.has_duplicate)
    right = sum(alert.weight for alert in raised if alert.correct)
    wrong = sum(alert.weight for alert in raised if not alert.correct)
    return AlertFigures(
        questions=round(everything / len(runs)),
        precision=right / (right + wrong) if raised else None,
        recall=right / duplicates if duplicates else None,
        false_alarms_per_100=100 * wrong / everything,
        calibration_error=sum(
            each.share * abs(each.predicted - each.observed) for each in calibration(alerts)
        ),
    )


def calibration(alerts: Sequence[Alert]) -> list[CalibrationBin]:
    """The bins that hold anything, of ten equally wide ones."""
    probabilities = np.array([alert.probability for alert in alerts])
    correct = np.array([alert.correct for alert in alerts])
    weights = np.array([alert.weight for alert in alerts])
    places = np.minimum(probabilities * BINS, BINS - 1).astype(int)
    members = (places == place for place in np.unique(places))
    return [
        CalibrationBin(
            predicted=float(np.average(probabilities[inside], weights=weights[inside])),
            observed=float(np.average(correct[inside], weights=weights[inside])),
            share=float(weights[inside].sum() / weights.sum()),
        )
        for inside in members
    ]


def precision_against_recall(alerts: Sequence[Alert]) -> list[tuple[float, float]]:
    """(recall, precision) with each distinct probability as the threshold, highest first."""
    _, steps = np.unique([-alert.probability for alert in alerts], return_inverse=True)
    raised = np.bincount(steps, [alert.weight for alert in alerts]).cumsum()
    right = np.bincount(steps, [alert.weight * alert.correct for alert in alerts]).cumsum()
    duplicates = sum(alert.weight for alert in alerts if alert.has_duplicate)
    return list(zip((right / (duplicates or 1)).tolist(), (right / raised).tolist(), strict=True))
