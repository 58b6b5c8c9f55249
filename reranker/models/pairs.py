"""Between shortlists and the flat lists of pairs that classifiers take."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from indexer.records import Question
from reranker.shortlist import Example, Shortlist


def shortlists_of(examples: Iterable[Example]) -> list[Shortlist]:
    return [example.shortlist for example in examples]


def labels_of(examples: Iterable[Example]) -> NDArray[np.bool_]:
    return np.array([label for example in examples for label in example.relevant], bool)


def has_both(labels: NDArray[np.bool_]) -> bool:
    return bool(labels.any() and not labels.all())


def questions_of(examples: Iterable[Example]) -> Iterable[Question]:
    for shortlist in shortlists_of(examples):
        yield shortlist.query
        yield from shortlist.candidates


def by_shortlist(
    scores: NDArray[np.float64], shortlists: Sequence[Shortlist]
) -> list[NDArray[np.float64]]:
    ends = np.cumsum([len(shortlist.candidates) for shortlist in shortlists], dtype=int)
    return np.split(scores, ends)[:-1]


def whole_text(question: Question) -> str:
    return f"{question.title}\n{question.body}"
