"""A forum's questions as arrays by row: the files of a build, and the writes since, in memory.

The store stays the source of truth. `catch_up` follows its change log, so a write changes no file
here, and a query reads nothing else from it but the hits that it shows.
"""

import threading
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.batches import batched
from indexer.corpus.column import Column, Rows
from indexer.corpus.files import ID_ORDER, POSTINGS, SPACES, Space, searched_vectors, width_of
from indexer.corpus.postings import Floats, Postings, best_rows
from indexer.corpus.records import COLUMNS, LINK, METADATA, Records, digest, partners_of, records_of
from indexer.errors import StorageError
from indexer.storage.database import Database
from indexer.text.bag import joined
from indexer.text.vocabulary import Terms, Vocabulary
from indexer.vectors.faiss_index import NO_HITS, FaissIndex, Hits, Mask
from indexer.vectors.profile import Profile, Profiles
from indexer.vectors.unit import Vectors

_BATCH = 2048


class Corpus:
    """`metadata` has an array for each field of `METADATA`, and `columns` has `COLUMNS`.

    Read it inside a transaction of the store, after `catch_up`. No write can then commit, so all
    threads see one state.
    """

    def __init__(self, folder: Path, database: Database, vocabulary: Vocabulary) -> None:
        self._database, self._vocabulary = database, vocabulary
        try:
            self.columns = {name: Column(folder / f"{name}.bin") for name in COLUMNS}
            # Copy-on-write, so that a change stays in this process's memory.
            self._arrays = {name: _loaded(folder / f"{name}.npy") for name in METADATA.names or ()}
            self._id_order = _loaded(folder / ID_ORDER)
            self._postings = list(map(Postings.read, sorted((folder / POSTINGS).iterdir())))
            spaces = (space for space in SPACES if not self.columns[space].is_empty)
            self._indices = {space: FaissIndex.read(folder / f"{space}.faiss") for space in spaces}
        except (OSError, ValueError, EOFError, RuntimeError, MemoryError) as error:
            raise StorageError(
                f"A file in {folder} is missing or damaged: {error}. Run `askalike rebuild`."
            ) from error
        self.metadata = dict(self._arrays)
        self._built = len(self._id_order)
        self._added_rows: dict[str, int] = {}
        self._added_postings: list[Postings] = []
        self._added_indices: dict[Space, FaissIndex] = {}
        self._position = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        """The rows, with those of questions that were removed or replaced."""
        return len(self.metadata["time"])

    @property
    def is_exact(self) -> bool:
        return all(index.is_exact for index in self._indices.values())

    def catch_up(self) -> None:
        with self._lock:
            statement = "SELECT position, id FROM changes WHERE position > ? ORDER BY position"
            if not (changes := self._database.all(statement, self._position)):
                return
            ids = list(dict.fromkeys(id for _, id in changes))
            old = self.rows_of(ids)
            # Links name rows, so they change at the other end too when a question comes or moves.
            ids = list(dict.fromkeys([*ids, *self._partners(ids, old)]))
            found = [records_of(self._database, batch) for batch in batched(ids, _BATCH)]
            self.metadata["stored"][old] = False
            self._take_in(found)
            self._position = changes[-1][0]
            vars(self).pop("timeline", None)

    def rows_of(self, ids: Collection[str]) -> Rows:
        """The rows of those of these questions that are stored, in the same order."""
        rows = np.array([self._added_rows.get(id, -1) for id in ids], np.int64)
        if self._built:
            digests = np.array(list(map(digest, ids)), np.uint64)
            built = self.metadata["id"][: self._built]
            places = self._id_order.take(
                built.searchsorted(digests, sorter=self._id_order), mode="clip"
            )
            rows = np.where((rows < 0) & (built[places] == digests), places, rows)
        rows = rows[rows >= 0]
        stored: Rows = rows[self.metadata["stored"][rows]]
        return stored

    def ids(self, rows: Iterable[int]) -> list[str]:
        array = rows if isinstance(rows, np.ndarray) else np.fromiter(rows, np.int64)
        return list(map(bytes.decode, self.columns["ids"].take(array)))

    def profiles(self, rows: Rows) -> Profiles:
        return Profiles(*(self.columns[name].take(rows) for name in Profile._fields))

    @cached_property
    def timeline(self) -> NDArray[np.int64]:
        """The stored questions' times, in order."""
        return np.sort(self.metadata["time"][self.metadata["stored"]], kind="stable")

    def best_by_bm25(self, terms: Terms, weights: Floats, allowed: Mask, size: int) -> Hits:
        return best_rows([*self._postings, *self._added_postings], terms, weights, allowed, size)

    def nearest(
        self, space: Space, vector: Vectors, size: int, times: range, allowed: Mask
    ) -> Hits:
        """The highest cosines among the `allowed` rows, all of which are within the `times`."""
        if not vector.any():
            return NO_HITS
        built, parts = self._built, [NO_HITS]
        if index := self._indices.get(space):
            rows = range(*self.metadata["time"][:built].searchsorted([times.start, times.stop]))
            is_plain = allowed[rows.start : rows.stop].all()
            parts.append(index.nearest(vector, size, rows, None if is_plain else allowed))
        if index := self._added_indices.get(space):
            found, cosines = index.nearest(vector, size, range(len(index)), allowed[built:])
            parts.append((found + built, cosines))
        found, cosines = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((found, -cosines))[:size]
        return found[order], cosines[order]

    def _partners(self, ids: Sequence[str], old: Rows) -> list[str]:
        """The questions that these were linked with in their `old` rows, or are now."""
        rows = np.unique(joined(self.columns["links"].take(old), LINK)[0]["other"])
        return [*self.ids(rows[rows < len(self)]), *partners_of(self._database, ids)]

    def _take_in(self, found: Sequence[Records]) -> None:
        start = len(self)
        self._grow(max([start, *(int(each.rows[-1]) + 1 for each in found if len(each.rows))]))
        for records in found:
            for name, array in self.metadata.items():
                array[records.rows] = records.metadata[name]
            for name, values in records.columns.items():
                self.columns[name].changed.update(zip(records.rows.tolist(), values, strict=True))
        for first in range(start, len(self), _BATCH):
            self._index(np.arange(first, min(first + _BATCH, len(self))))

    def _grow(self, size: int) -> None:
        for name, array in self._arrays.items():
            if size > len(array):
                spare = np.zeros(size - len(array) + size // 8, array.dtype)
                self._arrays[name] = np.concatenate([array, spare])
            self.metadata[name] = self._arrays[name][:size]

    def _index(self, rows: Rows) -> None:
        """Make new rows searchable. One that was removed before it was seen here is empty."""
        stored = rows[self.metadata["stored"][rows]]
        self._added_rows.update(zip(self.ids(stored), stored.tolist(), strict=True))
        profiles, blocks = self.profiles(stored), self._added_postings
        blocks.append(Postings.of(stored, profiles.bag, profiles.norms, self._vocabulary))
        # Merging blocks of like size keeps them few, without sorting all of them each time.
        while len(blocks) > 1 and len(blocks[-2].rows) <= 2 * len(blocks[-1].rows):
            blocks[-2:] = [Postings.merged(blocks[-2:])]
        for space in SPACES if len(stored) else ():
            if width := width_of(getattr(profiles, space)[0], space):
                if (index := self._added_indices.get(space)) is None:
                    index = self._added_indices[space] = FaissIndex.exact(width)
                missing = np.arange(self._built + len(index), rows[-1] + 1)
                index.add(searched_vectors(self.columns[space].take(missing), width))


def _loaded(path: Path) -> NDArray[Any]:
    return np.asarray(np.load(path, "c"))
