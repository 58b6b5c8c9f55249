"""Running the Python API's blocking calls, with a bound on how many wait and for how long."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import HTTPException

from askalike.server.replies import try_later

T = TypeVar("T")
LONGEST_WAIT_SECONDS = 10


class Lane:
    """A few threads and a short queue. Only the event loop's thread uses this object."""

    def __init__(self, name: str, workers: int, queue: int) -> None:
        self.name = name
        self.load = 0
        self._room = workers + queue
        self._threads = ThreadPoolExecutor(workers, name)

    async def run(
        self, work: Callable[[], T], unless: asyncio.Future[HTTPException] | None = None
    ) -> T:
        """The result of `work` or, if `unless` ends first, the refusal that it holds."""
        if unless and unless.done():
            raise _copy(unless.result())
        if self.load >= self._room:
            raise _overloaded()
        job = self._threads.submit(work)
        result = asyncio.wrap_future(job)
        # Only a job that has not started can be cancelled, so a write that got a 429 never happens.
        timer = asyncio.get_running_loop().call_later(LONGEST_WAIT_SECONDS, job.cancel)
        self.load += 1
        try:
            ends: list[asyncio.Future[Any]] = [result, unless] if unless else [result]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.load -= 1
            timer.cancel()
            result.cancel()
        if not result.cancelled():
            return result.result()
        raise _copy(unless.result()) if unless and unless.done() else _overloaded()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _overloaded() -> HTTPException:
    return try_later(429, "The server is overloaded. Try again shortly.", 1)


def _copy(refusal: HTTPException) -> HTTPException:
    """An exception that is raised again and again keeps every traceback."""
    return HTTPException(refusal.status_code, refusal.detail, refusal.headers)
