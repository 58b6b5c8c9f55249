import pytest

from indexer import fetching
from indexer.sources.sites import jira
from tests.askalike.syncing.mirror import Mirror
from tests.discourse import Discourse
from tests.jira import Jira


@pytest.fixture
def small_pages(site, monkeypatch):
    """A site of a dozen questions is then as large as one of 180."""
    site.page_size = 2 if isinstance(site, Discourse) else 7
    monkeypatch.setattr(fetching, "_BATCH", 6)


@pytest.fixture
def jira_cloud(monkeypatch):
    with Jira(is_cloud=True) as site:
        monkeypatch.setenv("JIRA_TOKEN", site.token)
        monkeypatch.setenv("JIRA_EMAIL", site.email)
        monkeypatch.setattr(jira, "_GATEWAY", site.gateway)
        yield site


@pytest.fixture
def jira_server(monkeypatch):
    with Jira(is_cloud=False) as site:
        monkeypatch.setenv("JIRA_TOKEN", site.token)
        monkeypatch.delenv("JIRA_EMAIL", raising=False)
        yield site


@pytest.fixture
def site(request, waits, quick_fits):
    """A test names the sites that it is for, with `mirror.on`."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def mirror(site, tmp_path):
    return Mirror(site, tmp_path / "index")
