"""Searching in other processes. Each maps the same index files, so memory holds them once.

Connections, queues, metrics and writes stay with the first process, and so cover them all.
"""

import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from askalike import AskalikeError, Index
from askalike.server.replies import log, try_later
from indexer.workers import cores, on_cores, process_pool

T = TypeVar("T")
WARMING = "askalike health check"


class Processes:
    """They start at the first call. Any thread may call."""

    def __init__(self, folder: Path, count: int) -> None:
        self._folder, self._count = folder.absolute(), count
        self._share = max(1, cores() // count)
        self._lock = threading.Lock()
        self._pool: Any = None

    def run(self, work: Callable[[Index], T]) -> T:
        """If a process dies, all are started afresh, and their jobs are tried once more."""
        for _ in range(2):
            pool = self._started()
            try:
                result: T = pool.submit(on_cores, self._share, _run, self._folder, work).result()
            except BrokenExecutor:
                self._forget(pool)
            else:
                return result
        raise try_later(503, "A search process died. Try again shortly.", 2)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)

    def _started(self) -> Any:
        with self._lock:
            if self._pool is None:
                warm = partial(on_cores, self._share, _warm, self._folder)
                self._pool = process_pool(self._count, warm)
            return self._pool

    def _forget(self, pool: Any) -> None:
        with self._lock:
            if self._pool is pool:
                log.warning("A search process died, so they are started again.")
                self._pool = None


_opened = cache(Index.open)


def _warm(folder: Path) -> None:
    with suppress(AskalikeError):  # A request will tell of it.
        _opened(folder).related(WARMING)


def _run(folder: Path, work: Callable[[Index], T]) -> T:
    return work(_opened(folder))
