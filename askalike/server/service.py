"""What the routes of one process share: the index, the threads that call it, and who may call."""

import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Annotated, TypeVar

import anyio
from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer
from starlette.datastructures import Headers

from askalike import EngineError, Index, IndexBusyError
from askalike.server import limits
from askalike.server.deliveries import Deliveries
from askalike.server.executors import Executor
from askalike.server.health import Health
from askalike.server.metrics import Metrics
from askalike.server.settings import ServeSettings
from askalike.server.upkeep import Upkeep

T = TypeVar("T")


class Service:
    """Each kind of work has its own threads, so that slow work keeps no quick work waiting."""

    def __init__(self, index: Index, settings: ServeSettings, metrics: Metrics) -> None:
        self.index, self.settings, self.metrics = index, settings, metrics
        self.health = Health(index, metrics.healthy)
        self.upkeep = Upkeep(index)
        self.searches, self.lookups, self.batches = (
            Executor(settings.workers, settings.queue, metrics.load.labels(name))
            for name in ("searches", "lookups", "batches")
        )
        self._writes = Executor(1, settings.queue, metrics.load.labels("writes"))
        self.deliveries = None
        if webhooks := settings.webhooks(index):
            folder = index.path / "deliveries"
            self.deliveries = Deliveries(webhooks, folder, metrics, self.upkeep.note_addition)

    @property
    def anybody_may_read(self) -> bool:
        return not self.settings.why_reads_need_a_token(self.index)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        is_writer = self.settings.token or self.deliveries
        async with anyio.create_task_group() as background:
            background.start_soon(self.health.probe_forever)
            if is_writer:
                background.start_soon(self.upkeep.rebuild_when_grown)
                background.start_soon(self.upkeep.purge_forever)
            await self.health.is_known.wait()
            if self.deliveries:
                self.deliveries.resume()
            if self.deliveries and self.settings.comment:
                background.start_soon(self.deliveries.poll_forever, self.index.poll_reactions)
            yield
            if self.deliveries:
                self.deliveries.close()
            background.cancel_scope.cancel()
        if is_writer:
            await self.upkeep.purge()

    async def search(self, executor: Executor, work: Callable[[], T]) -> T:
        """Run work that needs the search engine, and give up as soon as that is down."""
        try:
            return await self.health.unless_down(partial(executor.run, work))
        except EngineError as error:
            self.health.report(error)
            raise

    async def write(self, work: Callable[[], T], *, needs_engine: bool = False) -> T:
        """Run a write in its turn. A failure is no outage, since a full engine still searches."""
        run = partial(self._writes.run, partial(self._in_turn, work))
        return await (self.health.unless_down(run) if needs_engine else run())

    def _in_turn(self, work: Callable[[], T]) -> T:
        """Try again while the index is busy, since another of our processes may be writing."""
        deadline = time.monotonic() + limits.QUEUE_SECONDS
        while self.settings.processes > 1 and time.monotonic() < deadline:
            with suppress(IndexBusyError):
                return work()
        return work()


def has_token(headers: Headers, *tokens: str) -> bool:
    """Whether the request carries one of the tokens. An empty one matches nothing."""
    scheme, _, sent = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and any(
        secrets.compare_digest(sent.strip().encode(), token.encode()) for token in tokens if token
    )


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


Reader = Annotated[Service, Depends(_service)]


async def _authorised(request: Request, service: Reader) -> Service:
    if not service.settings.token:
        raise HTTPException(403, "Writes are off. Start the server with ASKALIKE_TOKEN set.")
    if not has_token(request.headers, service.settings.token):
        detail = "Writes need the server's token, in the header Authorization: Bearer TOKEN."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    return service


Writer = Annotated[Service, Depends(_authorised)]
# It checks nothing. It puts the token in the OpenAPI description, so that /docs can send it.
BEARER = HTTPBearer(
    auto_error=False,
    scheme_name="token",
    description="ASKALIKE_TOKEN allows everything, and ASKALIKE_READ_TOKEN allows reading.",
)
