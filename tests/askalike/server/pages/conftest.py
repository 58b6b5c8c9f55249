import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.askalike.server.pages.scenes import SCREENS
from tests.browser import launching, new_tab, tab  # noqa: F401

# These modules share their browsers.
launched = pytest.fixture(scope="package")(launching)


@pytest.fixture(params=SCREENS)
def sized_tab(request, tab):  # noqa: F811
    tab.set_viewport_size(SCREENS[request.param])
    return tab


@pytest.fixture(scope="package")
def forum(tmp_path_factory):
    """Another origin, which serves the files in its `folder`."""
    folder = tmp_path_factory.mktemp("forum")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        server.folder, server.url = folder, f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()
