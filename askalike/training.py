"""Training when asked to, and saying what that did. The caller holds the folder's lock."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from askalike.results import UNCALIBRATED
from indexer.errors import counted
from indexer.records import LinkKind
from indexer.retrievers.query import FORMS
from indexer.storage.choices import Choices, record_fit
from indexer.storage.files import flush
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from reranker import fitting
from reranker.duplicates.thresholds import DEFAULT_FALSE_ALARMS, Setting
from reranker.evaluation.review_gain import FEWEST_LINKED, Change, Gain, review_gain
from reranker.evaluation.verdicts import COMPARED_AT
from reranker.models import store_models, stored_models
from reranker.rankers import catalogue
from reranker.rankers.interface import Ranker
from reranker.rankers.labels import Labels
from reranker.rankers.saved import save_model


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


def fit_models(forum: Forum, choices: Choices, labels: Labels | None = None) -> str:
    """Fit and store the models that every index has. Says what they were fitted on."""
    setting = Setting(choices.false_alarms, choices.precision)
    models = fitting.fit(labels or Labels.of(forum, choices.relevant), setting)
    with forum.store.database.transaction(write=True):
        store_models(forum, models)
        record_fit(forum.store, choices)
    return fitting.description(models)


def describe_models(forum: Forum) -> dict[str, Any]:
    """What `info` gives under `fusion`. It fails if the stored models are damaged."""
    models = stored_models(forum)
    setting = models.setting.or_else(Setting(DEFAULT_FALSE_ALARMS))
    return {
        "queries": models.queries,
        "relevant": Choices.of(forum.store).relevant,
        "calibrated": models.calibrated,
        "precision": setting.precision,
        "false_alarms": setting.false_alarms,
        "cautious": all(map(models.is_cautious, FORMS)),
        "threshold": models.threshold("whole"),
        "time_matters": models.fusion.time_matters,
    }


def train_fusion(forum: Forum, relevant: LinkKind | None, depth: int, setting: Setting) -> Trained:
    """What is not given stays as it was last chosen. Only a new `setting` needs no links."""
    stored = Choices.of(forum.store)
    relevant = relevant or stored.relevant
    labels = Labels.of(forum, relevant, depth)
    if setting == Setting():
        labels.require_links()
        setting = Setting(stored.false_alarms, stored.precision)
    fit_models(forum, Choices(relevant, setting.false_alarms, setting.precision), labels)
    calibrated = stored_models(forum).calibrated
    plain, gain = _trained_on(labels), review_gain(labels)
    sentences = [plain.summary, *([] if calibrated else [UNCALIBRATED])]
    if gain:
        sentences += _described(gain)
    elif plain.reviews:
        sentences.append(
            f"What the reviews changed can't be measured. That takes {FEWEST_LINKED} questions "
            "that the forum itself linked, since pairs that the model proposed would flatter it."
        )
    return replace(plain, calibrated=calibrated, gain=gain, summary=" ".join(sentences))


def train_other(
    folder: Folder, name: str, labels: Labels, seed: int, device: str, vectors: Path | None
) -> Trained:
    """Train any model but fusion, and save it in the folder."""
    if catalogue.find(name)[1].needs_links:
        labels.require_links()
    _save(folder, name, catalogue.fit(name, labels.training(seed, device, vectors)))
    plain = _trained_on(labels)
    if labels.linked or plain.reviews:
        return plain
    return replace(plain, summary="With no links, it learnt from the text alone.")


def _save(folder: Folder, name: str, model: Ranker) -> None:
    """A first save is renamed into place, so that `check` never meets a half-made folder."""
    if (folder.models / name).exists():
        save_model(model, folder.models / name)
        return
    draft = folder.new_generation()
    save_model(model, draft)
    folder.models.mkdir(exist_ok=True)
    draft.rename(folder.models / name)
    flush(folder.models)
    flush(folder.path)


def _trained_on(labels: Labels) -> Trained:
    reviews = sum(map(len, labels.reviewed.values()))
    had = f"{counted(len(labels.linked), 'linked question')} and {counted(reviews, 'review')}"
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
