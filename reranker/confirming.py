"""The optional last stage of scoring: a language model confirms a duplicate, or rules it out.

1. The gate passes a question with a hit that is fairly likely, or that reads like it retold.
2. A question that passes is sent with four hits, and the model chooses one or none.
3. Its choice is a duplicate if its probability passes a threshold.

`plausible` reads the forum, and `decide` does not. So no snapshot is held while the model thinks.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from indexer.storage.forum import Forum
from reranker.duplicates.confirm.prompt import Answer, Prompt
from reranker.duplicates.thresholds import DEFAULT_FALSE_ALARMS, Setting, passed_by
from reranker.models import FEWEST_UNLINKED, stored_models
from reranker.rankers.labels import Labels
from reranker.scoring import TOP, Hit, Scored, rank_and_classify

_CANDIDATES = 4
# Of 100 unlinked questions, so many pass the gate as likely, and so many as perhaps retold. Some
# are both. Fewer pass where fewer false alarms are allowed.
_LIKELY, _RETOLD = 28, 14
# The model's probability must reach the first until it is calibrated, and always the second.
UNCALIBRATED_THRESHOLD, _LEAST_PROBABILITY = 70, 30
_CALIBRATION_SAMPLE = 400


@dataclass(frozen=True)
class Plausible:
    """A question that passed the gate with this local `probability`, and the `hits` to show."""

    hits: Sequence[Hit]
    prompt: Prompt
    probability: float

    def score(self, answer: Answer | None) -> float:
        """What the threshold goes by: the model's probability out of 100, plus the local one.

        Models favour round numbers, and the local one breaks those ties. A calibrated model that
        says the same of everything thus flags what the local classifier would.
        """
        is_chosen = answer and answer.choice and answer.probability >= _LEAST_PROBABILITY
        return answer.probability + self.probability if answer and is_chosen else 0.0


class Decision(NamedTuple):
    """The model's answer, and the hit that it makes a `duplicate`, with the model's probability."""

    answer: Answer
    duplicate: Hit | None


def plausible(
    forum: Forum, scored: Scored, setting: Setting, hits: Sequence[Hit] | None = None
) -> Plausible | None:
    """None unless one of these `hits`, or else of all, passes the gate. Call it in the snapshot."""
    models, query = scored.models, scored.query
    rate = _rate(setting.or_else(models.setting))
    widened = min(rate / DEFAULT_FALSE_ALARMS, 1)
    times = forum.corpus.metadata["time"][scored.candidates.rows]
    # A hit that a moderator has rejected has a probability of 0.
    older = [
        hit
        for hit in (scored.hits[:TOP] if hits is None else hits)
        if hit.probability and times[hit.place] < query.time
    ]
    if not older:
        return None
    probabilities = np.array([hit.probability for hit in older])
    gates = (
        (probabilities, models.threshold(query.form, Setting(max(widened * _LIKELY, rate)))),
        (
            scored.plausibilities(older),
            passed_by(widened * _RETOLD, models.gate_quantiles[query.form]),
        ),
    )
    if not (passed := [int(values.argmax()) for values, least in gates if values.max() > least]):
        return None
    places = list(dict.fromkeys([*passed, *range(len(older))]))[:_CANDIDATES]
    shown, probability = [older[at] for at in sorted(places)], float(probabilities.max())
    stored = forum.store.questions([hit.id for hit in shown])
    texts = [forum.profiler.leaks.hide(stored[hit.id]) for hit in shown]
    return Plausible(shown, Prompt.of(query.question, texts), probability)


def decide(question: Plausible, answer: Answer, threshold: float) -> Decision:
    if question.score(answer) <= threshold:
        return Decision(answer, None)
    chosen = question.hits[answer.choice - 1]
    return Decision(
        answer, chosen._replace(probability=answer.probability / 100, verdict="duplicate")
    )


def threshold(setting: Setting, calibration: Sequence[float]) -> float:
    """The score to pass, so that no more of the `calibration` scores do than the setting allows."""
    if setting.precision is not None:
        return 100 * setting.precision
    if not calibration:
        return UNCALIBRATED_THRESHOLD
    allowed = int(_rate(setting) / 100 * len(calibration))
    return [*sorted(calibration, reverse=True), 0.0][allowed]


def calibration_sample(labels: Labels) -> list[Plausible | None]:
    """The newest unlinked questions as they were asked, with None for those that the gate stops.

    It is empty if there are too few.
    """
    forum, models = labels.forum, stored_models(labels.forum)
    pools = labels.pools(labels.unlinked(_CALIBRATION_SAMPLE), "whole")
    if len(pools) < FEWEST_UNLINKED:
        return []
    widest = Setting(max(_rate(models.setting), DEFAULT_FALSE_ALARMS))
    with forum.snapshot():
        batch = rank_and_classify(pools, models.fusion, models)
        return [plausible(forum, scored, widest) for scored in batch]


def calibration(
    sample: Sequence[Plausible | None], answers: Mapping[Prompt, Answer]
) -> list[float]:
    """The sample's scores. It is empty if the model has left most of it unanswered."""
    asked = prompts(sample)
    if 2 * sum(prompt in answers for prompt in asked) < len(asked):
        return []
    return [each.score(answers.get(each.prompt)) if each else 0.0 for each in sample]


def prompts(questions: Iterable[Plausible | None]) -> list[Prompt]:
    return [question.prompt for question in questions if question]


def _rate(setting: Setting) -> float:
    return DEFAULT_FALSE_ALARMS if setting.false_alarms is None else setting.false_alarms
