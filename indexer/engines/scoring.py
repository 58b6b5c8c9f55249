"""What both engines do alike, so that they rank alike."""

from collections import defaultdict
from collections.abc import Iterable

from indexer.engines.interface import TITLE_WEIGHT, Document, Hit, Search
from indexer.language import Language

# Servers refuse a query of more than 1,024 clauses.
MOST_TERMS = 1000
# Engines add float32 terms in an order that depends on how the index is laid out, so the same
# text can score differently in the last digits.
_TIE = 2e-6


def stemmed(document: Document, language: Language) -> str:
    """The text that is indexed: the document's stems, with spaces between them."""
    return " ".join(language.stems(document.title) * TITLE_WEIGHT + language.stems(document.body))


def stem_weights(search: Search, language: Language) -> dict[str, float]:
    """The terms of the query, heaviest first. Words that share a stem add up."""
    weights: defaultdict[str, float] = defaultdict(float)
    for word, weight in sorted(search.words.items()):
        if weight > 0:
            for stem in language.stems(word):
                weights[stem] += weight
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:MOST_TERMS])


def tied(higher: float, lower: float) -> bool:
    return higher - lower <= higher * _TIE


def best_first(scored_rows: Iterable[tuple[float, int]], size: int) -> list[Hit]:
    """Cut (score, row) pairs that come by falling score. Ties share a score, lowest row first."""
    keys: list[tuple[float, int]] = []
    level = None
    for score, row in scored_rows:
        if level is None or not tied(level, score):
            level = score
        keys.append((-level, row))
    return [Hit(row, -negated) for negated, row in sorted(keys)[:size]]
