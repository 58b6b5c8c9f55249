import shutil

import pytest

from tests.askalike.server.serving import served


@pytest.fixture(scope="session")
def sample(plain_sample, tmp_path_factory):
    """The sample forum's index. Tests that write take a `folder` of their own."""
    return shutil.copytree(plain_sample.path, tmp_path_factory.mktemp("served") / "sample.index")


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
