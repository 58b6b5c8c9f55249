import shutil

import pytest

from askalike import Index
from tests.askalike.server.serving import ROOT, served


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample forum's index. Tests that write take a `folder` of their own."""
    path, source = tmp_path_factory.mktemp("served") / "sample.index", ROOT / "sample"
    Index.build(
        source / "questions.jsonl", path, links=source / "links.csv", encoder="none"
    ).close()
    return path


@pytest.fixture
def folder(sample, tmp_path):
    return shutil.copytree(sample, tmp_path / "own.index")


@pytest.fixture(scope="module")
def reader(sample):
    with served(sample, token="") as client:
        yield client


@pytest.fixture
def writer(folder):
    with served(folder) as client:
        yield client
