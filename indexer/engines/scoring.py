"""What both engines do alike, so that they rank alike."""

from collections import defaultdict
from collections.abc import Iterable

from indexer.engines.interface import Hit, Search

# Engines add float32 terms in an order that depends on how the index is laid out, so the same
# text can score differently in the last digits.
_TIE = 2e-6


def texts_by_weight(search: Search) -> dict[float, str]:
    """The search's words, joined by weight, so that an analyzer runs once for each weight."""
    words: defaultdict[float, list[str]] = defaultdict(list)
    for word, weight in sorted(search.words.items()):
        if weight > 0:
            words[float(weight)].append(word)
    return {weight: " ".join(group) for weight, group in words.items()}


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
