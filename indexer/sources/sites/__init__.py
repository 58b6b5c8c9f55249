"""Live sites, in the order in which they are tried. Each gives JSON that a format reads."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from indexer.errors import AskalikeError
from indexer.sources.sites.client import Client, SiteError
from indexer.sources.sites.discourse import Discourse
from indexer.sources.sites.gitea import Gitea
from indexer.sources.sites.github import GitHub
from indexer.sources.sites.interface import Site
from indexer.sources.sites.jira import Jira

BY_NAME: dict[str, type[Site]] = {
    "github": GitHub,
    "gitea": Gitea,
    "forgejo": Gitea,
    "jira": Jira,
    "discourse": Discourse,
}
_HOSTS = {
    "github.com": "github",
    "ghe.com": "github",
    "codeberg.org": "forgejo",
    "atlassian.net": "jira",
}


class UnknownSiteError(SiteError):
    """A site does not say what kind it is."""


def connect(url: str, kind: str | None = None, ca_file: str | None = None) -> Site:
    """With no `kind`, the site is asked what it is, without any token."""
    url = tidy_address(url)
    kind = (kind or _recognised(url, ca_file)).lower()
    if kind not in BY_NAME:
        raise AskalikeError(f"--site {kind} is unknown. Use one of: {', '.join(BY_NAME)}.")
    return BY_NAME[kind](url, ca_file)


@contextmanager
def using(site: Site, patience: float) -> Iterator[Site]:
    """Wait out its rate limits for up to so many seconds, and close its connections afterwards."""
    with closing(site.client):
        site.client.patience = patience
        yield site


def tidy_address(url: str) -> str:
    """As typed or copied from a browser, without its query."""
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if "@" in (parts.netloc if is_web else url):
        raise AskalikeError(
            "The address holds a login, which would be stored with it. Take that out, and put a "
            "token in the environment, as `askalike sync --help` lists."
        )
    if not is_web:
        raise AskalikeError(f"{url!r} is no site's address. Give one that starts with https://.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _recognised(url: str, ca_file: str | None) -> str:
    for host, kind in _HOSTS.items():
        if f".{urlsplit(url).hostname}".endswith(f".{host}"):
            return kind
    redirect = None
    for site in dict.fromkeys(BY_NAME.values()):
        if not (probe := site.probe(url)):
            continue
        address, key = probe
        parts = urlsplit(address)
        with closing(Client(f"{parts.scheme}://{parts.netloc}", ca_file=ca_file)) as client:
            try:
                answer = client.get(parts.path)
            except SiteError as error:
                if error.status is None or error.status == 429 or error.status >= 500:
                    raise
                redirect = error if error.status // 100 == 3 else redirect
                continue
        if isinstance(answer, dict) and key in answer:
            return site.name
    if redirect:
        raise UnknownSiteError(str(redirect), redirect.status)
    raise UnknownSiteError(
        f"Can't tell what kind of site {url} is. Give the address of a repository, a forum or a "
        f"Jira project. If it needs a login, name it with --site: {', '.join(BY_NAME)}."
    )
