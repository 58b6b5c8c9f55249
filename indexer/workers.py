"""Batches of work, done on every core. `dask_workers.py` does the same on a cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self, TypeVar

from indexer.errors import AskalikeError

B = TypeVar("B")
R = TypeVar("R")
# Waits for a batch's result.
Awaited = Callable[[], Any]

# Starting a process takes about as long as doing this many batches.
_FEW = 12
_MOST_PROCESSES = 16
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
# loky would take an index that is being mapped for a leak, and replace the process.
_ENVIRONMENT = _ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_SHARE: ContextVar[int | None] = ContextVar("cores", default=None)


def cores() -> int:
    """How many the caller may keep busy: all, or its share as a worker or a server's process."""
    if share := _SHARE.get():
        return share
    if (threads := os.environ.get("ASKALIKE_THREADS", "")).isdecimal():
        return max(1, int(threads))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_every_core(work: Callable[[B], R], jobs: Sequence[B]) -> list[R]:
    """The results, in order, of work that needs no GIL. This thread does its part."""
    results: dict[int, R] = {}
    waiting, others = iter(range(len(jobs))), []

    def take_turns() -> None:
        try:
            for at in waiting:
                results[at] = work(jobs[at])
        finally:
            deque(waiting, maxlen=0)  # After an error, the other threads stop too.

    with suppress(RuntimeError):  # Once the main thread has ended, executors take no more work.
        for _ in range(min(cores(), len(jobs)) - 1):
            others.append(_threads(os.getpid()).submit(take_turns))
    take_turns()
    for other in others:
        if not other.cancel():
            other.result()
    return [results[at] for at in range(len(jobs))]


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """They are kept, since starting one would add a tenth to a query. A fork gets its own."""
    return ThreadPoolExecutor(os.cpu_count())


@dataclass(frozen=True)
class Shared:
    """What each worker opens once. A distant one gets a copy of the `parts` of the folder."""

    opener: Callable[[Path], Any]
    folder: Path
    parts: tuple[str, ...] = ()

    def open(self) -> Any:
        return self.opener(self.folder)


class Workers:
    """This machine's cores. Processes start only when a job turns out to be long."""

    # Whether the workers see this machine's files.
    is_local = True

    def __init__(self) -> None:
        self._pool: Any = None
        self._room = 0

    def map(
        self,
        work: Callable[..., R],
        batches: Iterable[tuple[B, Any]],
        shared: Shared | None = None,
        own: Any = None,
    ) -> Iterator[tuple[B, R]]:
        """Each batch is a part that stays here, and a part for `work`. The results are in order.

        With `shared`, `work` first takes what that opens, or the caller's `own` copy of it.
        """
        batches = iter(batches)
        first = list(islice(batches, _FEW))
        is_long = len(first) == _FEW
        batches = chain(first, batches)
        if not (start := self._starter(work, shared, is_long)):
            given = [own or shared.open()] if shared else []
            yield from ((kept, work(*given, sent)) for kept, sent in batches)
            return
        waiting: deque[tuple[B, Awaited]] = deque()
        for kept, sent in batches:
            waiting.append((kept, start(sent)))
            while len(waiting) > self._in_flight():
                kept, result = waiting.popleft()
                yield kept, result()
        yield from ((kept, result()) for kept, result in waiting)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=error is not None)

    def _starter(
        self, work: Callable[..., Any], shared: Shared | None, is_long: bool
    ) -> Callable[[Any], Awaited] | None:
        """None where the work is better done in this process."""
        if is_long and not self._pool and cores() > 1:
            from multiprocessing import current_process

            from loky import cpu_count

            count = min(cpu_count(), _MOST_PROCESSES)
            # A daemon may have no children, and some sandboxes have no semaphores.
            with suppress(OSError, NotImplementedError):
                if count > 1 and not current_process().daemon:
                    self._pool, self._room = process_pool(count), 2 * count
        if not self._pool:
            return None
        return lambda sent: partial(
            _unbroken, _unbroken(self._pool.submit, _in_process, work, shared, sent).result
        )

    def _in_flight(self) -> int:
        return self._room


def process_pool(count: int) -> Any:
    """Unlike Python's own, loky's processes do not run the user's script again."""
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        count, initializer=_settle_in, initargs=(os.getpid(),), env=_ENVIRONMENT
    )


def on_cores(share: int, work: Callable[..., R], *arguments: Any) -> R:
    token = _SHARE.set(share)
    try:
        return work(*arguments)
    finally:
        _SHARE.reset(token)


def _settle_in(parent: int) -> None:
    def outlive_nobody() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # Ctrl-C reaches the whole group, and is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=outlive_nobody, daemon=True).start()


_opened = lru_cache(maxsize=1)(Shared.open)


def _in_process(work: Callable[..., R], shared: Shared | None, sent: Any) -> R:
    return on_cores(1, work, *([_opened(shared)] if shared else []), sent)


def _unbroken(call: Callable[..., R], *arguments: Any) -> R:
    try:
        return call(*arguments)
    except BrokenExecutor as error:
        raise AskalikeError(
            "A worker process died, perhaps for lack of memory. Run the command again. "
            "With LOKY_MAX_CPU_COUNT=1 in the environment, it starts none."
        ) from error
