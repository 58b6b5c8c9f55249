"""Overload, a search server that fails, and an index that changes or breaks under the server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from askalike import Index
from askalike.server import health, limits
from tests.askalike.server.serving import SIGNED, STARTER, ids, served, wait_until
from tests.fault_proxy import FaultProxy, Response

pytestmark = pytest.mark.usefixtures("quick_fits")


@pytest.fixture(scope="module")
def remote(server_url, tmp_path_factory):
    """An index on a real search server, and the proxy through which it is reached."""
    path = tmp_path_factory.mktemp("served") / "remote.index"
    questions = [{"id": 1, **STARTER}, {"id": 2, "title": "Sour espresso"}]
    with FaultProxy(server_url, record=False) as proxy:
        with Index.build(questions, path, encoder="none", elasticsearch=proxy.url) as index:
            alias = index.info()["server"]["alias"]
        yield path, proxy
    for name in httpx.get(f"{server_url}/_alias/{alias}", trust_env=False).json():
        httpx.delete(f"{server_url}/{name}", trust_env=False)


@pytest.fixture(autouse=True)
def frequent_probes(monkeypatch):
    monkeypatch.setattr(health, "PROBE_SECONDS", 0.1)


@contextmanager
def failing(proxy, fault, word=b""):
    """The fault meets each request that holds the word."""
    mended = threading.Event()

    def answer(request, forward):
        return forward(request) if word not in request.body else fault(mended, request, forward)

    proxy.inject("", answer)
    try:
        yield
    finally:
        proxy.heal()
        mended.set()


def cut(*_):
    return None


def overloaded(*_):
    return Response.of(503, {"error": "no master"})


def silent(mended, request, forward):
    mended.wait()
    return forward(request)


@pytest.mark.parametrize("fault", [cut, overloaded, silent])
def test_an_engine_that_is_down_gets_a_503_until_it_is_back(remote, fault):
    path, proxy = remote
    with served(path) as client:
        with failing(proxy, fault):
            # The engine's own retries would take ten seconds or more.
            reply = client.post("/related", json=STARTER, timeout=8)
            assert reply.status_code == 503
            assert "Retry-After" in reply.headers
            assert "127.0.0.1" not in reply.text
            health = client.get("/health")
            assert (health.status_code, health.json()["status"]) == (503, "down")
            assert client.put("/questions/3", json=STARTER, headers=SIGNED).status_code == 503
            assert client.post("/rerank", json={"query": "a", "texts": ["a"]}).status_code == 200
        wait_until(lambda: client.get("/health").status_code == 200)
        assert ids(client.post("/related", json=STARTER))[0] == "1"


def test_the_server_starts_while_the_engine_is_down(remote):
    path, proxy = remote
    with failing(proxy, cut), served(path) as client:
        assert client.get("/health").status_code == 503


@contextmanager
def one_search_held(client, proxy):
    with ThreadPoolExecutor() as pool:
        with failing(proxy, silent, word=b"sourdough"):
            held = pool.submit(client.post, "/related", json=STARTER)
            wait_until(lambda: 'askalike_load{lane="searches"} 1' in client.get("/metrics").text)
            yield
        assert ids(held.result())[0] == "1"


def test_a_full_queue_gets_a_429_while_other_work_goes_on(remote):
    path, proxy = remote
    with served(path, workers=1, queue=0) as client, one_search_held(client, proxy):
        reply = client.post("/related", json={"title": "espresso"})
        assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
        assert client.get("/health").status_code == client.get("/info").status_code == 200


def test_a_long_wait_gets_a_429_but_a_job_that_has_started_ends(remote, monkeypatch):
    monkeypatch.setattr(limits, "QUEUE_SECONDS", 0.3)
    path, proxy = remote
    with served(path, workers=1) as client, one_search_held(client, proxy):
        assert client.post("/related", json={"title": "espresso"}).status_code == 429


def test_slow_queries_keep_no_other_reader_waiting(reader, monkeypatch):
    related, done = Index.related, threading.Event()

    def slow_if_long(index, title, body=None, *more, **options):
        assert not body or done.wait(60)
        return related(index, title, body, *more, **options)

    monkeypatch.setattr(Index, "related", slow_if_long)
    long = STARTER | {"body": "`a`<p>" * 10_000}
    with ThreadPoolExecutor(5) as pool:
        slow = [pool.submit(reader.post, "/related", json=long) for _ in range(5)]
        try:
            wait_until(lambda: 'askalike_load{lane="batches"} 5' in reader.get("/metrics").text)
            assert ids(reader.post("/related", json=STARTER))
            assert ids(reader.get("/questions/1/related"))
            assert reader.get("/questions/1").status_code == reader.get("/info").status_code == 200
        finally:
            done.set()
    assert all(ids(each.result()) for each in slow)


def test_a_new_build_is_picked_up_without_dropping_a_request(writer, folder):
    with ThreadPoolExecutor() as pool:
        build = pool.submit(Index.build, [{"id": "new", **STARTER}], folder, encoder="none")
        found = ids(writer.post("/related", json=STARTER))
        assert "1" in found
        while not build.done():
            assert {"1", "new"} & set(ids(writer.post("/related", json=STARTER)))
        build.result().close()
    assert ids(writer.post("/related", json=STARTER)) == ["new"]


def test_a_lost_index_gets_a_503_that_names_no_path(writer, folder):
    moved = folder.rename(folder.with_name("moved"))
    for reply in (writer.post("/related", json=STARTER), writer.get("/info")):
        assert reply.status_code == 503
        assert folder.name not in reply.text
    wait_until(lambda: writer.get("/health").status_code == 503)
    moved.rename(folder)
    wait_until(lambda: writer.get("/health").status_code == 200)
