"""Runs action.yml as GitHub's runner would, against the stand-in for GitHub.

The scripts are the real ones. `setup-python` gives this Python, and the cache is a folder, which
is read-only to an issue's run, as on github.com.
"""

import itertools
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import yaml
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
_BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


@dataclass
class Job:
    """`steps` are the names of the scripts that ran."""

    failed: bool = False
    log: str = ""
    summary: str = ""
    steps: list[str] = field(default_factory=list)


class Runner:
    """With `packages`, that environment stands in the cache, so that nothing is installed.

    `checkout` is where the Action's own files are.
    """

    def __init__(self, github, folder, packages=None):
        self.cache, self.checkout = {}, ROOT
        self._github, self._folder, self.packages = github, folder, packages
        self._runs = itertools.count(1)

    def run(self, event_name, payload=None, **inputs):
        with tempfile.TemporaryDirectory(dir=self._folder) as temp:
            return self._job(Path(temp), event_name, payload, inputs)

    def _job(self, temp, event_name, payload, inputs):
        (temp / "event.json").write_text(json.dumps(payload or {}))
        (temp / "summary").touch()
        known = {
            "github.token": self._github.token,
            "github.action_path": str(self.checkout),
            "github.event_name": event_name,
            "github.run_id": str(next(self._runs)),
            "github.run_attempt": "1",
            **{"runner.temp": str(temp), "runner.os": "Linux", "runner.arch": "X64"},
        }
        for name, about in ACTION["inputs"].items():
            known[f"inputs.{name}"] = inputs.get(name) or _filled(about["default"], known)
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("GH_", "PYTHON"))}
        environment |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(temp),
            "GITHUB_SERVER_URL": self._github.root,
            "GITHUB_REPOSITORY": self._github.name,
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_OUTPUT": str(temp / "output"),
        }
        job = Job()
        for step in ACTION["runs"]["steps"]:
            outcome, outputs = "skipped", {}
            if _holds(step.get("if", "True"), known, job.failed):
                if "uses" in step:
                    given = _all_filled(step["with"], known)
                    outputs = self._use(step["uses"], given, may_save=event_name != "issues")
                else:
                    outputs = _script(step, known, environment, job)
                outcome = "failure" if job.failed else "success"
            known[f"steps.{step.get('id')}.outcome"] = outcome
            known |= {f"steps.{step.get('id')}.outputs.{k}": v for k, v in outputs.items()}
        job.summary = (temp / "summary").read_text()
        return job

    def _use(self, action, given, may_save):
        if action.startswith("actions/setup-python@"):
            return {"python-version": platform.python_version()}
        path, key = Path(given["path"]), given["key"]
        if action.startswith("actions/cache/save@"):
            if may_save and path.exists():
                self.cache[key] = shutil.copytree(path, self._folder / key, symlinks=True)
            return {}
        assert action.startswith("actions/cache/restore@")
        if self.packages and path.name == "venv":
            path.parent.mkdir(exist_ok=True)
            path.symlink_to(self.packages)
            return {"cache-hit": "true"}
        prefix = given.get("restore-keys", key)
        found = next((known for known in reversed(self.cache) if known.startswith(prefix)), "")
        if found:
            shutil.copytree(self.cache[found], path, symlinks=True)
        return {"cache-hit": str(found == key).lower(), "cache-matched-key": found}


def pins(file):
    lines = (ROOT / file).read_text(encoding="utf-8").splitlines()
    pairs = (line.split("==") for line in lines if not line.startswith("#"))
    return {canonicalize_name(name): version for name, version in pairs}


def pinned_only(folder):
    """An environment that holds links to the Action's packages in this one, and nothing else."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for package in map(metadata.distribution, pins("action/requirements.txt")):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            (packages / top).symlink_to(package.locate_file(top))
    return folder


def _script(step, known, environment, job):
    (output := Path(environment["GITHUB_OUTPUT"])).write_text("")
    job.steps.append(step["name"])
    done = subprocess.run(
        [*_BASH, _filled(step["run"], known)],
        cwd=_filled(step["working-directory"], known),
        env=environment | _all_filled(step.get("env", {}), known),
        capture_output=True,
        text=True,
    )
    job.log += done.stdout + done.stderr
    job.failed |= bool(done.returncode)
    return dict(line.split("=", 1) for line in output.read_text().splitlines())


def _filled(text, known):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: known.get(found[1], ""), text)


def _all_filled(texts, known):
    return {name: _filled(text, known) for name, text in texts.items()}


def _holds(condition, known, failed):
    python = re.sub(r"\w+\.[\w.-]+", lambda found: repr(known.get(found[0], "")), condition)
    python = python.replace("&&", "and").replace("||", "or")
    python = python.replace("!cancelled()", "always()")
    return (not failed or "always()" in python) and eval(python, {"always": lambda: True})
