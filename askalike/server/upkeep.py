"""Rebuilding and training as the index grows, in a process for which no request waits."""

import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from askalike import AskalikeError, IndexBusyError, Summary, growth
from askalike.live import Live
from askalike.server.replies import log
from indexer.storage.folder import Folder
from indexer.workers import process_pool

_FAILED = "The index has grown, but could not learn from that. %s"


class Upkeep:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._lock = threading.Lock()
        self._pool: Any = None
        self._is_closed = False

    def start_if_due(self) -> None:
        """Call after an addition, which a failure here must not spoil."""
        try:
            with self._lock, suppress(IndexBusyError):
                if not (self._pool or self._is_closed) and self._is_due():
                    job = (pool := process_pool(1)).submit(_keep_up, self._live.folder.path)
                    self._pool = pool
                    threading.Thread(target=self._await, args=(job,), daemon=True).start()
        except (AskalikeError, OSError, NotImplementedError) as error:
            log.warning(_FAILED, error)

    def _is_due(self) -> bool:
        if not self._live.read(growth.is_due):
            return False
        with self._live.writing():
            return not self._live.folder.is_being_built()

    def close(self) -> None:
        """A rebuild may be stopped at any moment, and the next addition starts it again."""
        with self._lock:
            self._is_closed = True
            if self._pool:
                self._pool.shutdown(kill_workers=True)

    def _await(self, job: Future[tuple[str, ...]]) -> None:
        error = job.exception()
        with self._lock:
            if self._is_closed:
                return
            if error:
                log.warning(_FAILED, error)
            for note in () if error else job.result():
                log.warning("%s", note)
            self._pool.shutdown(wait=False)
            self._pool = None


def _keep_up(path: Path) -> tuple[str, ...]:
    with (
        suppress(IndexBusyError),
        closing(Live(Folder(path))) as live,
        live.writing(to_build=True) as forum,
    ):
        return growth.keep_up(live.folder, forum, Summary()).notes
    return ()
