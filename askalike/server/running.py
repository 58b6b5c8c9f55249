"""Listening on a port until the process is told to stop."""

import ctypes
import os
import platform
import signal
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from askalike import AskalikeError, Index
from askalike.server import limits
from askalike.server.app import create_app
from askalike.server.connections import impatient_protocol
from askalike.server.deliveries import hooked_site
from askalike.server.settings import ServeSettings

_GRACE_SECONDS = 20
_M_ARENA_MAX = -8


def serve(index: Index, settings: ServeSettings, announce: Callable[[str], None]) -> None:
    """`announce` gets the URL. Requests that come before the index is warm wait for it."""
    if settings.webhook_secret:
        hooked_site(index, settings)
    _share_one_heap()
    with listening(settings) as listener, suppress(KeyboardInterrupt):
        # uvicorn finishes its requests and then raises the signal again. Both are a normal end.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        announce(url_of(listener))
        server_for(index, settings).run([listener])


def server_for(index: Index, settings: ServeSettings) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(index, settings),
        http=impatient_protocol(),
        ws="none",
        lifespan="on",
        log_level="info" if settings.access_log else "warning",
        access_log=settings.access_log,
        server_header=False,
        limit_concurrency=limits.CONNECTIONS + 1,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def listening(settings: ServeSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise AskalikeError(
            f"Can't listen on {settings.host}, port {settings.port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    # asyncio sets this only on sockets of its own making. Without it, replies stall for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _share_one_heap() -> None:
    """With glibc's heap for each thread, a rebuilt index does not reuse the old one's memory."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
