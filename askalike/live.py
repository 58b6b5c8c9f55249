"""Following an index folder while other threads and processes change it."""

import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from indexer.build import clear_leftovers
from indexer.errors import AskalikeError, explained_os_errors
from indexer.storage import integrity
from indexer.storage.confinement import check_confined
from indexer.storage.folder import FORMAT, Folder
from indexer.storage.forum import Forum
from indexer.storage.schema import upgrade
from reranker.rankers.catalogue import FUSION, answering_to, full_name, ready
from reranker.rankers.fusion.model import stored_fusion
from reranker.rankers.interface import Ranker
from reranker.rankers.lessons import Lessons
from reranker.rankers.own import Model, from_function, own_ranker
from reranker.rankers.saved import MANIFEST, is_saved_model, load_model
from reranker.verdicts.judge import stored_judge
from reranker.verdicts.teaching import teach

T = TypeVar("T")


class Live:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._forum: Forum | None = None
        self._models: dict[Path, tuple[bytes, Ranker]] = {}
        self._own: dict[str, Ranker] = {}
        self._opening = threading.Lock()

    def forum(self) -> Forum:
        """The current generation. One that was replaced closes when its last reader is done."""
        generation = self.folder.current()
        with self._opening:
            known = self._forum
            if known and known.generation == generation and not known.store.was_upgraded():
                return known
            check_confined(self.folder.path)
            self._forum = Forum(generation, self.folder.pointer().owner)
            if self._forum.store.format < FORMAT:
                # A folder that is read-only, or busy, is read as it is.
                with suppress(AskalikeError, OSError), self.folder.writing(wait=False):
                    _upgrade(self.folder)
                    self._forum = Forum.open(self.folder)
            return self._forum

    def read(self, reader: Callable[[Forum], T]) -> T:
        """Starts again if a build or an upgrade changes the folder under the reader."""
        while True:
            generation, forum = self.folder.current(), None
            try:
                with explained_os_errors(self.folder.path), _in_use(self.forum()) as forum:
                    return reader(forum)
            except AskalikeError:
                if self.folder.current() == generation and not (
                    forum and forum.store.was_upgraded()
                ):
                    raise

    @contextmanager
    def writing(self, to_build: bool = False) -> Iterator[Forum]:
        with explained_os_errors(self.folder.path), self.folder.writing(to_build=to_build):
            clear_leftovers(self.folder)
            if self.forum().store.format < FORMAT:
                _upgrade(self.folder)
            with _in_use(self.forum()) as forum:
                yield forum

    def models(self) -> list[str]:
        return [FUSION, "engine", "embeddings", *self.trained_models()]

    def trained_models(self) -> list[str]:
        """A folder of any other name is left out, since `ranker` would take it for a path."""
        names = []
        for path in filter(is_saved_model, self.folder.models.glob("*")):
            with suppress(AskalikeError):
                names += [path.name] if full_name(path.name) == path.name else []
        return sorted(names)

    def ranker(self, forum: Forum, name: Model) -> Ranker:
        """The model of this name in the index, or one saved in that folder, or the user's own."""
        if not isinstance(name, str):
            return from_function(name)
        if ranker := ready(name, forum):
            return ranker
        folders = [Path(name)]
        with suppress(AskalikeError):
            folders[:0] = [self.folder.models / held for held in answering_to(full_name(name))]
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

    def _loaded(self, folder: Path) -> Ranker:
        manifest, cached = (folder / MANIFEST).read_bytes(), self._models.get(folder)
        if cached is None or cached[0] != manifest:
            cached = self._models[folder] = manifest, load_model(folder)
        return cached[1]


def _upgrade(folder: Folder) -> None:
    """Format 1 has no judge. If none can be taught now, the shipped one serves until `train`."""
    upgrade(folder)
    with suppress(AskalikeError), closing(Forum.open(folder)) as forum:
        fusion, seed = stored_fusion(forum), forum.settings.seed
        teach(Lessons.of(forum, fusion.relevant), stored_judge(forum).setting, seed, fusion)


@contextmanager
def _in_use(forum: Forum) -> Iterator[Forum]:
    try:
        yield forum
    except BaseException as error:
        # A kept error keeps its frames' generators alive, and with them their locks on the store.
        traceback.clear_frames(error.__traceback__)
        # Checksums are too slow to verify at every query, and damage can surface as any error.
        is_foreseen = isinstance(error, AskalikeError | OSError | KeyboardInterrupt | SystemExit)
        if not is_foreseen and (problems := integrity.problems(forum)):
            raise AskalikeError("\n".join(problems)) from error
        raise
