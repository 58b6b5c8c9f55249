"""Clearing away what was replaced or never finished."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from indexer.errors import AskalikeError
from indexer.settings import server_index
from indexer.storage.folder import Folder

_log = logging.getLogger("askalike")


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
