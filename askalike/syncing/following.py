"""Which source of an index each site is, and so which ids its questions get."""

import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from askalike.options import StrPath
from askalike.syncing.contents import Contents
from indexer.errors import AskalikeError
from indexer.migrations import sync_state
from indexer.sources import sites
from indexer.sources.sites.client import check_unshared
from indexer.sources.sites.interface import Site
from indexer.storage.confinement import check_confined
from indexer.storage.folder import POINTER_FILE, Folder
from indexer.storage.synced import Source, Sources, long_name, short_name


def followed(folder: Folder) -> Sources:
    if not (folder.path / POINTER_FILE).exists():
        return Sources()
    folder.pointer()
    check_confined(folder.path)
    sync_state.upgrade(folder.path)
    return Sources.read(folder.path)


def connect(path: StrPath, source: Source) -> Site:
    """The site of one of an index's sources. Close its `client` when done."""
    site = sites.connect(source.url, source.kind, source.ca_file)
    check_tokens([site], followed(Folder(Path(path))))
    return site


def require(sources: Sources, path: StrPath) -> Sources:
    if not sources:
        raise AskalikeError(
            f"{path} follows no site. Run `askalike sync URL --index {path}` first."
        )
    return sources


def site_at(url: str, kind: str | None, ca_file: str | None, sources: Sources) -> Site:
    """A followed host's kind and CA file are remembered."""
    url = sites.tidy_address(url)
    same_host = [each for each in sources if urlsplit(each.url).netloc == urlsplit(url).netloc]
    if not same_host:
        return sites.connect(url, kind, ca_file)
    nearest = max(same_host, key=lambda source: url.startswith(source.url))
    return sites.connect(url, kind or nearest.kind, ca_file or nearest.ca_file)


def check_tokens(named: Sequence[Site], sources: Iterable[Source]) -> None:
    """A token goes to one host only, among these sites and the index's other sources."""
    hosts = {urlsplit(site.url).hostname for site in named}
    others = [sites.connect(each.url, each.kind) for each in sources if each.host not in hosts]
    for site in named:
        for other in [*named, *others]:
            check_unshared(site.url, site.client.credentials, other.url, other.client.credentials)


def as_sources(
    named: Sequence[Site],
    sources: Sources,
    contents: Contents | None,
    is_alone: bool,
    isolated: Callable[[str], AbstractContextManager[None]],
) -> dict[Site, Source]:
    """Match each site to one of the index's sources, or make a new source for it.

    `contents` is None for an empty index, where a site that `is_alone` gets ids with no prefix.
    A new site is refused if its ids are taken, or if the user named none that the index holds.
    A site that fails inside `isolated` is left out.
    """
    by_home = {source.home.lower(): source for source in sources}
    held = {site: by_home[site.home.lower()] for site in named if site.home.lower() in by_home}
    taken = list(sources) if contents or held else []
    checked = []
    for site in named:
        with isolated(site.url):
            if contents and site in held:
                contents.check_same(site, held[site])
            elif contents:
                candidates = _successions(site, taken, list(held.values()))
                if source := next((s for s in candidates if contents.is_of(site, s)), None):
                    contents.check_ids(source)
                    held[site] = source
                    taken.append(source)
            checked.append(site)
    admitted = {}
    for site in checked:
        if not (source := held.get(site)):
            taken.append(source := _new_source(site, taken, is_alone and not (taken or contents)))
            if contents:
                contents.check_room(source, is_anchored=bool(held))
        admitted[site] = replace(source, url=site.url, home=site.home, kind=site.name)
    return admitted


def is_internal(source: Source) -> bool:
    """Whether its host may be on a private network, which is so unless DNS shows otherwise."""
    with suppress(OSError, ValueError):
        addresses = socket.getaddrinfo(source.host, None)
        return not all(ip_address(address[4][0]).is_global for address in addresses)
    return True


def _successions(site: Site, taken: Sequence[Source], named: Sequence[Source]) -> Iterator[Source]:
    """The sources that a new address may be: one that has moved, or an export of the site."""
    for source in taken:
        moved = replace(source, home=site.home)
        if source.stem == moved.stem and source.stem not in {each.stem for each in named}:
            yield moved
    yield from (_new_source(site, taken, plain_ids) for plain_ids in (False, True))


def _new_source(site: Site, taken: Sequence[Source], plain_ids: bool) -> Source:
    """A source for the site, with the shortest name and prefix of ids that are free.

    Jira's keys need no prefix, since they name their project. They also link to other projects of
    their server, so those of a second server get one.
    """
    name, address, has_keys = short_name(site.home), long_name(site.home), site.home.endswith("-")
    if name.lower() in {source.name.lower() for source in taken}:
        name = address
    server = urlsplit(site.url).netloc
    servers = {urlsplit(s.url).netloc for s in taken if s.kind == site.name and not s.prefix}
    prefixes = [""] if plain_ids or (has_keys and servers <= {server}) else []
    prefixes += [f"{server if has_keys else name}#", f"{address}#", f"{address}-{len(taken)}#"]
    sources = (Source(name, site.url, site.name, site.home, prefix) for prefix in prefixes)
    return next(each for each in sources if each.stem not in {source.stem for source in taken})
