"""Clearing away the generations that were replaced or never finished."""

import logging
import shutil
from contextlib import closing

from indexer.errors import EngineError
from indexer.settings import server_index
from indexer.storage.folder import Folder

_log = logging.getLogger("askalike")


def clear_leftovers(folder: Folder, just_published: bool = False) -> None:
    """Also points the server's alias at the current generation. The caller holds the lock."""
    pointer, leftovers = folder.pointer(), folder.leftovers()
    if not leftovers and not just_published:
        return
    if pointer.generation and (current := server_index(folder.current(), pointer.owner)):
        with closing(current):
            try:
                current.publish()
            except EngineError as error:
                _log.warning("The server's alias was not moved. %s", error)
    for generation in leftovers:
        if old := server_index(generation, pointer.owner):
            with closing(old):
                try:
                    old.drop()
                except EngineError as error:
                    # A server that is gone for good must not hold up a move to another engine.
                    _log.warning("An old index may be left on the server. %s", error)
        shutil.rmtree(generation, ignore_errors=True)
