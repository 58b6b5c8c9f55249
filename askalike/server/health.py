"""Knowing whether searches work, so that no request waits for a search server that is down."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio
from prometheus_client import Gauge

from askalike import AskalikeError, Index
from askalike.server.replies import log, try_later

T = TypeVar("T")
DOWN = "The search engine or the index is down. The server's log has the cause."
PROBE_SECONDS = 2
_SLOW_SECONDS = 1


class Health:
    def __init__(self, index: Index, healthy: Gauge) -> None:
        self.is_up = True
        self.is_known = anyio.Event()
        self._index, self._healthy = index, healthy
        self._requests: set[anyio.CancelScope] = set()

    async def unless_down(self, request: Callable[[], Awaitable[T]]) -> T:
        """The request's result, or a 503 as soon as searches fail."""
        if self.is_up:
            with anyio.CancelScope() as scope:
                self._requests.add(scope)
                try:
                    return await request()
                finally:
                    self._requests.remove(scope)
        raise try_later(503, DOWN, PROBE_SECONDS)

    async def probe_forever(self) -> None:
        """Search every few seconds. That also loads the index, at first and after a rebuild."""
        while True:
            try:
                await self._probe()
            except Exception as error:
                self.report(error)
            else:
                self.report(None)
            await anyio.sleep(PROBE_SECONDS)

    def report(self, failure: Exception | None) -> None:
        if failure and self.is_up:
            is_bug = not isinstance(failure, AskalikeError)
            log.error("Searches are failing. %s", failure, exc_info=is_bug)
            for request in self._requests:
                request.cancel()
        elif not (failure or self.is_up):
            log.warning("Searches work again.")
        self.is_up = not failure
        self._healthy.set(self.is_up)
        self.is_known.set()

    async def _probe(self) -> None:
        search = asyncio.create_task(asyncio.to_thread(self._index.related, "health check"))
        if await _is_slow(search):
            # Opening a large index is slow, but no outage. `info` waits for all but the engine.
            about = await asyncio.to_thread(self._index.info)
            if about["server"] and await _is_slow(search):
                self.report(AskalikeError("The search server does not answer. Check its health."))
        await search


async def _is_slow(search: asyncio.Task[T]) -> bool:
    await asyncio.wait([search], timeout=_SLOW_SECONDS)
    return not search.done()
