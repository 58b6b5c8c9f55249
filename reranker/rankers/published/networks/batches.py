"""Queries and their candidates as padded tensors, in batches of similar length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from indexer.records import Question
from reranker.candidates import Candidates

# A longer list of candidates is split, which bounds the memory of a batch.
_MOST_CANDIDATES = 256


@dataclass(frozen=True, slots=True)
class Group:
    """A query and its candidates as word rows. `start` is the first pair's place among all."""

    query: list[int]
    candidates: list[list[int]]
    start: int


@dataclass(frozen=True)
class Padded:
    """Word rows, one question a row, padded on the right."""

    rows: Tensor
    lengths: Tensor

    @classmethod
    def of(cls, questions: Sequence[list[int]], device: torch.device) -> Self:
        lengths = np.array([len(question) for question in questions], np.int64)
        rows = np.zeros((len(questions), lengths.max()), np.int64)
        for row, question in zip(rows, questions, strict=True):
            row[: len(question)] = question
        return cls(torch.from_numpy(rows).to(device), torch.from_numpy(lengths).to(device))

    @property
    def is_padding(self) -> Tensor:
        return torch.arange(self.rows.shape[1], device=self.rows.device) >= self.lengths[:, None]

    def last(self, states: Tensor) -> Tensor:
        """From a state for each word, each question's state at its own last word."""
        places = (self.lengths - 1)[:, None, None].expand(-1, 1, states.shape[2])
        return states.gather(1, places)[:, 0]


@dataclass(frozen=True)
class Batch:
    """Each query comes once. A candidate has its query's row in `owners`, its own in `places`."""

    queries: Padded
    candidates: Padded
    owners: Tensor
    places: list[int]

    @classmethod
    def of(cls, groups: Sequence[Group], device: torch.device) -> Self:
        owners = [row for row, group in enumerate(groups) for _ in group.candidates]
        return cls(
            Padded.of([group.query for group in groups], device),
            Padded.of([candidate for group in groups for candidate in group.candidates], device),
            torch.tensor(owners, device=device),
            [group.start + at for group in groups for at in range(len(group.candidates))],
        )

    def per_pair(self, per_query: Tensor, dim: int = 0) -> Tensor:
        return per_query.index_select(dim, self.owners)


def groups_of(batch: Sequence[Candidates], rows_of: Callable[[Question], list[int]]) -> list[Group]:
    groups, start = [], 0
    for each in batch:
        query = rows_of(each.asked)
        for at in range(0, len(each.questions), _MOST_CANDIDATES):
            candidates = each.questions[at : at + _MOST_CANDIDATES]
            groups.append(Group(query, list(map(rows_of, candidates)), start))
            start += len(candidates)
    return groups


def bucketed(groups: Sequence[Group], size: int, rng: np.random.Generator) -> list[list[Group]]:
    """Batches of about `size` pairs of similar length, in random order."""
    lengths = [max(len(group.query), *map(len, group.candidates)) for group in groups]
    batches: list[list[Group]] = []
    pairs = size
    for at in np.lexsort(np.array([rng.random(len(groups)), lengths])):
        if pairs >= size:
            batches.append([])
            pairs = 0
        batches[-1].append(groups[at])
        pairs += len(groups[at].candidates)
    return [batches[at] for at in rng.permutation(len(batches))]
