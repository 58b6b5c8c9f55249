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
from indexer.records import Question
from indexer.text.giveaways import Giveaways
from indexer.text.language import Language
from indexer.vectors import encoder_files
from indexer.vectors.encoder import Encoder
from indexer.vectors.profile import ENCODER_FOLDER, Profile, Profiler, counts_of
from reranker.numerics import Array, logistic_fit, sigmoid
from reranker.rankers.fusion import listwise
from reranker.rankers.fusion.evidence import Evidence
from reranker.rankers.fusion.listwise import Labelled
from reranker.rankers.fusion.model import Fusion, named, prior
from reranker.rankers.fusion.signals import COLUMNS, NAMES, Signals, signals_of
from reranker.rankers.interface import Ranker, Scores, Shortlist, Training

_FILE = "fusion.json"
_BATCH = 512
# What a pair's probability is worked out from. Stored coefficients go by these names.
_INPUTS = ("bias", "share", "is_best", "similarity", "near_copy", *NAMES)
_PULLS = np.array([0.1, *[0.5] * 4, *[5.0] * len(NAMES)])
_SHOWN = 10


@dataclass(frozen=True)
class PairFusion(Ranker):
    profiler: Profiler
    model: Fusion
    calibration: Mapping[str, float]
    threshold: float = 0.5
    name: str = "fusion"

    def rank(self, shortlists: Sequence[Shortlist]) -> list[Scores]:
        ranked = (self.chances(signals_of(each)) for each in evidence_of(self.profiler, shortlists))
        return [Scores(chances, chances) for chances in ranked]

    def chances(self, signals: Signals) -> Array:
        """No candidate is more probable than one with a higher score."""
        if not len(scores := signals @ self.model.vector()):
            return scores
        order = np.argsort(-scores, kind="stable")
        logits = _inputs(signals, scores) @ [self.calibration.get(name, 0.0) for name in _INPUTS]
        capped = np.minimum.accumulate(logits[order])[order.argsort()]
        return sigmoid(capped + 1e-6 * (scores - scores.max()))

    def save(self, folder: Path) -> None:
        self.profiler.write(folder)
        if self.profiler.encoder:
            encoder_files.install(self.profiler.encoder.folder, folder / ENCODER_FOLDER)
        model = {"weights": self.model.weights, "calibration": self.calibration}
        stored = {"model": model, "threshold": self.threshold}
        (folder / _FILE).write_text(json.dumps(stored), encoding="utf-8")


def train(training: Training) -> PairFusion:
    """Cross-validation stands in for a dev set, so the dev pairs are trained on too."""
    training.require_both_labels("fusion")
    examples = [example for example in (*training.train, *training.dev) if example.relevant]
    shortlists = [example.shortlist for example in examples]
    profiler = _profiler(training, shortlists)
    pools = [
        Labelled(signals_of(evidence), np.array(example.relevant))
        for evidence, example in zip(evidence_of(profiler, shortlists), examples, strict=True)
    ]
    start = prior(profiler.encoder is not None).vector()
    weights = listwise.fit_by_cross_validation(list(_one_by_one(pools)), start)
    ranker = PairFusion(profiler, Fusion(named(weights)), _calibration(pools, weights))
    return replace(ranker, threshold=_threshold_for_f1(ranker, pools))


def read(folder: Path) -> PairFusion:
    try:
        stored = json.loads((folder / _FILE).read_bytes())
        model, threshold = Fusion.from_dict(stored["model"]), float(stored["threshold"])
        calibration = {name: float(each) for name, each in stored["model"]["calibration"].items()}
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{_FILE} is damaged") from error
    return PairFusion(Profiler.read(folder), model, calibration, threshold)


def evidence_of(profiler: Profiler, shortlists: Sequence[Shortlist]) -> Iterator[Evidence]:
    for batch in batched(track(shortlists, "Comparing texts", len(shortlists)), _BATCH):
        questions = list(dict.fromkeys(q for s in batch for q in (s.query, *s.candidates)))
        hidden = [profiler.giveaways.hide(question) for question in questions]
        profiles: dict[Question, Profile] = dict(
            zip(questions, profiler.profile(hidden), strict=True)
        )
        asked = [profiles[shortlist.query] for shortlist in batch]
        if (encoder := profiler.encoder) and not encoder.is_symmetric:
            encoded = encoder.encode_queries([profiler.giveaways.hide(s.query) for s in batch])
            asked = [replace(p, encoded=e) for p, e in zip(asked, encoded, strict=True)]
        for shortlist, query in zip(batch, asked, strict=True):
            candidates = [profiles[question] for question in shortlist.candidates]
            ids = [question.id for question in shortlist.candidates]
            yield Evidence(profiler, query, candidates, ids, ranks=shortlist.ranks)


def _profiler(training: Training, shortlists: Sequence[Shortlist]) -> Profiler:
    paired = (q for shortlist in shortlists for q in (shortlist.query, *shortlist.candidates))
    giveaways = Giveaways()
    texts = {(q.title, q.body): q for q in map(giveaways.hide, (*paired, *training.texts()))}
    encoder = None
    if source := encoder_files.locate(training.encoder or encoder_files.DEFAULT_ENCODER):
        scratch = Path(tempfile.mkdtemp(prefix="askalike-"))
        encoder = Encoder.install(source, scratch / ENCODER_FOLDER)
        weakref.finalize(encoder, shutil.rmtree, scratch, ignore_errors=True)
    counts = counts_of(texts.values(), language := Language(training.language))
    return Profiler.learn(counts, language, giveaways, encoder, training.vectors, training.seed)


def _one_by_one(pools: Sequence[Labelled]) -> Iterator[Labelled]:
    """Each relevant candidate against the irrelevant ones, since MAP wants them all at the top."""
    for pool in pools:
        for at in np.flatnonzero(pool.relevant):
            kept = ~pool.relevant | (np.arange(len(pool.relevant)) == at)
            yield Labelled(pool.signals[kept], pool.relevant[kept])


def _calibration(pools: Sequence[Labelled], weights: Array) -> dict[str, float]:
    """Fitted on the candidates that would be shown."""
    rows, right = [], []
    for pool in pools:
        shown = np.argsort(-(scores := pool.signals @ weights), kind="stable")[:_SHOWN]
        rows.append(_inputs(pool.signals, scores)[shown])
        right.append(pool.relevant[shown])
    labels = np.concatenate(right)
    fit = logistic_fit(np.concatenate(rows), labels, np.ones(len(labels)), 0 * _PULLS, _PULLS)
    return dict(zip(_INPUTS, fit.tolist(), strict=True))


def _inputs(signals: Signals, scores: Array) -> Array:
    lexical, encoded = (
        signals[:, [COLUMNS[f"{family}.cosine"], COLUMNS[f"{family}.title_cosine"]]].max(axis=1)
        for family in ("words", "encoder")
    )
    alike = (lexical + encoded) / 2 if encoded.any() else lexical
    share = scores - np.logaddexp.reduce(scores)
    general = np.ones_like(scores), share, scores == scores.max(), alike, 5 * (alike - 0.7).clip(0)
    return np.column_stack([*general, signals])


def _threshold_for_f1(ranker: PairFusion, pools: Sequence[Labelled]) -> float:
    """The threshold with the highest F1 that the probabilities themselves expect."""
    falling = -np.sort(-np.concatenate([ranker.chances(pool.signals) for pool in pools]))
    expected = falling.cumsum() / (np.arange(1, len(falling) + 1) + falling.sum())
    return float(falling[expected.argmax()])
