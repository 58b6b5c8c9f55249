"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from askalike.cli import main
from tests.askalike.forums import cli
from tests.shared_data import shared

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(page, language="sh"):
    text = "".join(blocks(page, language)).replace("\\\n", "")
    lines = [line.removeprefix("$ ") for line in text.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("askalike ")]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample", tmp_path / "sample")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readme_runs_on_a_real_dump(checkout):
    """A smaller site's dump stands in for the one that it names."""
    [dump] = shared("forums/se-eosio.meta-2020").glob("*.7z")
    shutil.copy(dump, checkout / "beer.stackexchange.com.7z")
    for arguments in commands("README.md"):
        if arguments[0] != "serve":
            assert cli(*arguments).exit_code == 0, arguments
    exec("".join(blocks("README.md", "python")), {})


@pytest.mark.usefixtures("quick_fits")
def test_the_tutorials_commands_run(checkout):
    results = [cli(*arguments) for arguments in commands("docs/tutorial.md")]
    assert {result.exit_code for result in results} == {0}


@pytest.mark.usefixtures("quick_fits")
def test_the_python_examples_run(checkout):
    names = {}
    exec("".join(blocks("docs/python.md", "python")), names)
    assert "index" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_exist(page):
    for name, *arguments in commands(page) + commands(page, "console"):
        main.commands[name].make_context(name, arguments, click.Context(main))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
