"""One generation of an index, open for searching and updating."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from indexer.engines.interface import Engine
from indexer.engines.server.address import Address
from indexer.engines.server.settings import adopt
from indexer.errors import AskalikeError
from indexer.storage.columns import DAY, time_of
from indexer.storage.facets import Facets
from indexer.storage.folder import Folder
from indexer.storage.history import History
from indexer.storage.settings import BuildSettings
from indexer.storage.store import Store
from indexer.storage.vector_search import Space, VectorSearch
from indexer.vectors.profile import Profiler

# Bounds that every question's time lies between.
ALWAYS, NEVER = -(2**62), 2**62


class Forum:
    """Parts open at first use, so that a damaged one does not keep the others from a rebuild."""

    def __init__(self, generation: Path, owner: str) -> None:
        self.generation = generation
        self.owner = owner
        self.store = Store.open(generation)
        self.history = History(self.store)
        weakref.finalize(self, self.store.database.close)
        self.facets = Facets(self.store)
        try:
            self.settings = BuildSettings.from_dict(self.store.fact("settings"))
        except (ValueError, LookupError, TypeError) as error:
            raise AskalikeError(
                f"{self.store.database.path} is damaged: its settings can't be read. "
                "Restore it from a backup, or run `askalike index` again."
            ) from error

    @classmethod
    def open(cls, folder: Folder) -> Self:
        return cls(folder.current(), folder.pointer().owner)

    @cached_property
    def profiler(self) -> Profiler:
        return Profiler.read(self.generation)

    @cached_property
    def engine(self) -> Engine:
        return self.settings.open_engine(self.generation, self.owner, self.profiler.language)

    @cached_property
    def vectors(self) -> VectorSearch:
        return VectorSearch(self.generation, self.store, spaces_of(self.profiler))

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Searches inside see one state of the store, the vectors and the engine."""
        with self.store.database.transaction():
            self.vectors.catch_up()
            yield

    def now(self) -> int:
        """The time of a question asked now. In an old dump, that is a day after its last one.

        A date in the future is a mistake, and must not make every other question old.
        """
        today = time_of(datetime.now(UTC))
        plausible = today + DAY if self.store.fact("clock") == "dates" else NEVER
        newest = self.store.time_of_newest(plausible) or self.store.time_of_newest(NEVER) or 0
        return max(newest + 1, min(newest + DAY, today))

    def close(self) -> None:
        self.store.database.close()
        if engine := vars(self).pop("engine", None):
            engine.close()


@dataclass(frozen=True)
class Opener:
    """Opens a forum in a worker on this machine, with the server's credentials as they are here."""

    owner: str
    addresses: tuple[Address, ...]

    @classmethod
    def of(cls, forum: Forum) -> Self:
        server = forum.settings.server
        return cls(forum.owner, tuple(server.addresses() if server else ()))

    def __call__(self, generation: Path) -> Forum:
        adopt(self.addresses)
        return Forum(generation, self.owner)


def spaces_of(profiler: Profiler) -> list[Space]:
    return ["words", "encoder"] if profiler.encoder else ["words"]
