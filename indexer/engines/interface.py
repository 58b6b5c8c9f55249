"""What askalike needs from a BM25 search engine."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

# A word in a title counts this many times, in documents and in queries.
TITLE_WEIGHT = 3


@dataclass(frozen=True, slots=True)
class Document:
    """A question as an engine sees it. `row` is its key, and `time` orders it among the others."""

    row: int
    time: int
    id: str
    title: str
    body: str


@dataclass(frozen=True, slots=True)
class Search:
    """The `size` best documents for any of `words`, among those strictly older than `before`.

    `words` maps a bounded number of `Language.words` to how much each counts.
    """

    words: Mapping[str, float]
    size: int
    before: int | None = None


@dataclass(frozen=True, slots=True)
class Hit:
    row: int
    score: float


class Engine(Protocol):
    """Safe to search from several threads. Any failure is an `EngineError`."""

    def add(self, documents: Iterable[Document]) -> None:
        """Insert or replace by row. On return they are durable, and every process finds them."""

    def remove(self, rows: Iterable[int]) -> None:
        """As durable and visible as `add`. Rows that are not there are ignored."""

    def search(self, searches: Sequence[Search]) -> list[list[Hit]]:
        """Each search's hits, best first. Never a partial answer."""

    def rows(self) -> Iterator[int]:
        """Every row held, in any order."""

    def close(self) -> None: ...
