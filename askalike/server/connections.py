"""Closing the connections of clients that keep the server waiting.

uvicorn times only the pause between two requests, and not a request or a reply that trickles.
"""

import asyncio
from typing import Any, ClassVar

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from askalike.server import limits

# Room for the index's own files, and for a burst of connections that arrive together.
_SPARE_FILES = 2304


def impatient_protocol() -> type["_Impatient"]:
    """For one server. Unlike httptools, h11 limits the size of a request's headers."""

    class Own(_Impatient):
        waited_for: ClassVar[dict[_Impatient, None]] = {}
        most = _most_connections()

    return Own


class _Impatient(H11Protocol):
    """With too many open, the client that has been waited for longest makes room."""

    waited_for: ClassVar[dict["_Impatient", None]]
    most: ClassVar[int]
    _timer: asyncio.TimerHandle | None = None
    _deadline = 0.0
    _received = 0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        if len(self.connections) > self.most and self.waited_for:
            next(iter(self.waited_for))._drop()
        self._watch()

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._received <= limits.REQUEST_BYTES:
            self._deadline += len(data) / limits.SLOWEST_BYTES_A_SECOND
        super().data_received(data)
        self._watch()

    def on_response_complete(self) -> None:
        self._stop()
        super().on_response_complete()  # type: ignore[no-untyped-call,unused-ignore]
        self._watch()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._watch()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop()

    def _watch(self) -> None:
        """The clock runs unless it is the server's turn."""
        is_answering = self.cycle and not self.cycle.response_complete
        is_heard = self.conn.their_state is not h11.SEND_BODY
        if (
            is_answering and is_heard and not self.flow.write_paused
        ) or self not in self.connections:
            self._stop()
        elif not self._timer:
            unread = self.transport.get_write_buffer_size() / limits.SLOWEST_BYTES_A_SECOND
            self._deadline, self._received = self.loop.time() + limits.IDLE_SECONDS + unread, 0
            self.waited_for[self] = None
            self._wait()

    def _wait(self) -> None:
        if self.loop.time() < self._deadline:
            self._timer = self.loop.call_at(self._deadline, self._wait)
        else:
            self._drop()

    def _drop(self) -> None:
        self._stop()
        self.connections.discard(self)
        self.transport.abort()

    def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        self.waited_for.pop(self, None)


def _most_connections() -> int:
    """The usual limit of 1,024 open files is raised, as far as the system allows."""
    try:
        import resource
    except ImportError:  # Windows
        return limits.CONNECTIONS
    wanted = limits.CONNECTIONS + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        soft = wanted if hard < 0 else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    return limits.CONNECTIONS if soft < 0 or soft >= wanted else soft // 2
