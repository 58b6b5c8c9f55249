"""Fixtures for all tests: the sample forum, and a real search server as each client meets it."""

import os
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from askalike import Index
from indexer.sources.sites import client
from tests.discourse import Discourse
from tests.fault_proxy import FaultProxy
from tests.fits import shortened_fits
from tests.gitea import Gitea
from tests.github import GitHub
from tests.opensearch import Cluster, ServerUnavailableError, install
from tests.sample_forum import LINKS_FILE, QUESTIONS_FILE

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Deals the tests out to xdist's workers, a file at a time.

    The files that need the search server go first, all to one worker, so that it starts once.
    The indexer's many short files go last, so that the workers end together.
    """
    served = {item.path for item in items if _needs_search_server(item)}
    for item in items:
        group = "search server" if item.path in served else item.module.__name__
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: (item.path not in served, item.nodeid.startswith("tests/indexer/")))


def _needs_search_server(item):
    return "server_url" in item.fixturenames or item.get_closest_marker("search_server")


@pytest.fixture(scope="session")
def opensearch_installed():
    try:
        install()
    except (ServerUnavailableError, OSError) as error:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no search server: {error}")


@pytest.fixture(scope="session")
def server_url(request):
    """OpenSearch, started here unless ASKALIKE_TEST_SERVER names a server. Use unique names."""
    if url := os.environ.get("ASKALIKE_TEST_SERVER"):
        yield url.rstrip("/")
        return
    request.getfixturevalue("opensearch_installed")
    with Cluster() as cluster:
        yield cluster.urls[0]


@pytest.fixture(scope="session")
def elasticsearch_url(server_url):
    """The same server, at a URL where askalike picks the official Elasticsearch client."""
    with FaultProxy(server_url, as_elasticsearch=True, record=False) as proxy:
        yield proxy.url


@pytest.fixture
def waits(monkeypatch):
    """The seconds that a site's client would have slept."""
    asked = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=asked.append))
    return asked


@pytest.fixture(scope="session")
def gitea_server():
    with Gitea() as server:
        yield server


@pytest.fixture
def gitea(gitea_server, monkeypatch):
    """A new repository on a real Gitea, with its owner's token in the environment."""
    monkeypatch.setenv("GITEA_TOKEN", gitea_server.token)
    return gitea_server.new_repository()


@pytest.fixture
def github(monkeypatch):
    """A repository on the stand-in for GitHub, with its token in the environment."""
    with GitHub() as site:
        monkeypatch.setenv("GH_ENTERPRISE_TOKEN", site.token)
        yield site


@pytest.fixture
def discourse(monkeypatch):
    with Discourse() as site:
        monkeypatch.setenv("DISCOURSE_API_KEY", site.token)
        yield site


@pytest.fixture
def language_model(monkeypatch):
    """A stand-in for a language model, named in the environment."""
    from tests.language_model import LanguageModel  # Importing openai takes a second.

    with LanguageModel() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        yield model


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample forum's index, with the default encoder. Do not change it."""
    path = tmp_path_factory.mktemp("sample") / "sample.index"
    with Index.build(QUESTIONS_FILE, path, links=LINKS_FILE) as index:
        yield index


@pytest.fixture(scope="session")
def plain_sample(tmp_path_factory):
    """The same with no encoder. Do not change it."""
    path = tmp_path_factory.mktemp("sample") / "plain.index"
    with Index.build(QUESTIONS_FILE, path, links=LINKS_FILE, encoder=None) as index:
        yield index


@pytest.fixture(scope="session")
def unlinked_sample(tmp_path_factory):
    """The same with no encoder and no links. Do not change it."""
    path = tmp_path_factory.mktemp("sample") / "unlinked.index"
    with Index.build(QUESTIONS_FILE, path, encoder=None) as index:
        yield index


@pytest.fixture
def copy_of(tmp_path):
    """Opens a copy of an index, which the test may change."""
    with ExitStack() as stack:
        yield lambda index: stack.enter_context(
            Index.open(shutil.copytree(index.path, tmp_path / "copy.index"))
        )


@pytest.fixture
def sample_copy(sample, copy_of):
    return copy_of(sample)


@pytest.fixture
def quick_fits():
    with shortened_fits():
        yield
