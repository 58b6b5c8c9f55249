"""action.yml, and the manual's workflows that use it."""

import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from askalike.comments.markdown import MARK, split
from tests.action_runner import ACTION, ROOT, Runner, pinned_only, pins
from tests.askalike.comments.tracker import (
    ANOTHER,
    OLD_TITLE,
    REWORDED,
    UNRELATED,
    fill,
    is_withdrawn,
)
from tests.github import GitHub
from tests.language_model import KEY, LanguageModel
from tests.programs import installed
from tests.stand_in import Answer
from tests.test_docs import blocks

ON_ISSUES, DAILY = WORKFLOWS = blocks("docs/bot.md", "yaml")
STEPS = ACTION["runs"]["steps"]


@pytest.fixture(scope="module")
def scheduled(tmp_path_factory):
    """A repository whose scheduled run has filled the cache."""
    folder = tmp_path_factory.mktemp("action")
    with GitHub() as site:
        fill(site)
        site.comment(1, "Stir it in.")
        site.close(1)
        runner = Runner(site, folder, pinned_only(folder / "venv"))
        job = runner.run("schedule")
        assert (job.failed, len(runner.cache)) == (False, 1), job.log
        assert "no comments yet" in job.summary
        yield site, runner


@pytest.fixture
def site(scheduled):
    """What a test opens is deleted after it."""
    site, known = scheduled[0], set(scheduled[0].threads)
    yield site
    site.before = lambda request: None
    for number in site.threads.keys() - known:
        site.delete(number)


@pytest.fixture
def runner(scheduled):
    return scheduled[1]


def test_of_two_issues_opened_at_once_the_second_is_told_of_the_first(site, runner):
    first, second = numbers = [site.open(*UNRELATED) for _ in range(2)]
    with ThreadPoolExecutor(2) as machines:
        jobs = list(machines.map(lambda n: runner.run("issues", site.event(n)), numbers))
    assert [job.failed for job in jobs] == [False, False], jobs
    assert all("Added 2" in job.log for job in jobs), jobs
    [comment] = site.comments(second)
    assert f"[#{first} " in comment and jobs[1].summary.strip() == comment
    assert site.comments(first) == []


def test_with_no_cache_it_searches_the_newest_and_text_stays_text(site, runner, monkeypatch):
    monkeypatch.setattr(runner, "cache", {})
    odd = "$(echo ran) `echo ran` \"'; ${{ github.token }}"
    _, number = (site.open(f"{UNRELATED[0]} {odd}", UNRELATED[1]) for _ in range(2))
    inputs = {"label": odd, "encoder": "none", "skip-labels": "$x", "fetch-limit": "10"}
    job = runner.run("issues", site.event(number), **inputs)
    assert not job.failed and "Added 10 " in job.log and "::warning::" in job.log, job.log
    [comment] = site.comments(number)
    assert UNRELATED[0] in comment and site.threads[number]["labels"] == [{"name": odd}]
    assert "echo" not in job.log and site.token not in job.log + job.summary


def test_a_dry_run_writes_only_to_the_summary_what_the_readme_shows(site, runner):
    job = runner.run("issues", site.event(number := site.open(*REWORDED)), **{"dry-run": "True"})
    quoted = re.findall(r"^> ?(.*\n)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    shown = "".join(quoted).replace("sample/questions.jsonl", f"{site.url}/issues/1")
    assert (split(job.summary)[0], site.comments(number)) == (shown.strip(), [])


def test_the_inputs_steer_a_preview_by_hand_and_the_daily_run_shows_the_record(
    site, runner, monkeypatch
):
    monkeypatch.setattr(runner, "cache", dict(runner.cache))
    staffs, skipped = site.open(*REWORDED, author="owner"), site.open(*ANOTHER)
    site.label(skipped, "good first issue")
    inputs = {"answer-staff": "true", "skip-labels": "epic, good first issue\nrelease"}
    inputs |= {"template": "Siehe {{ hits[0].link }} $(echo ran)", "preview": "2"}
    job = runner.run("workflow_dispatch", **inputs)
    assert f"> Siehe [#1 {OLD_TITLE}]({site.url}/issues/1) $(echo ran)" in job.summary, job.log
    assert "Silent on 1: It has the label 'good first issue'" in job.summary
    assert site.comments(staffs) == [] and OLD_TITLE not in job.log

    site.comment(staffs, f"{MARK}\n\n- [#1 {OLD_TITLE}]({site.url}/issues/1)", site.login)
    site.react(site.threads[staffs]["comments"][0]["key"], "THUMBS_DOWN", "owner")
    job = runner.run("schedule", **inputs)
    assert "| Total   |      1 |         0 |        1 |" in job.summary, job.log
    assert is_withdrawn(site.comments(staffs)[0])


def test_a_comment_may_point_to_a_public_source_and_no_private_one_is_cached(
    site, runner, gitea, monkeypatch
):
    monkeypatch.setattr(runner, "cache", {})
    private = gitea.gitea.new_repository(private=True)
    for repository in (gitea, private):
        repository.open(*UNRELATED)
    number = site.open(*UNRELATED)
    site.edit(number, createdAt="2100-01-01T00:00:00Z")
    job = runner.run(
        "issues", site.event(number), encoder="none", sources=f"{gitea.url}\n{private.url}"
    )
    assert f"{private.url} is not public" in job.log and "Added 27 " in job.log, job.log
    assert f"({gitea.url}/issues/1)" in site.comments(number)[0]


def test_a_language_model_confirms_the_comment_and_its_key_is_never_shown(site, runner):
    with LanguageModel() as model:
        inputs = {"llm-url": f"{model.root}/v1", "llm-model": "stand-in", "llm-key": KEY}
        number = site.open(*REWORDED)
        job = runner.run("issues", site.event(number), confirm="true", **inputs)
    assert not job.failed, job.log
    assert "One fix would resolve both." in site.comments(number)[0]
    assert KEY not in job.log + job.summary


def test_false_alarms_reach_the_comment(site, runner):
    job = runner.run("issues", site.event(site.open(*UNRELATED)), **{"false-alarms": "101"})
    assert job.failed and "--false-alarms" in job.log


@pytest.mark.parametrize(("refused", "step"), [("/graphql", "Sync"), ("/comments", "Comment")])
def test_a_step_that_fails_is_the_last_and_fails_the_job(site, runner, refused, step):
    refusal = Answer(403, {"message": "Resource not accessible by integration"})
    site.before = lambda request: request.path.endswith(refused) and refusal
    job = runner.run("issues", site.event(site.open(*REWORDED)))
    assert (job.failed, job.steps[-1], job.summary) == (True, step, "")
    assert "Resource not accessible" in job.log


def test_no_script_holds_an_expression_and_no_step_may_fail_quietly():
    assert not any("${{" in step.get("run", "") or "continue-on-error" in step for step in STEPS)
    assert "github.event." not in json.dumps([ACTION, WORKFLOWS])
    assert all(yaml.safe_load(each)["permissions"] == {"issues": "write"} for each in WORKFLOWS)


def test_other_actions_are_named_by_hash_and_no_schedule_can_switch_the_comments_off():
    assert all(re.search("@[0-9a-f]{40}$", step["uses"]) for step in STEPS if "uses" in step)
    assert "schedule" not in ON_ISSUES and "schedule" in DAILY


def test_the_install_list_is_pinned_as_tested_and_lacks_nothing_but_has_no_torch():
    listed = pins("action/requirements.txt")
    assert listed.items() <= pins("constraints.txt").items()
    needed = {
        canonicalize_name(need.name)
        for name in listed
        for need in map(Requirement, metadata.requires(name) or ())
        if not need.marker or need.marker.evaluate({"extra": ""})
    }
    assert needed <= listed.keys() and "torch" not in listed


def test_actionlint_and_shellcheck_pass_the_workflow_and_the_actions_steps(tmp_path):
    """actionlint reads only an action's inputs, so its steps are also given as a workflow's."""
    folders = [installed("actionlint", "1.7.12"), installed("shellcheck", "0.11.0")]
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": STEPS}
    texts = {
        "daily": DAILY,
        "local": re.sub(r"uses: .*", "uses: ./", ON_ISSUES),
        "steps": yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"job": job}}),
    }
    for folder in (".git", ".github/workflows"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)
    for name, text in texts.items():
        (tmp_path / f".github/workflows/{name}.yml").write_text(text)
    environment = {"PATH": os.pathsep.join(map(str, folders))}
    command = ["actionlint", "-verbose"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert "Found 0 errors in 3 files" in done.stderr
    assert '"shellcheck" was disabled' not in done.stderr
