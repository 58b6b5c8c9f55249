"""Following an index folder while other threads and processes change it."""

import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from askalike import build
from indexer.build import clear_leftovers
from indexer.errors import AskalikeError, IndexBusyError, explained_damage, explained_os_errors
from indexer.storage.confinement import check_confined
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from indexer.storage.store import OldFormatError
from reranker.models import stored_models
from reranker.rankers.catalogue import FUSION, full_name, ready
from reranker.rankers.interface import Ranker
from reranker.rankers.own import Model, from_function, own_ranker
from reranker.rankers.saved import MANIFEST, is_saved_model, load_model

_log = logging.getLogger("askalike")
T = TypeVar("T")


class OpenFolder:
    """Opens the current generation and the trained models at first use, and keeps them."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._forum: Forum | None = None
        # An old generation that can't be upgraded in place, and the folder of its upgraded copy.
        self._copy: tuple[Path, TemporaryDirectory[str]] | None = None
        self._models: dict[Path, tuple[bytes, Ranker]] = {}
        self._own: dict[str, Ranker] = {}
        self._opening = threading.Lock()
        self._upgrading = threading.Lock()

    def forum(self) -> Forum:
        """The current generation. One that was replaced closes when its last reader is done."""
        try:
            return self._forum_in(self.folder)
        except OldFormatError:
            with self._upgrading:
                return self._forum_in(self._upgraded())

    def read(self, reader: Callable[[Forum], T]) -> T:
        """Call `reader` on the current generation, and again if a build removes that meanwhile."""
        path = self.folder.path
        while True:
            generation, last = self.folder.current(), self._forum
            opened = last if last and last.generation == generation else None
            try:
                with (
                    explained_os_errors(path),
                    explained_damage(path),
                    _in_use(opened or self.forum()) as forum,
                ):
                    return reader(forum)
            except AskalikeError:
                if self.folder.current() == generation:
                    raise

    @contextmanager
    def writing(self, to_build: bool = False, patience: float = 0) -> Iterator[Forum]:
        """The current generation under the writer's lock, as in `Folder.writing`."""
        with self.locked(to_build, patience):
            try:
                forum = self._forum_in(self.folder)
            except OldFormatError:
                build.rebuild(self.folder, {})
                forum = self._forum_in(self.folder)
            with _in_use(forum):
                yield forum

    @contextmanager
    def locked(self, to_build: bool = False, patience: float = 0) -> Iterator[None]:
        """Hold the writer's lock, and open nothing."""
        with explained_os_errors(self.folder.path), self.folder.writing(to_build, patience):
            clear_leftovers(self.folder)
            yield

    def models(self) -> list[str]:
        return [FUSION, "engine", "embeddings", *self.trained_models()]

    def trained_models(self) -> list[str]:
        """The names of the saved models. Any other name in the folder would be taken for a path."""
        names = []
        for path in filter(is_saved_model, self.folder.models.glob("*")):
            with suppress(AskalikeError):
                names += [path.name] if full_name(path.name) == path.name else []
        return sorted(names)

    def ranker(self, forum: Forum, name: Model) -> Ranker:
        """The model of this name in the index, or one saved in that folder, or the user's own."""
        if not isinstance(name, str):
            return from_function(name)
        if name.lower() == FUSION:
            return stored_models(forum).fusion
        if ranker := ready(name, forum):
            return ranker
        folders = [Path(name)]
        with suppress(AskalikeError):
            folders.insert(0, self.folder.models / full_name(name))
        for folder in filter(is_saved_model, folders):
            return self._loaded(folder)
        if own := self._own.get(name) or own_ranker(name):
            return self._own.setdefault(name, own)
        raise AskalikeError(
            f"This index has no trained {full_name(name)}. "
            f"Run `askalike train --index {self.folder.path} --model {name}` first."
        )

    def close(self) -> None:
        with self._opening:
            if self._forum:
                self._forum.close()
            self._forum = None
            if self._copy:
                self._copy[1].cleanup()
            self._copy = None

    def _forum_in(self, folder: Folder) -> Forum:
        generation = folder.current()
        with self._opening:
            if not (self._forum and self._forum.generation == generation):
                check_confined(folder.path)
                self._forum = Forum(generation, folder.pointer().owner)
            return self._forum

    def _upgraded(self) -> Folder:
        """The folder, upgraded. If it is read-only or busy, a copy that lasts until `close`."""
        generation = self.folder.current()
        while not (self._copy and self._copy[0] == generation):
            try:
                with self.writing(to_build=True):
                    return self.folder
            except AskalikeError as error:
                is_busy = isinstance(error, IndexBusyError)
                if is_busy and self.folder.is_being_built():
                    continue  # Another process is upgrading it.
                if not (is_busy or isinstance(error.__cause__, OSError)):
                    raise
                _log.warning("%s So its old format is upgraded in a temporary copy.", error)
            copy = TemporaryDirectory(prefix="askalike-", ignore_cleanup_errors=True)
            build.upgraded_copy(generation, Folder(Path(copy.name)))
            self._copy = generation, copy
        return Folder(Path(self._copy[1].name))

    def _loaded(self, folder: Path) -> Ranker:
        manifest, cached = (folder / MANIFEST).read_bytes(), self._models.get(folder)
        if cached is None or cached[0] != manifest:
            cached = self._models[folder] = manifest, load_model(folder)
        return cached[1]


@contextmanager
def _in_use(forum: Forum) -> Iterator[Forum]:
    try:
        yield forum
    except BaseException as error:
        # A kept error keeps its frames' generators alive, and their locks on the store.
        traceback.clear_frames(error.__traceback__)
        raise
