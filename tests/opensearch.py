"""A real OpenSearch node or cluster on 127.0.0.1, installed from conda-forge.

`python -m tests.opensearch` runs one until Ctrl-C, for use with ASKALIKE_TEST_SERVER.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from filelock import FileLock

VERSION = "3.5.0"
_NOBODY = 65534
_IS_ROOT = os.name == "posix" and os.geteuid() == 0
_START_SECONDS = 240


class ServerUnavailableError(Exception):
    """OpenSearch can't be installed here. The message says why."""


def install(version=VERSION):
    """The folder that holds this version, which is installed on first use."""
    # OpenSearch refuses to run as root, and other users can't read root's home.
    cache = Path("/opt") if _IS_ROOT else Path.home() / ".cache"
    prefix = cache / f"askalike-opensearch-{version}"
    if version == VERSION and os.environ.get("ASKALIKE_OPENSEARCH_HOME"):
        prefix = Path(os.environ["ASKALIKE_OPENSEARCH_HOME"]).resolve()
    # The package lacks this folder, so it also marks a finished install.
    plugins = prefix / "libexec/opensearch/plugins"
    if plugins.is_dir():
        return prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not any(prefix.glob("conda-meta/opensearch-*.json")):
            _download(prefix, version)
        plugins.mkdir(exist_ok=True)
    return prefix


def _download(prefix, version):
    if not shutil.which("micromamba"):
        raise ServerUnavailableError("micromamba, which installs OpenSearch, is not on the PATH")
    command = ["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge"]
    # OpenSearch 2 needs the security manager, which Java 24 removed.
    packages = [f"opensearch={version}", *(["openjdk=21"] if version.startswith("2.") else [])]
    done = subprocess.run([*command, *packages], capture_output=True, text=True)
    if done.returncode:
        raise ServerUnavailableError(f"micromamba can't install OpenSearch: {done.stderr[-800:]}")


class Cluster:
    """Nodes that run for the length of a `with` block. `urls[n]` reaches node n.

    Each node binds free ports itself and then reports them. A port picked for it beforehand could
    go to another program while Java starts, and that program would answer in its place.

    `quick_start` leaves out the JVM's optimising compiler. Turn it off to measure speed.
    """

    def __init__(self, nodes=1, version=VERSION, heap_mb=512, port=None, quick_start=True):
        self._http_ports = [port + n if port else 0 for n in range(nodes)]
        self._prefix = install(version)
        self._home = self._prefix / "libexec/opensearch"
        self._jvm_options = [f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m"]
        self._jvm_options += ["-XX:TieredStopAtLevel=1"] if quick_start else []
        self._processes = {}

    @property
    def urls(self):
        return [f"http://127.0.0.1:{port}" for port in self._http_ports]

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="askalike-opensearch-"))
        try:
            self._folder.chmod(0o755)
            for node in range(len(self.urls)):
                self._configure(node)
                self._start(node)
            self._introduce()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in list(self._processes):
            self.kill(node)
        shutil.rmtree(self._folder, ignore_errors=True)

    def kill(self, node):
        """SIGKILL a node, as a power cut would. Its data stays for `restart`."""
        process = self._processes.pop(node)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def restart(self, node):
        """Start a killed node again, at the same URL."""
        self._start(node)
        self._introduce()

    def wait(self, status="yellow"):
        """Until all running nodes have joined, and the cluster's health is at least `status`."""
        query = f"wait_for_nodes={len(self._processes)}&wait_for_status={status}&timeout=2s"
        for node in self._processes:
            url = f"{self.urls[node]}/_cluster/health?{query}"
            self._once_it_works(urllib.request.urlopen, url, timeout=40).close()

    def _introduce(self):
        """Learn the running nodes' ports, tell them of one another, and wait until they join."""
        seeds = ""
        for node in self._processes:
            http, transport = (self._once_it_works(path.read_text) for path in self._reports(node))
            self._http_ports[node] = int(http.rpartition(":")[2])
            seeds += transport
        for node in self._processes:
            (self._folder / f"node-{node}/config/unicast_hosts.txt").write_text(seeds)
        self.wait()

    def _reports(self, node):
        return [self._folder / f"node-{node}/logs/{kind}.ports" for kind in ("http", "transport")]

    def _once_it_works(self, function, *arguments, **options):
        deadline = time.monotonic() + _START_SECONDS
        while True:
            for node, process in self._processes.items():
                if process.poll() is not None or time.monotonic() > deadline:
                    log = (self._folder / f"node-{node}/output.log").read_text(errors="replace")
                    raise RuntimeError(f"OpenSearch did not start:\n{log[-2000:]}")
            with contextlib.suppress(OSError):
                return function(*arguments, **options)
            time.sleep(0.3)

    def _configure(self, node):
        folder = self._folder / f"node-{node}"
        config = shutil.copytree(self._home / "config", folder / "config")
        # The stock options write into the install folder, which may not be ours to write in.
        stock = (config / "jvm.options").read_text().splitlines()
        kept = [line for line in stock if "logs/" not in line and "HeapDump" not in line]
        (config / "jvm.options").write_text("\n".join([*kept, *self._jvm_options, ""]))
        lines = [f"{key}: {value}\n" for key, value in self._settings(node, folder).items()]
        (config / "opensearch.yml").write_text("".join(lines))
        (config / "unicast_hosts.txt").touch()
        (folder / "tmp").mkdir()
        if _IS_ROOT:
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, _NOBODY, _NOBODY)

    def _settings(self, node, folder):
        settings = {
            "cluster.name": self._folder.name,
            "node.name": f"node-{node}",
            "network.host": "127.0.0.1",
            "node.portsfile": "true",
            "transport.port": 0,
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        if len(self.urls) == 1:
            return settings | {"discovery.type": "single-node"}
        return settings | {
            "discovery.seed_providers": "file",
            # A node would wait for the others before it reports the ports by which they find it.
            "discovery.initial_state_timeout": "0s",
            "cluster.initial_cluster_manager_nodes": [f"node-{n}" for n in range(len(self.urls))],
        }

    def _start(self, node):
        folder = self._folder / f"node-{node}"
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(folder / "config"),
            "OPENSEARCH_TMPDIR": str(folder / "tmp"),
        }
        user = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if _IS_ROOT else {}
        for stale in self._reports(node):
            stale.unlink(missing_ok=True)
        with (folder / "output.log").open("ab") as log:
            self._processes[node] = subprocess.Popen(
                [self._home / "bin/opensearch", f"-Ehttp.port={self._http_ports[node]}"],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **user,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--port", type=int, help="the first node's; the others count up from it")
    parser.add_argument("--version", default=VERSION)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    cluster = Cluster(options.nodes, options.version, port=options.port)
    with contextlib.suppress(KeyboardInterrupt), cluster:
        print(*cluster.urls, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
