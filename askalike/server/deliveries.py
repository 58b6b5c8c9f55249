"""Acting on webhooks' deliveries, one at a time and for longer than a site waits for its reply.

A delivery only says which question to look at. The rest comes from the site as it is then, so
neither a repeat nor the order of arrival matters.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing

from askalike import AskalikeError, EngineError, Index, IndexBusyError, syncing
from askalike.comments.conversations import check_writable
from askalike.comments.events import Event
from askalike.server.replies import log, try_later
from askalike.server.settings import ServeSettings
from indexer.sources.sites.client import RateLimitError, SiteError
from indexer.sources.sites.interface import Site

# About an hour in all, which outlasts a long training.
PAUSES = (1, 2, 5, 15, 30, *[60] * 5, *[300] * 12)
_MOST_WAITING = 10_000
_GRACE_SECONDS = 10


def hooked_site(index: Index, settings: ServeSettings) -> Site:
    """Where deliveries should come from. Fails if they could not be acted on."""
    with closing((site := syncing.synced_site(index.path)).client):
        if settings.comment:
            check_writable(site, settings.label)
    return site


class Deliveries:
    """Only the event loop's thread uses this object."""

    def __init__(self, index: Index, settings: ServeSettings, added: Callable[[], None]) -> None:
        self.site = hooked_site(index, settings)
        self._index, self._settings, self._added = index, settings, added
        self._turn = asyncio.Lock()
        self._limited_until = 0.0
        self._waiting: set[asyncio.Task[str | None]] = set()

    @property
    def load(self) -> int:
        return len(self._waiting)

    def take(self, event: Event) -> asyncio.Task[str | None]:
        """The task ends with what was done or, after logging a failure, with None."""
        if self.load >= _MOST_WAITING:
            raise try_later(429, "Too many deliveries are waiting. Try again later.", 60)
        task = asyncio.create_task(self._settle(event))
        self._waiting.add(task)
        task.add_done_callback(self._waiting.discard)
        return task

    async def close(self) -> None:
        if self._waiting:
            await asyncio.wait(self._waiting, timeout=_GRACE_SECONDS)
        if self._waiting:
            log.warning("Deliveries dropped: %d. Run `askalike sync` to catch up.", self.load)
        for task in self._waiting:
            task.cancel()

    async def _settle(self, event: Event) -> str | None:
        for pause in (*PAUSES, None):
            try:
                async with self._turn:
                    await asyncio.sleep(self._limited_until - time.monotonic())
                    return await asyncio.to_thread(self._act, event)
            except Exception as error:
                if isinstance(error, RateLimitError):
                    self._limited_until = time.monotonic() + error.seconds
                if pause is None or not _may_pass(error):
                    is_bug = not isinstance(error, AskalikeError)
                    log.error("A delivery about %s failed. %s", event.id, error, exc_info=is_bug)
                    break
                log.warning("A delivery about %s waits %d seconds. %s", event.id, pause, error)
                await asyncio.sleep(pause)
        return None

    def _act(self, event: Event) -> str:
        # A rate limit is not waited out here, where that would hold up every other write.
        summary = self._index.refresh([event.id or ""], patience=0, rebuild=False)
        self._added()
        changes = (word for word in ("added", "replaced", "removed") if getattr(summary, word))
        done = f"Question {event.id}: {next(changes, 'unchanged')}."
        if not self._settings.comment:
            return done
        label, false_alarms = self._settings.label, self._settings.false_alarms
        made = self._index.comment(event, label=label, false_alarms=false_alarms, patience=0)
        return f"{done} {made.describe()}"


def _may_pass(error: Exception) -> bool:
    if isinstance(error, SiteError):
        return isinstance(error, RateLimitError) or (error.status or 500) >= 500
    return isinstance(error, IndexBusyError | EngineError)
