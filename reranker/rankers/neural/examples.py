"""What the networks learn from: lists of candidates, with soft labels or with real ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from indexer.records import Question
from indexer.retrievers.query import Form
from indexer.text.language import Language
from indexer.text.leaks import LeakFilter
from indexer.vectors.profile import Profiler, counts_of
from reranker.candidates import Candidates
from reranker.features import NAMES, Features
from reranker.numerics import Array
from reranker.rankers.fusion.model import prior_for
from reranker.rankers.fusion.pair_model import pair_features
from reranker.rankers.fusion.training import time_matters, time_scale
from reranker.rankers.interface import Training, candidates_of, questions_of
from reranker.rankers.labels import Labels
from reranker.rankers.neural.model import features_of
from reranker.rankers.neural.words import Words, WordTable

ENGINE = np.isin(NAMES, ["words.bm25", "words.log_rank", "position.log_rank"])
ENCODER = np.array([name.startswith("encoder.") for name in NAMES])
CONTEXT = np.array([n.split(".")[0] in ("tags", "age", "state", "authors", "links") for n in NAMES])

_UNLABELLED: dict[Form, int] = {"title": 300, "whole": 1700}
_MOST_LABELLED, _MOST_TEXTS = 4000, 200_000
# One in so many lists also gives an example of a title against bodies.
_TITLE_EVERY = 10


class Example(NamedTuple):
    """`texts` are a query and its candidates. `targets` are 0 or 1, or shares that sum to 1."""

    texts: Sequence[Words]
    features: Features
    targets: Array


@dataclass(frozen=True)
class Examples:
    """`shipped` has the weights to start from. A forum's `labelled` examples are in date order."""

    table: WordTable
    shipped: Array
    unlabelled: list[Example]
    labelled: list[Example]


def of_forum(labels: Labels, training: Training) -> Examples:
    """The newest questions, and the linked ones, each with the hits that BM25 gave it."""
    profiler, newest = labels.forum.profiler, list(labels.times)
    if training.vectors:
        texts = list(labels.hidden(newest[-_MOST_TEXTS:]).values())
    table = WordTable.of(_profiler(texts, training) if training.vectors else profiler)
    fusion, stored = prior_for(profiler), dict[str, Words]()

    def found(ids: Sequence[str], form: Form) -> Iterator[tuple[Candidates, list[Words]]]:
        for hits in labels.retrieved(ids, form, "engine", labels.depth):
            new = labels.hidden([hit for hit in hits.ids if hit not in stored])
            stored.update((id, table.words(question)) for id, question in new.items())
            if len(hits) > 1:
                yield hits, [table.words(hits.asked), *(stored[hit] for hit in hits.ids)]

    unlabelled, wholes = [], []
    for form, count in _UNLABELLED.items():
        for hits, words in found(newest[-count:], form):
            assert hits.query
            targets = _soft_labels(hits.features, fusion.vector(hits.query.form))
            unlabelled.append(Example(words, features_of(hits), targets))
            wholes += [hits] if form == "whole" else []
    labelled = [
        Example(words, features_of(hits), np.array(relevant, float))
        for hits, words in found(list(labels.gold)[-_MOST_LABELLED:], "whole")
        if any(relevant := [hit in labels.gold[hits.asked.id] for hit in hits.ids])
    ]
    shipped = fusion.vector() * time_scale(time_matters(wholes))
    return Examples(table, shipped, _with_titles_against_bodies(unlabelled), labelled)


def of_pairs(training: Training) -> Examples:
    """Nothing stops early, so the dev pairs are learnt from too."""
    given = [example for example in (*training.train, *training.dev) if example.relevant]
    hide = cache(LeakFilter().hide)
    texts = map(hide, chain(questions_of(given), islice(training.texts(), _MOST_TEXTS)))
    profiler = _profiler(list({(q.title, q.body): q for q in texts}.values()), training)
    table, shipped = WordTable.of(profiler), prior_for(profiler).vector()
    words = cache(table.words)
    labelled = [
        Example(
            [words(hide(question)) for question in questions_of([each])],
            features_of(each.candidates),
            np.array(each.relevant, float),
        )
        for each in given
    ]
    lists = [at for at, each in enumerate(given) if len(each.relevant) > 1][: _UNLABELLED["whole"]]
    measured = pair_features(profiler, candidates_of(given[at] for at in lists))
    unlabelled = [
        labelled[at]._replace(targets=_soft_labels(features, shipped))
        for at, features in zip(lists, measured, strict=True)
    ]
    shuffled = [labelled[at] for at in np.random.default_rng(training.seed).permutation(len(given))]
    return Examples(table, shipped, _with_titles_against_bodies(unlabelled), shuffled)


def _profiler(texts: Sequence[Question], training: Training) -> Profiler:
    counts = counts_of(texts, language := Language(training.language))
    return Profiler.learn(counts, language, LeakFilter(), None, training.vectors, training.seed)


def _soft_labels(features: Features, weights: Array) -> Array:
    """The softmax of what the shipped `fusion` makes of the texts alone."""
    scores = features @ (weights * ~CONTEXT)
    shares: Array = np.exp(scores - np.logaddexp.reduce(scores))
    return shares


def _with_titles_against_bodies(examples: list[Example]) -> list[Example]:
    """A title must find its own body among those of its hits, which are hard negatives."""
    generated = []
    for texts, _, _ in examples[::_TITLE_EVERY]:
        if 0 < texts[0].in_title < len(texts[0].terms):
            words = [texts[0].title(), *(text.body() for text in texts)]
            features = np.zeros((len(texts), len(NAMES)), np.float32)
            generated.append(Example(words, features, np.eye(len(texts))[0]))
    return examples + generated
