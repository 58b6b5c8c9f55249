"""A query's words, to find in its hits."""

from itertools import filterfalse

import numpy as np

from indexer.records import Question
from indexer.retrievers.query import Query
from indexer.text.addresses import is_address_word
from indexer.text.bag import ENTRY
from indexer.text.passages import SEARCHED, best_passage
from indexer.text.vocabulary import terms_of
from indexer.vectors.profile import Profiler

_PASSAGE_WORDS = 12


class QueryWords:
    def __init__(self, query: Query, profiler: Profiler) -> None:
        self._profiler, bag, text = profiler, np.frombuffer(query.profile.bag, ENTRY), query.text
        self._stems = set(profiler.language.stems(text))
        terms, counts = (each[:_PASSAGE_WORDS] for each in query.keywords)
        weights = bag["idf"][bag["term"].searchsorted(terms)] * counts
        by_term = dict(zip(terms_of([*self._stems]).tolist(), self._stems, strict=True))
        weighted = zip(terms.tolist(), weights.tolist(), strict=True)
        by_stem = {by_term[term]: weight for term, weight in weighted if term in by_term}
        words = {stem: word for word, stem in profiler.language.words_with(by_stem.keys(), text)}
        self._starts = {_start(word, stem): by_stem[stem] for stem, word in words.items()}

    def matched_in(self, title: str) -> tuple[str, ...]:
        matched = dict(self._profiler.language.words_with(self._stems, title))
        return tuple(filterfalse(is_address_word, matched))

    def passage(self, question: Question) -> str:
        body = self._profiler.leaks.boilerplate.strip_body(question.body[:SEARCHED])
        return best_passage(body, self._starts)


def _start(word: str, stem: str) -> str:
    """What the word's other forms start with. A stem may have lost an accent or its end."""
    return stem if word.startswith(stem) else word[: max(len(stem) - 1, 2)]
