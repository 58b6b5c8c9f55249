"""The queue of webhook deliveries. Each is a file in the index's folder until it is handled.

All of the server's processes share the files, and handle them one at a time.
"""

import asyncio
import os
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from askalike import AskalikeError, Event, Webhooks
from askalike.server.metrics import Metrics
from askalike.server.replies import log, try_later

# About an hour in all, which outlasts a long training.
PAUSES = (1, 2, 5, 15, 30, *[60] * 5, *[300] * 12)
POLL_SECONDS = 600
_MOST_WAITING = 10_000
_EVENT = TypeAdapter(Event)


class Deliveries:
    def __init__(
        self, webhooks: Webhooks, folder: Path, metrics: Metrics, on_handled: Callable[[], None]
    ) -> None:
        self.webhooks = webhooks
        self._folder, self._metrics, self._on_handled = folder, metrics, on_handled
        self._turn = asyncio.Lock()
        self._limited_until = 0.0
        self._tasks: set[asyncio.Task[str | None]] = set()

    def resume(self) -> None:
        """Start on what an earlier run left."""
        for file in sorted(self._folder.glob("*.json")):
            try:
                self._start(_EVENT.validate_json(file.read_bytes()), file, is_resumed=True)
            except FileNotFoundError:
                pass  # Another process has handled it.
            except (OSError, ValueError):
                log.error("%s is no delivery that can be read. Delete it, and run `sync`.", file)

    async def accept(self, event: Event) -> asyncio.Task[str | None]:
        """Returns once the event is on disk. The task gives what was done, or None if it failed."""
        if len(self._tasks) >= _MOST_WAITING:
            raise try_later(429, "Too many deliveries are waiting. Try again later.", 60)
        file = self._folder / f"{time.time_ns()}-{os.urandom(4).hex()}.json"
        try:
            await asyncio.to_thread(_write_durably, file, _EVENT.dump_json(event))
        except OSError as error:
            log.error("A delivery about question %s could not be stored. %s", event.id, error)
            raise try_later(503, "It was not stored. The server's log has the cause.", 60) from None
        return self._start(event, file, is_resumed=False)

    async def poll_forever(self, poll: Callable[[], list[str]]) -> None:
        """Sites send no webhook for a reaction. `poll` asks for those, and returns its failures."""

        def in_turn() -> list[str]:
            self._folder.mkdir(exist_ok=True)
            with FileLock(self._folder / "handling.lock"):
                return poll()

        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                async with self._turn:
                    failures = await asyncio.to_thread(in_turn)
            except (AskalikeError, OSError) as error:
                failures = [f"The reactions to comments could not be read. {error}"]
            for failure in failures:
                log.warning("%s", failure)

    def close(self) -> None:
        if self._tasks:
            log.warning("Deliveries that wait for the next start: %d.", len(self._tasks))
        for task in self._tasks:
            task.cancel()

    def _start(self, event: Event, file: Path, is_resumed: bool) -> asyncio.Task[str | None]:
        load = self._metrics.load.labels("webhooks")
        task = asyncio.create_task(self._retry(event, file, is_resumed))
        self._tasks.add(task)
        load.inc()
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: load.dec())
        return task

    async def _retry(self, event: Event, file: Path, is_resumed: bool) -> str | None:
        """Handle it, with pauses. A failure is tried again after one restart, for a new token."""
        name = f"A delivery about question {event.id}"
        for pause in (*PAUSES, None):
            try:
                async with self._turn:
                    await asyncio.sleep(self._limited_until - time.monotonic())
                    return await asyncio.to_thread(self._handle, event, file)
            except Exception as error:
                limit = self.webhooks.retry_after(error)
                if pause is None or limit is None:
                    fate = "is given up" if is_resumed else "waits for the next start"
                    is_bug = not isinstance(error, AskalikeError)
                    log.error("%s failed, and %s. %s", name, fate, error, exc_info=is_bug)
                    break
                self._limited_until = max(self._limited_until, time.monotonic() + limit)
                log.warning("%s waits %d seconds. %s", name, max(pause, limit), error)
            finally:
                self._on_handled()
            await asyncio.sleep(pause)
        if is_resumed:
            file.unlink(missing_ok=True)
        return None

    def _handle(self, event: Event, file: Path) -> str:
        with FileLock(self._folder / "handling.lock"):
            if not file.exists():
                return "Another of the server's processes has handled it."
            delivered = self.webhooks.handle(event)
            file.unlink()
        if delivered.comment and delivered.comment.action:
            self._metrics.comments.labels(delivered.comment.action).inc()
        log.info("%s", delivered.describe())
        return delivered.describe()


def _write_durably(file: Path, content: bytes) -> None:
    file.parent.mkdir(exist_ok=True)
    draft = file.with_suffix(".draft")
    with draft.open("wb") as opened:
        opened.write(content)
        opened.flush()
        os.fsync(opened.fileno())
    draft.rename(file)
    if os.name == "posix":
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
