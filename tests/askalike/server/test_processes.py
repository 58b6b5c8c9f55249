"""A server whose searches, and whose rebuilds, run in other processes."""

import re
import time

import psutil

from indexer.storage.folder import Folder
from tests.askalike import forums
from tests.askalike.server.serving import SIGNED, STARTER, ids, served, wait_until


def workers():
    children = psutil.Process().children()
    return {p for p in children if p.status() != "zombie" and "LokyProcess" in "".join(p.cmdline())}


def metric(client, name):
    return float(re.search(rf"^{re.escape(name)} (\S+)", client.get("/metrics").text, re.M)[1])


def test_processes_answer_alike_see_writes_and_outlive_a_death(reader, folder):
    asked = [
        ("POST", "/related", STARTER),
        ("POST", "/related", STARTER | {"model": "/etc"}),
        ("GET", "/questions/1/related", None),
        ("GET", "/questions/absent/related", None),
        ("GET", "/duplicates?newest=30", None),
        ("POST", "/rerank", {"query": "Sour espresso", "texts": ["Flat loaf", "Sour shots"]}),
    ]

    def replies(client):
        sent = (client.request(method, path, json=body) for method, path, body in asked)
        return [(reply.status_code, reply.json()) for reply in sent]

    expected, others = replies(reader), workers()
    with served(folder, processes=2) as client:
        searchers = workers() - others
        assert (len(searchers), replies(client)) == (2, expected)
        client.put("/questions/new", json={"title": "Kombucha mould"}, headers=SIGNED)
        searchers.pop().kill()
        for _ in range(6):
            assert ids(client.post("/related", json={"title": "Kombucha mould"}))[0] == "new"
        labels = '{method="POST",route="/related",status="200"}'
        assert metric(client, f"askalike_requests_total{labels}") == 7
        own = metric(client, "process_resident_memory_bytes")
        assert metric(client, "askalike_processes") > 2
        assert metric(client, "askalike_processes_memory_bytes") > own / 2
    wait_until(lambda: workers() <= others)


def test_no_write_waits_for_the_rebuild_that_growth_sets_off(tmp_path):
    with forums.build(tmp_path / "index") as index, served(index.path) as client:
        generation = (folder := Folder(index.path)).current()
        index.add(map(forums.question, range(100, 100 + forums.SIZE)), rebuild=False)
        written = []

        def write():
            written.append(id := f"new{len(written)}")
            reply = client.put(f"/questions/{id}", json={"title": f"Soup {id}"}, headers=SIGNED)
            assert reply.status_code == 200
            time.sleep(0.3)
            return folder.current() != generation

        wait_until(write, seconds=120)
        assert len(written) > 2
        assert (sorted(index.titles(written)), index.check()) == (sorted(written), [])
