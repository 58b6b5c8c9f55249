"""The server under load: clients query while questions are added and the index is rebuilt.

    python -m benchmarks.load [--forum titanium] [--seconds 30] [--clients 32] [--processes 2]

The rebuild starts after a third of the time, in another process. The load goes on until a third of
the time has passed since the swap, so a slow rebuild makes the run longer. All the while, 2,000
idle connections are open: each that the server closes is opened again.
"""

import argparse
import json
import os
import random
import re
import resource
import secrets
import selectors
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles

import psutil

from askalike import Index, UnknownQuestionError
from benchmarks.forums import index_path, open_forum

COMMAND = [sys.executable, "-m", "askalike"]
TOKEN = secrets.token_hex(16)
HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
# For each second of load, so that a short run is short throughout.
QUESTIONS = 5
WRITE_PAUSE = 0.2
IDLE = 2000


class Client:
    def __init__(self, port):
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)

    def send(self, method, path, body=None):
        """The status and the reply. A request that gets no reply has the status "dropped"."""
        try:
            self._connection.request(method, path, body and json.dumps(body).encode(), HEADERS)
            reply = self._connection.getresponse()
            text = reply.read()
        except OSError:
            self._connection.close()
            return "dropped", None
        return reply.status, json.loads(text) if reply.status == 200 else None


@contextmanager
def serving(folder, processes):
    command = [*COMMAND, "serve", "--index", folder, "--port", "0", f"--processes={processes}"]
    env = os.environ | {"ASKALIKE_TOKEN": TOKEN}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)$", server.stderr.readline())[1])
            server.stderr.readline()  # What follows the greeting is the log.
            threading.Thread(target=sys.stderr.writelines, args=(server.stderr,)).start()
            yield psutil.Process(server.pid), port
        finally:
            server.terminate()
            server.wait()


def timed(call, *arguments):
    start = time.perf_counter()
    result = call(*arguments)
    return 1000 * (time.perf_counter() - start), result


def overhead(folder, port, questions):
    """The Python API and one HTTP client take turns at each question. A first round warms both."""
    client, direct, remote = Client(port), [], []
    with Index.open(folder) as index:
        for question in questions * 2:
            direct.append(timed(index.related, *question.values())[0])
            took, (status, _) = timed(client.send, "POST", "/related", question)
            assert status == 200, status
            remote.append(took)
    direct, remote = (median(times[len(questions) :]) for times in (direct, remote))
    print(f"Median  Python {direct:.2f} ms, HTTP {remote:.2f} ms: {remote / direct - 1:+.0%}")


def query(port, questions, seed, done):
    client, choose, replies = Client(port), random.Random(seed).choice, []
    while not done.is_set():
        took, (status, _) = timed(client.send, "POST", "/related", choose(questions))
        replies.append((status, took))
    return replies


def answers_a_second(folder, questions, processes, seconds=20, clients=8):
    """A first, shorter round warms every process."""
    with serving(folder, processes) as (_, port):
        Client(port).send("GET", "/health")
        for length in (seconds / 4, seconds):
            done, start = threading.Event(), time.perf_counter()
            with ThreadPoolExecutor(clients) as pool:
                asking = [pool.submit(query, port, questions, n, done) for n in range(clients)]
                time.sleep(length)
                done.set()
        statuses = [status for client in asking for status, _ in client.result()]
        return statuses.count(200) / (time.perf_counter() - start)


def idle(port, done):
    """How many connections the server closed."""
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (2 * IDLE, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    closed = 0
    with selectors.DefaultSelector() as open_ones:
        while not done.is_set():
            while len(open_ones.get_map()) < IDLE:
                open_ones.register(
                    socket.create_connection(("127.0.0.1", port)), selectors.EVENT_READ
                )
            for key, _ in open_ones.select(0.5):
                open_ones.unregister(key.fileobj).fileobj.close()
                closed += 1
        for key in open_ones.get_map().values():
            key.fileobj.close()
    return closed


def write(port, questions, done):
    """Adds questions, and repeats each write until it is accepted."""
    client, statuses, written = Client(port), Counter(), {}
    while not done.wait(WRITE_PAUSE):
        number = len(written)
        id, title = f"load-{number}", f"Again, number {number}"
        question = questions[number % len(questions)] | {"title": title}
        status, _ = client.send("PUT", f"/questions/{id}", question)
        statuses[status] += 1
        if status == 200:
            written[id] = title
    return statuses, written


def rebuild(folder):
    run = subprocess.run([*COMMAND, "rebuild", "--index", folder], capture_output=True, text=True)
    assert not run.returncode, run.stderr


def megabytes(server):
    """Of all its processes, with shared pages counted once."""
    return sum(each.memory_full_info().pss for each in (server, *server.children())) / 1e6


def memory(server, seconds):
    """The server's megabytes, in each half of the coming seconds."""
    samples = []
    for _ in range(20):
        time.sleep(seconds / 20)
        samples.append(megabytes(server))
    return f"{median(samples[:10]):.0f} then {median(samples[10:]):.0f} MB"


def lost(folder, written):
    found = 0
    with Index.open(folder) as index:
        for id, title in written.items():
            with suppress(UnknownQuestionError):
                found += index.question(id).title == title
        return len(written) - found, index.check()


def load(folder, server, port, questions, seconds, clients):
    done, start = threading.Event(), time.perf_counter()
    built = Client(port).send("GET", "/info")[1]["built"]
    at_first = megabytes(server)
    with ThreadPoolExecutor(clients + 2) as pool:
        idlers = pool.submit(idle, port, done)
        queries = [pool.submit(query, port, questions, seed, done) for seed in range(clients)]
        writes = pool.submit(write, port, questions, done)
        try:
            before = memory(server, seconds / 3)
            rebuilding, _ = timed(rebuild, folder)
            after = memory(server, max(seconds / 3, start + seconds - time.perf_counter()))
        finally:
            done.set()
    elapsed = time.perf_counter() - start
    replies = [reply for client in queries for reply in client.result()]
    answered = [took for status, took in replies if status == 200]
    statuses, written = writes.result()
    swapped = Client(port).send("GET", "/info")[1]["built"] != built
    missing, problems = lost(folder, written)
    print(
        f"Load    {clients} clients for {elapsed:.0f} s: {len(answered) / elapsed:.0f} answers/s, "
        f"median {median(answered):.0f} ms, p99 {quantiles(answered, n=100)[-1]:.0f} ms",
        f"Queries {dict(Counter(status for status, _ in replies))}",
        f"Writes  {dict(statuses)}, {missing} lost; check: {problems or 'whole'}",
        f"Idle    {IDLE:,} open throughout; the server closed {idlers.result():,}",
        f"Swap    rebuilt in {rebuilding / 1000:.0f} s, {'' if swapped else 'NOT '}picked up",
        f"Memory  {at_first:.0f} MB at first; before the swap {before}; after it {after}",
        sep="\n",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--forum", default="titanium")
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--processes", type=int, default=2)
    chosen = parser.parse_args()
    store = open_forum(chosen.forum).store
    newest = store.questions(store.newest_ids(QUESTIONS * chosen.seconds, 0)).values()
    questions = [{"title": q.title, "body": q.body, "tags": q.tags} for q in newest]
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(index_path(chosen.forum), Path(scratch) / "load.index")
        with serving(folder, chosen.processes) as (server, port):
            overhead(folder, port, questions)
            load(folder, server, port, questions, chosen.seconds, chosen.clients)


if __name__ == "__main__":
    main()
