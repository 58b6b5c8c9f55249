"""One generation of an index, open for searching and updating."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from indexer.corpus.corpus import Corpus
from indexer.corpus.files import CORPUS_FOLDER
from indexer.engines.interface import Engine
from indexer.storage.columns import DAY, NEVER, time_of
from indexer.storage.folder import Folder
from indexer.storage.settings import BuildSettings
from indexer.storage.store import Store
from indexer.vectors.profile import Profiler


class Forum:
    """Parts open at first use, so that a damaged one does not keep the others from a rebuild."""

    def __init__(self, generation: Path, owner: str) -> None:
        self.generation = generation
        self.owner = owner
        self.store = Store.open(generation)
        weakref.finalize(self, self.store.database.close)
        self.settings = BuildSettings.of(self.store)

    @classmethod
    def open(cls, folder: Folder) -> Self:
        return cls(folder.current(), folder.pointer().owner)

    @cached_property
    def profiler(self) -> Profiler:
        return Profiler.read(self.generation)

    @cached_property
    def engine(self) -> Engine | None:
        """The search server. Without one, BM25 comes from the corpus."""
        return self.settings.open_engine(self.generation, self.owner, self.profiler.language)

    @cached_property
    def corpus(self) -> Corpus:
        """Read it in a `snapshot`."""
        folder = self.generation / CORPUS_FOLDER
        return Corpus(folder, self.store.database, self.profiler.vocabulary)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Searches inside see one state of the store and the corpus."""
        with self.store.database.transaction():
            self.corpus.catch_up()
            yield

    def now(self) -> int:
        """The time of a question asked now. In an old dump, that is a day after its last one.

        A date in the future is a mistake, and must not make every other question old.
        """
        today = time_of(datetime.now(UTC))
        plausible = today + DAY if self.store.metadata("clock") == "dates" else NEVER
        newest = self.store.time_of_newest(plausible) or self.store.time_of_newest(NEVER) or 0
        return max(newest + 1, min(newest + DAY, today))

    def close(self) -> None:
        self.store.database.close()
        if engine := vars(self).pop("engine", None):
            engine.close()
