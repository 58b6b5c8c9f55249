"""Building a new generation of an index beside the current one, which goes on taking writes."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import AskalikeError
from indexer.filling import Build, fill
from indexer.storage.files import flush_all
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from indexer.storage.settings import server_index

_log = logging.getLogger("askalike")
Step = Callable[[Forum], None]


@dataclass(frozen=True)
class Builder:
    """The folder's one build. `scratch` is a folder that goes when it ends."""

    folder: Folder
    scratch: Path

    def build(self, job: Build, finish: Step | None = None, catch_up: Step | None = None) -> None:
        """Replace the folder's index in one step, after `finish`.

        With `catch_up`, other writers have the lock meanwhile. It is to carry over what they wrote:
        first while they go on, and then the little that is left, while they wait.
        """
        folder, generation = self.folder, self.folder.new_generation()
        with ExitStack() as stack:
            with folder.unlocked() if catch_up else nullcontext():
                fill(folder, generation, self.scratch, job)
                forum = stack.enter_context(closing(Forum(generation, folder.pointer().owner)))
                if finish:
                    finish(forum)
                if catch_up:
                    flush_all(generation)
                    catch_up(forum)
            if catch_up:
                catch_up(forum)
        folder.publish(generation)
        folder.resume.unlink(missing_ok=True)


@contextmanager
def builder(folder: Folder) -> Iterator[Builder]:
    """The caller holds the lock."""
    with folder.marked() as scratch:
        clear_leftovers(folder)
        try:
            yield Builder(folder, scratch)
        except BaseException:
            with suppress(AskalikeError, OSError):
                if folder.is_held():
                    clear_leftovers(folder)
            raise
        clear_leftovers(folder)


def clear_leftovers(folder: Folder) -> None:
    """Also points the server's alias at the current generation. The caller holds the lock."""
    folder.staging.unlink(missing_ok=True)
    pointer, leftovers = folder.pointer(), folder.leftovers()
    if not leftovers:
        return
    if pointer.generation and (current := server_index(folder.current(), pointer.owner)):
        with _warning("The server's alias was not moved."), closing(current):
            current.publish()
            current.drop_other_generations()
    for generation in leftovers:
        if old := server_index(generation, pointer.owner):
            with _warning("An old index may be left on the server."), closing(old):
                old.drop()
        shutil.rmtree(generation, ignore_errors=True)


@contextmanager
def _warning(consequence: str) -> Iterator[None]:
    """A server that is gone for good must not hold up a move to another engine."""
    try:
        yield
    except AskalikeError as error:
        _log.warning("%s %s", consequence, error)
