"""Groups of questions that links join, directly or through others."""

from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

import numpy as np

from indexer.corpus.column import Rows
from indexer.corpus.history import Past, Places

# An id or a row.
Key = TypeVar("Key", str, int)
# Each question's group, which its members share: each member's place in the order of joining.
# A group only ever grows at its end, so its size at some moment stands for its members then.
Groups = dict[Key, dict[Key, int]]


def groups_of(pairs: Iterable[tuple[Key, Key]]) -> Groups[Key]:
    groups: Groups[Key] = {}
    for one, other in pairs:
        join(groups, one, other)
    return groups


def join(groups: Groups[Key], one: Key, other: Key) -> None:
    larger, smaller = groups.setdefault(one, {one: 0}), groups.setdefault(other, {other: 0})
    if larger is smaller:
        return
    if len(larger) < len(smaller):
        larger, smaller = smaller, larger
    for question in smaller:
        larger[question] = len(larger)
        groups[question] = larger


class Neighbours:
    """The `links` of some distinct rows, as they were known in a `Past`."""

    def __init__(self, past: Past, rows: Rows) -> None:
        self._rows, self.links = rows, past.links(rows)

    @cached_property
    def groups(self) -> Places:
        """For each row, the place of the first that links of duplicates join it with."""
        rows, (places, others, duplicate) = self._rows, self.links
        pairs = zip(rows[places[duplicate]].tolist(), others[duplicate].tolist(), strict=True)
        groups, firsts = groups_of(pairs), dict[int, int]()
        numbers = [
            firsts.setdefault(id(groups[row]), at) if row in groups else at
            for at, row in enumerate(rows.tolist())
        ]
        return np.array(numbers, np.intp)
