"""A build on a real Dask scheduler with two workers, one of which is killed halfway.

python -m benchmarks.dask_build [FORUM]

Its rankings are compared with those of a local build. CPU time is split into what the workers did,
what the driver did for each question, and the driver's steps that do not grow with the forum.
"""

import os
import shutil
import sys
import time
from contextlib import ExitStack
from unittest.mock import patch

import psutil
from distributed import Client, LocalCluster

from askalike import Index
from benchmarks.forums import WORK, files_of, index_path, open_forum
from benchmarks.measuring import print_table
from indexer.dask_workers import DaskWorkers
from indexer.storage.store import Store
from indexer.text.leaks import LeakFilter
from indexer.vectors.word_vectors import WordVectors
from reranker import fitting

QUERIES, STACK_OVERFLOW, CORES = 300, 24_000_000, 64
FIXED = (
    (LeakFilter, "learn"),
    (WordVectors, "learn"),
    (fitting, "fit"),
    (DaskWorkers, "_starter"),
)


def cpu_of(process):
    return sum(process.cpu_times()[:2])


def timed(step, spent):
    def measured(*arguments, **options):
        start = time.process_time()
        result = step(*arguments, **options)
        spent.append(time.process_time() - start)
        return result

    return measured


def build(forum, folder, count):
    """The CPU seconds of the workers, of the driver in all, and of its fixed steps."""

    def insert_and_kill(store, questions, places, *rest):
        if not killed and places[0].row >= count // 2:
            [pid, _] = client.run(os.getpid).values()
            killed.append(cpu_of(victim := psutil.Process(pid)))
            victim.kill()
        insert(store, questions, places, *rest)

    (source, links), insert, killed, fixed = files_of(forum), Store.insert, [], []
    with ExitStack() as stack:
        options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        cluster = stack.enter_context(LocalCluster(n_workers=2, threads_per_worker=1, **options))
        client = stack.enter_context(Client(cluster, set_as_default=False))
        stack.enter_context(patch.object(Store, "insert", insert_and_kill))
        for owner, name in FIXED:
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name), fixed)))
        start = time.process_time()
        Index.build(source, folder, links=links, dask=cluster.scheduler_address).close()
        driver = time.process_time() - start
        living = map(psutil.Process, client.run(os.getpid).values())
        assert killed
        return sum([*killed, *map(cpu_of, living)]), driver, sum(fixed)


def main(forum="hadoop"):
    folder = WORK / f"{forum}-dask.index"
    shutil.rmtree(folder, ignore_errors=True)
    # Afresh, since a cached index may be of other code. It lends its encoder vectors.
    source, links = files_of(forum)
    with Index.build(source, index_path(forum), links=links) as local:
        count = local.info()["questions"]
        workers, driver, fixed = build(forum, folder, count)
        ids = list(open_forum(forum).store.times())[-QUERIES:]
        with Index.open(folder) as distant:
            rankings = ([[m.id for m in i.related_to(id)] for i in (local, distant)] for id in ids)
            same = sum(one == other for one, other in rankings)
    each = driver - fixed
    hours = [STACK_OVERFLOW / count * part / 3600 for part in (workers / CORES, each)]
    print_table(
        [
            [f"{count:,} questions", "Measured"],
            ["Rankings as in a local build", f"{same} of {len(ids)}"],
            ["Workers, CPU ms a question", f"{1000 * workers / count:.1f}"],
            ["Driver and scheduler, CPU ms a question", f"{1000 * each / count:.1f}"],
            ["Their share of the work that grows", f"{each / (each + workers):.1%}"],
            ["The driver's fixed steps, CPU s", f"{fixed:.0f}"],
            [f"{STACK_OVERFLOW:,}: hours of {CORES} workers", f"{hours[0]:.1f}"],
            [f"{STACK_OVERFLOW:,}: hours of the driver", f"{hours[1]:.1f}"],
        ]
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
