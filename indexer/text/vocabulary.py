"""How rare each term is in a forum.

A term is the CRC-32 of a stem or tag. So a vocabulary is two arrays that load at once, and a
word that first appears after the build needs no entry.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from indexer.records import Question
from indexer.text.language import Language

Terms = NDArray[np.uint32]


def terms_of(stems: Sequence[str]) -> Terms:
    return np.fromiter(map(crc32, map(str.encode, stems)), np.uint32, len(stems))


@dataclass(frozen=True, slots=True)
class Text:
    """A question as terms, in reading order."""

    title: Terms
    body: Terms
    tags: Terms

    @classmethod
    def of(cls, question: Question, language: Language) -> Self:
        return cls(
            np.frombuffer(language.checksums(question.title), np.uint32),
            np.frombuffer(language.checksums(question.body), np.uint32),
            terms_of([f"#{tag}" for tag in dict.fromkeys(question.tags)]),
        )

    @classmethod
    def unpacked(cls, *parts: bytes) -> Self:
        return cls(*(np.frombuffer(part, np.uint32) for part in parts))

    def packed(self) -> tuple[bytes, bytes, bytes]:
        return self.title.tobytes(), self.body.tobytes(), self.tags.tobytes()


@dataclass(frozen=True)
class Holdings:
    """Of so many `questions`: how many hold each of the `terms`, and their lengths in all."""

    terms: Terms
    holders: NDArray[np.int64]
    questions: int = 0
    title_length: int = 0
    body_length: int = 0

    @classmethod
    def of(cls, texts: Sequence[Text]) -> Self:
        terms, holders = np.unique(_held_terms(texts), return_counts=True)
        titles, bodies = sum(len(t.title) for t in texts), sum(len(t.body) for t in texts)
        return cls(terms, holders, len(texts), titles, bodies)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        terms, places = np.unique(np.concatenate([p.terms for p in parts]), return_inverse=True)
        holders = np.bincount(places, np.concatenate([p.holders for p in parts]), len(terms))
        sums = np.sum([(p.questions, p.title_length, p.body_length) for p in parts], 0).tolist()
        return cls(terms, holders.astype(np.int64), *sums)


@dataclass(frozen=True)
class Vocabulary:
    """The sorted `terms` that two or more of the `questions` hold, and how many hold each."""

    terms: Terms
    holders: NDArray[np.int64]
    questions: int
    mean_title_length: float
    mean_body_length: float

    @classmethod
    def count(cls, batches: Iterable[Holdings]) -> Self:
        parts, waiting = [Holdings(np.empty(0, np.uint32), np.empty(0, np.int64))], 0
        for batch in batches:
            parts.append(batch)
            waiting += len(batch.terms)
            # Merging only when as much is waiting as is merged keeps the work linear.
            if waiting > len(parts[0].terms):
                parts, waiting = [Holdings.merged(parts)], 0
        whole = Holdings.merged(parts)
        shared, each = whole.holders > 1, max(whole.questions, 1)
        lengths = whole.title_length / each, whole.body_length / each
        return cls(whole.terms[shared], whole.holders[shared], whole.questions, *lengths)

    def holding(self, terms: Terms) -> NDArray[np.int64]:
        """How many questions hold each term. An unknown term counts as held by one."""
        places, known = find(self.terms, terms)
        counts = np.ones(len(terms), np.int64)
        counts[known] = self.holders[places[known]]
        return counts

    @property
    def has_bodies(self) -> bool:
        return self.mean_body_length >= 1

    @property
    def highest_idf(self) -> float:
        """That of a term which one question holds."""
        return float(np.log1p((max(self.questions, 1) - 0.5) / 1.5))

    def idf(self, terms: Terms) -> NDArray[np.float64]:
        """BM25's inverse document frequency, which is always positive."""
        holding = self.holding(terms)
        return np.log1p((max(self.questions, 1) - holding + 0.5) / (holding + 0.5))


def find(sorted_terms: Terms, terms: Terms) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each term is among the sorted ones, and whether it is there at all."""
    if not len(sorted_terms):
        return np.zeros(len(terms), np.intp), np.zeros(len(terms), bool)
    places = np.minimum(sorted_terms.searchsorted(terms), len(sorted_terms) - 1)
    return places, sorted_terms[places] == terms


def _held_terms(texts: Sequence[Text]) -> Terms:
    """Each text's terms, once for that text."""
    parts = [part for text in texts for part in (text.title, text.body, text.tags)]
    owners = np.repeat(np.arange(len(parts), dtype=np.uint64) // 3, [len(p) for p in parts])
    keys = np.sort(owners << np.uint64(32) | np.concatenate(parts))
    return keys[np.diff(keys, append=np.uint64(2**63)) > 0].astype(np.uint32)
