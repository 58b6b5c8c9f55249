"""A real uvicorn on 127.0.0.1, in a thread of the test's own process."""

import ssl
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from askalike import Index
from askalike.server.running import listening, server_for, url_of
from askalike.server.settings import ServeSettings

ROOT = Path(__file__).parents[3]
TOKEN = "open-sesame"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}
STARTER = {"title": "Grey liquid on top of my sourdough starter"}
# Or else each client would load every root certificate, for plain HTTP.
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@contextmanager
def served(folder, **chosen):
    """A client of the server, with its address as `url`. Whatever the `host`, it is local."""
    settings = ServeSettings(**{"token": TOKEN, **chosen})
    with Index.open(folder) as index, listening(ServeSettings(port=0)) as listener:
        server, url = server_for(index, settings), url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False, verify=_TLS) as client:
                client.url = url
                client.get("/health")
                yield client
        finally:
            server.should_exit = True
            thread.join()


def ids(reply):
    assert reply.status_code == 200, reply.text
    return [match["id"] for match in reply.json()["results"]]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
