"""`fusion` on labelled pairs, which have text and perhaps an engine's ranks, but no forum."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from indexer.batches import batched
from indexer.progress import track
from indexer.text.language import Language
from indexer.text.leaks import LeakFilter
from indexer.vectors import encoder_files
from indexer.vectors.encoder import Encoder
from indexer.vectors.profile import ENCODER_FOLDER, Profiler, Profiles, counts_of
from reranker.candidates import Candidates
from reranker.features import NAMES, Features, by_name, features_of, vector_of
from reranker.features.comparison import Comparison
from reranker.numerics import Array, logistic_fit, sigmoid
from reranker.rankers.fusion import listwise
from reranker.rankers.fusion.listwise import LabelledList
from reranker.rankers.fusion.model import prior_for
from reranker.rankers.interface import Ranker, Scores, Training

_FILE = "fusion.json"
_BATCH = 512
_RANKING_L2 = 10.0
# What a pair's probability is worked out from. Stored coefficients go by these names.
_INPUTS = ("bias", "share", "is_best", *NAMES)
_CALIBRATION_L2 = np.array([0.1, 0.5, 0.5, *[5.0] * len(NAMES)])
_SHOWN = 10


@dataclass(frozen=True)
class PairFusion(Ranker):
    profiler: Profiler
    weights: Mapping[str, float]
    calibration: Mapping[str, float]
    threshold: float = 0.5
    name: str = "fusion"

    def rank(self, batch: Sequence[Candidates]) -> list[Scores]:
        ranked = map(self.probabilities, pair_features(self.profiler, batch))
        return [Scores(each, each) for each in ranked]

    def probabilities(self, features: Features) -> Array:
        """A scorer reads the order from them, so they fall as the ranking's scores do."""
        if not len(scores := features @ vector_of(self.weights)):
            return scores
        order = np.argsort(-scores, kind="stable")
        logits = _inputs(features, scores) @ [self.calibration.get(name, 0.0) for name in _INPUTS]
        capped = np.minimum.accumulate(logits[order])[order.argsort()]
        return sigmoid(capped + 1e-6 * (scores - scores.max()))

    def save(self, folder: Path) -> None:
        self.profiler.write(folder)
        if self.profiler.encoder:
            encoder_files.install(self.profiler.encoder.folder, folder / ENCODER_FOLDER)
        stored = {name: getattr(self, name) for name in ("weights", "calibration", "threshold")}
        (folder / _FILE).write_text(json.dumps(stored), encoding="utf-8")


def train(training: Training) -> PairFusion:
    """Nothing stops early, so the dev pairs are trained on too."""
    training.require_both_labels("fusion")
    examples = [example for example in (*training.train, *training.dev) if example.relevant]
    batch = [example.candidates for example in examples]
    profiler = _profiler(training, batch)
    lists = [
        LabelledList(features, np.array(example.relevant))
        for features, example in zip(pair_features(profiler, batch), examples, strict=True)
    ]
    start = prior_for(profiler).vector()
    weights = listwise.fit(list(_one_by_one(lists)), start, _RANKING_L2)
    ranker = PairFusion(profiler, by_name(weights), _calibration(lists, weights))
    return replace(ranker, threshold=_threshold_for_f1(ranker, lists))


def read(folder: Path) -> PairFusion:
    try:
        stored = json.loads((folder / _FILE).read_bytes())
        weights, calibration = (
            {name: float(each) for name, each in stored[part].items()}
            for part in ("weights", "calibration")
        )
        threshold = float(stored["threshold"])
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{_FILE} is damaged") from error
    return PairFusion(Profiler.read(folder), weights, calibration, threshold)


def pair_features(profiler: Profiler, batch: Sequence[Candidates]) -> Iterator[Features]:
    """Of candidates that are in no index. Each distinct question is profiled once a batch."""
    for part in batched(track(batch, "Comparing texts", len(batch)), _BATCH):
        hidden = {q: profiler.leaks.hide(q) for each in part for q in (each.asked, *each.questions)}
        profiles = dict(zip(hidden, profiler.profile(list(hidden.values())), strict=True))
        asked = [profiles[each.asked] for each in part]
        if (encoder := profiler.encoder) and not encoder.is_symmetric:
            encoded = encoder.encode_queries([hidden[each.asked] for each in part])
            asked = [p._replace(encoded=e) for p, e in zip(asked, encoded, strict=True)]
        for each, query in zip(part, asked, strict=True):
            found = Profiles.of([profiles[question] for question in each.questions])
            yield features_of(
                Comparison(profiler, hidden[each.asked], query, found, ranks=each.ranks)
            )


def _profiler(training: Training, batch: Sequence[Candidates]) -> Profiler:
    paired = (q for each in batch for q in (each.asked, *each.questions))
    leaks = LeakFilter()
    texts = {(q.title, q.body): q for q in map(leaks.hide, (*paired, *training.texts()))}
    encoder = None
    if source := encoder_files.locate(training.encoder or encoder_files.DEFAULT_ENCODER):
        scratch = Path(tempfile.mkdtemp(prefix="askalike-"))
        encoder = Encoder.install(source, scratch / ENCODER_FOLDER)
        weakref.finalize(encoder, shutil.rmtree, scratch, ignore_errors=True)
    counts = counts_of(texts.values(), language := Language(training.language))
    return Profiler.learn(counts, language, leaks, encoder, training.vectors, training.seed)


def _one_by_one(lists: Sequence[LabelledList]) -> Iterator[LabelledList]:
    """Each relevant candidate against the irrelevant ones, since MAP wants them all at the top."""
    for features, relevant in lists:
        for at in np.flatnonzero(relevant):
            kept = ~relevant | (np.arange(len(relevant)) == at)
            yield LabelledList(features[kept], relevant[kept])


def _calibration(lists: Sequence[LabelledList], weights: Array) -> dict[str, float]:
    """Fitted on the candidates that would be shown."""
    rows, labels = [], []
    for features, relevant in lists:
        shown = np.argsort(-(scores := features @ weights), kind="stable")[:_SHOWN]
        rows.append(_inputs(features, scores)[shown])
        labels.append(relevant[shown])
    start = np.zeros(len(_INPUTS))
    fit = logistic_fit(np.concatenate(rows), np.concatenate(labels), start, _CALIBRATION_L2)
    return dict(zip(_INPUTS, fit.tolist(), strict=True))


def _inputs(features: Features, scores: Array) -> Array:
    share = scores - np.logaddexp.reduce(scores)
    return np.column_stack([np.ones_like(scores), share, scores == scores.max(), features])


def _threshold_for_f1(ranker: PairFusion, lists: Sequence[LabelledList]) -> float:
    """The threshold with the highest F1 that the probabilities themselves expect."""
    falling = -np.sort(-np.concatenate([ranker.probabilities(each.features) for each in lists]))
    expected = falling.cumsum() / (np.arange(1, len(falling) + 1) + falling.sum())
    return float(falling[expected.argmax()])
