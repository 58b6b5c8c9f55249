"""Training when asked to, and saying what that did. The caller holds the folder's lock."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from askalike.results import UNCALIBRATED
from indexer.errors import counted
from indexer.workers import Workers
from reranker.evaluation.alerts import COMPARED_AT
from reranker.evaluation.review_gain import FEWEST_LINKED, Change, Gain, review_gain
from reranker.rankers.fusion.training import pools_of
from reranker.rankers.lessons import Lessons
from reranker.verdicts.dial import Setting
from reranker.verdicts.teaching import teach


@dataclass(frozen=True, slots=True, kw_only=True)
class Trained:
    """What training did with so many `reviews`. `summary` says it in sentences.

    Only `fusion` is `calibrated`, or has a `gain`. That takes reviews, and enough links of the
    forum's own to measure them on.
    """

    reviews: int
    calibrated: bool = False
    gain: Gain | None = None
    summary: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def train_fusion(lessons: Lessons, setting: Setting, seed: int) -> Trained:
    with Workers() as workers:
        pools = pools_of(lessons.forum, workers)
        judge = teach(lessons, setting, seed, pools=pools)
        plain, gain = _trained_on(lessons), review_gain(lessons, pools, seed)
    sentences = [plain.summary, *([] if judge.calibrated else [UNCALIBRATED])]
    if gain:
        sentences += _described(gain)
    elif plain.reviews:
        sentences.append(
            f"What the reviews changed can't be measured. That takes {FEWEST_LINKED} questions "
            "that the forum itself linked, since pairs that the model proposed would flatter it."
        )
    return replace(plain, calibrated=judge.calibrated, gain=gain, summary=" ".join(sentences))


def trained_other(lessons: Lessons) -> Trained:
    plain = _trained_on(lessons)
    if lessons.linked or plain.reviews:
        return plain
    alone = "With no links, it learnt from the text alone, and its probabilities are a guess."
    return replace(plain, summary=alone)


def _trained_on(lessons: Lessons) -> Trained:
    reviews = sum(map(len, lessons.reviewed.values()))
    had = f"{counted(len(lessons.linked), 'linked question')} and {counted(reviews, 'review')}"
    return Trained(reviews=reviews, summary=f"Training had {had}.")


def _described(gain: Gain) -> Iterator[str]:
    yield f"The test is on {gain.queries:,} held-out questions that the forum itself linked."
    yield _worded("MRR@10", gain.mrr)
    if gain.caught:
        yield _worded(f"At {COMPARED_AT} false alarms in 100, the share caught", gain.caught)


def _worded(name: str, change: Change) -> str:
    gap = change.after - change.before
    reading = "no clear change" if abs(gap) <= change.margin else "better" if gap > 0 else "worse"
    return (
        f"{name} is {change.before:.1%} without the reviews and {change.after:.1%} with them "
        f"({100 * gap:+.1f} ± {100 * change.margin:.1f} points, {reading})."
    )
