"""Knowing whether searches work, so that no request has to wait for an engine that is down."""

import asyncio

from fastapi import HTTPException

from askalike import AskalikeError, Index, Matches
from askalike.server.processes import WARMING
from askalike.server.replies import log, try_later

_PAUSE_SECONDS = 2
_PATIENCE_SECONDS = 1


class Watch:
    """Searches every few seconds, which also warms the index at the start and after a rebuild.

    `outage` is pending while searches work. When they stop, it ends with the refusal to send.
    """

    def __init__(self, index: Index) -> None:
        self.outage: asyncio.Future[HTTPException] = asyncio.Future()
        self.has_looked = asyncio.Event()
        self._index = index

    async def keep(self) -> None:
        while True:
            try:
                await self._probe()
            except Exception as error:
                self.report(error)
            else:
                self._recover()
            await asyncio.sleep(_PAUSE_SECONDS)

    def report(self, cause: Exception | str) -> None:
        if not self.outage.done():
            is_bug = not isinstance(cause, AskalikeError | str)
            log.error("Searches are failing. %s", cause, exc_info=is_bug)
            detail = "The search engine or the index is down. The server's log has the cause."
            self.outage.set_result(try_later(503, detail, _PAUSE_SECONDS))
        self.has_looked.set()

    def _recover(self) -> None:
        if self.outage.done():
            log.warning("Searches work again.")
            self.outage = asyncio.Future()
        self.has_looked.set()

    async def _probe(self) -> None:
        loop = asyncio.get_running_loop()
        search = loop.run_in_executor(None, self._index.related, WARMING)
        if await _lingers(search):
            # Opening a large index is slow, but no outage. `info` waits for all but the engine.
            facts = await asyncio.to_thread(self._index.info)
            if facts["server"] and await _lingers(search):
                self.report("The search server does not answer. Check the cluster's health.")
        await search


async def _lingers(search: asyncio.Future[Matches]) -> bool:
    await asyncio.wait([search], timeout=_PATIENCE_SECONDS)
    return not search.done()
