"""What the routes share: the index, the threads that call it, and the right to write to it."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from askalike import EngineError, Index, Link, Summary
from askalike.server.deliveries import Deliveries
from askalike.server.lanes import Lane
from askalike.server.processes import Processes
from askalike.server.settings import ServeSettings
from askalike.server.upkeep import Upkeep
from askalike.server.watch import Watch
from indexer.sources import Record

T = TypeVar("T")


class Service:
    """Slow batches and writes have lanes of their own, so that they keep no search waiting."""

    def __init__(self, index: Index, settings: ServeSettings) -> None:
        self.index = index
        self.settings = settings
        self.watch = Watch(index)
        workers = settings.workers * settings.processes
        self.searches = Lane("searches", workers, settings.queue)
        self.batches = Lane("batches", workers, settings.queue)
        self.writes = Lane("writes", 1, settings.queue)
        self.lanes = (self.searches, self.batches, self.writes)
        self._processes = {
            lane: Processes(index.path, settings.processes)
            for lane in (self.searches, self.batches)
            if settings.processes > 1
        }
        self._upkeep = Upkeep(index._live)
        self.deliveries = None
        if settings.webhook_secret:
            self.deliveries = Deliveries(index, settings, self._upkeep.start_if_due)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watching = asyncio.create_task(self.watch.keep())
        try:
            await asyncio.to_thread(self.heavy(self.searches, Index.models))
            await self.watch.has_looked.wait()
            yield
        finally:
            watching.cancel()
            if self.deliveries:
                await self.deliveries.close()
            for lane in self.lanes:
                lane.close()
            for processes in self._processes.values():
                processes.close()
            self._upkeep.close()

    def heavy(self, lane: Lane, work: Callable[[Index], T]) -> Callable[[], T]:
        """A job for the lane, which one of its processes does if it has any."""
        processes = self._processes.get(lane)
        return partial(processes.run, work) if processes else partial(work, self.index)

    async def search(self, lane: Lane, work: Callable[[Index], T]) -> T:
        return await self.with_engine(lane, self.heavy(lane, work))

    def add(self, record: Record | Link) -> Summary:
        """For the lane of writes."""
        summary = self.index.add([record], rebuild=False)
        self._upkeep.start_if_due()
        return summary

    async def with_engine(self, lane: Lane, work: Callable[[], T]) -> T:
        """Run work that needs the search engine, and give up as soon as that is down."""
        try:
            return await lane.run(work, unless=self.watch.outage)
        except EngineError as error:
            # An engine that refuses writes, say with a full disk, may still search.
            if lane is not self.writes:
                self.watch.report(error)
            raise


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


Reader = Annotated[Service, Depends(_service)]
_bearer = HTTPBearer(auto_error=False, description="The server's ASKALIKE_TOKEN.")


async def _authorised(
    service: Reader, sent: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Service:
    if not (token := service.settings.token):
        raise HTTPException(403, "Writes are off. Start the server with ASKALIKE_TOKEN set.")
    if not (sent and secrets.compare_digest(sent.credentials.encode(), token.encode())):
        detail = "Writes need the server's token, in the header Authorization: Bearer TOKEN."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    return service


Writer = Annotated[Service, Depends(_authorised)]
