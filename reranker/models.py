"""The models that every index has, as it stores them: `fusion`, the classifier and thresholds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from importlib import resources
from typing import Any, Self

from indexer.retrievers.query import Form
from indexer.storage.forum import Forum
from reranker import duplicates
from reranker.duplicates.classifier import Classifier
from reranker.duplicates.gate import Gate
from reranker.duplicates.thresholds import Setting
from reranker.rankers.fusion.model import Fusion, prior, prior_for

PRIORS_FILE = "priors.json"
# With fewer unlinked questions, the shipped thresholds count for more than the forum's own.
FEWEST_UNLINKED = 100
_AS_STORED = Setting()


@dataclass(frozen=True)
class Models:
    """There is a classifier and a gate for whole questions, and one of each for titles.

    By form of query, `quantiles` and `gate_quantiles` are those of `thresholds.py`, and `samples`
    is how many of the forum's questions they come from. `queries` counts the labelled ones that
    were learnt from, and `calibrated` says that these were enough to adjust the classifiers.
    `setting` is the user's.
    """

    fusion: Fusion
    classifiers: Mapping[Form, Classifier]
    quantiles: Mapping[Form, Sequence[float]]
    gates: Mapping[Form, Gate]
    gate_quantiles: Mapping[Form, Sequence[float]]
    samples: Mapping[Form, int] = field(default_factory=dict)
    queries: int = 0
    calibrated: bool = False
    setting: Setting = _AS_STORED

    def classifier(self, form: Form) -> Classifier:
        return self.classifiers["whole" if form == "whole" else "title"]

    def gate(self, form: Form) -> Gate:
        return self.gates["whole" if form == "whole" else "title"]

    def threshold(self, form: Form, setting: Setting = _AS_STORED) -> float:
        return setting.or_else(self.setting).threshold(self.quantiles[form])

    def is_cautious(self, form: Form, setting: Setting = _AS_STORED) -> bool:
        """Whether a rate of false alarms is in force, and the forum is too small to have set it."""
        is_by_rate = setting.or_else(self.setting).precision is None
        return is_by_rate and self.samples.get(form, 0) < FEWEST_UNLINKED

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        parts = {
            "fusion": Fusion(**stored["fusion"]),
            "classifiers": {f: Classifier(**each) for f, each in stored["classifiers"].items()},
            "gates": {form: Gate(**each) for form, each in stored["gates"].items()},
            "setting": Setting(**stored.get("setting", {})),
        }
        return cls(**{**stored, **parts})


def stored_models(forum: Forum) -> Models:
    """The shipped ones, until the forum's own are fitted."""
    text = forum.store.metadata("models")
    return _parsed(text) if text else shipped_models(forum)


def store_models(forum: Forum, models: Models) -> None:
    forum.store.set_metadata("models", json.dumps(asdict(models)))


def shipped_models(forum: Forum) -> Models:
    return replace(_shipped(bool(forum.profiler.encoder)), fusion=prior_for(forum.profiler))


@cache
def _shipped(has_encoder: bool) -> Models:
    stored = json.loads(resources.files(duplicates).joinpath(PRIORS_FILE).read_bytes())
    fusion = asdict(prior(has_encoder))
    return Models.from_dict(stored["encoder" if has_encoder else "no_encoder"] | {"fusion": fusion})


@lru_cache(maxsize=8)
def _parsed(text: str) -> Models:
    return Models.from_dict(json.loads(text))
