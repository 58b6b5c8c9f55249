"""A build gives the same index in one process, in several, and on a real Dask cluster."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from distributed import Client, LocalCluster

from askalike import AskalikeError, Index
from indexer import build, workers
from indexer.storage.store import Store
from indexer.workers import Workers, on_cores, on_every_core
from reranker.rankers import pools
from tests.askalike import forums
from tests.askalike.server.serving import ROOT, wait_until
from tests.sample_forum import LINKS_FILE, QUESTIONS


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Twelve small batches, which is the fewest that workers are started for."""
    return forums.saved(tmp_path_factory.mktemp("workers") / "questions.jsonl", QUESTIONS[:48])


@pytest.fixture(scope="module")
def expected(source):
    with Index.build(source, source.with_name("index"), links=LINKS_FILE) as index:
        return answers(index)


def answers(index):
    return [index.related(each.title, each.body).to_dict() for each in QUESTIONS[::16]]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(build, "_BATCH", 4)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)


@pytest.fixture
def hidden_here(monkeypatch):
    """The questions whose words this process has counted."""
    count, questions = build.Count.of, []
    noted = lambda batch, *rest: questions.extend(batch) or count(batch, *rest)  # noqa: E731
    monkeypatch.setattr(build.Count, "of", noted)
    return questions


@pytest.mark.usefixtures("small_batches", "two_cores")
def test_several_processes_give_the_same_answers(
    source, expected, tmp_path, hidden_here, monkeypatch
):
    with monkeypatch.context() as here:
        here.setattr(pools, "stored_queries", None)  # Only the workers can replay questions.
        index = Index.build(source, tmp_path / "index", links=LINKS_FILE)
    with index:
        assert (answers(index), index.check(), hidden_here) == (expected, [], [])


@pytest.mark.usefixtures("small_batches")
def test_a_cluster_that_loses_a_worker_gives_the_same_answers(
    source, expected, tmp_path, monkeypatch, hidden_here
):
    def insert_and_kill(store, questions, places, *rest):
        if places[0].row == 24:
            os.kill(pids.pop(), signal.SIGKILL)
        insert(store, questions, places, *rest)

    insert = Store.insert
    monkeypatch.setattr(Store, "insert", insert_and_kill)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with Client(cluster, set_as_default=False) as client:
            pids = list(client.run(os.getpid).values())
        flags = "--links", LINKS_FILE, "--dask", cluster.scheduler_address
        result = forums.cli("index", source, "--index", tmp_path / "index", *flags)
    assert (result.exit_code, len(pids), hidden_here) == (0, 1, []), result.output
    with Index.open(tmp_path / "index") as index:
        assert (answers(index), index.check()) == (expected, [])


def test_a_wrong_address_is_named_and_leaves_nothing(tmp_path):
    with pytest.raises(AskalikeError, match="Can't reach a Dask scheduler at nonsense://"):
        forums.build(tmp_path / "index", dask="nonsense://")
    assert not (tmp_path / "index").exists()


@pytest.mark.usefixtures("two_cores")
def test_a_worker_process_that_dies_is_a_clear_error():
    with pytest.raises(AskalikeError, match="worker process died"), Workers() as own:
        list(own.map(os._exit, [(None, 1)] * 20))


def test_a_script_with_no_main_guard_runs_once_and_its_workers_die_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\nfrom indexer.workers import process_pool\n"
        "pool = process_pool(1)\nprint(pool.submit(os.getpid).result(), flush=True)\n"
        "time.sleep(600)"
    )
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, script], cwd=ROOT, **quiet) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_threads_give_their_results_in_order_and_stop_at_an_error():
    assert on_cores(2, on_every_core, str, range(50)) == list(map(str, range(50)))
    done = []

    def fail_first(job):
        time.sleep(0.01)
        done.append(1 / job)

    with pytest.raises(ZeroDivisionError):
        on_cores(2, on_every_core, fail_first, range(500))
    assert len(done) < 250
