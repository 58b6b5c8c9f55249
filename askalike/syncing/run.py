"""One run of `sync`: connect to each site, fetch its changes, and apply them.

Fetching does not take the writer's lock, so a server can go on writing to the index meanwhile.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from askalike import options, upkeep
from askalike.comments.follow_up import Poll
from askalike.open_folder import OpenFolder
from askalike.options import Server, StrPath
from askalike.purge import purge
from askalike.results import Summary
from askalike.syncing import applying, following
from askalike.syncing.contents import Contents
from askalike.syncing.feedback import follow_up
from indexer import writer
from indexer.errors import AskalikeError, IndexBusyError, explained_os_errors
from indexer.fetching import Fetcher, outline_of
from indexer.progress import shown
from indexer.sources.sites import UnknownSiteError, using
from indexer.sources.sites.client import PATIENCE_SECONDS, RateLimitError, SiteError
from indexer.sources.sites.interface import Site
from indexer.storage import sync_state
from indexer.storage.folder import POINTER_FILE, Folder
from indexer.storage.links import REPEATED, TO_ITSELF
from indexer.storage.sync_state import StateFile, SyncState
from indexer.storage.synced import Source, Sources
from indexer.text.language import Language
from indexer.vectors.encoder_files import DEFAULT_ENCODER

_LOCK = "sync.lock"
_MOST_NOTES = 5
# With several sources, a longer rate limit is waited out only after the others are indexed.
_SHORT_WAIT_SECONDS = 60.0
# Both ends of a link may state it, and an end may be a pull request.
_UNREMARKABLE = (REPEATED, TO_ITSELF)


class SyncError(AskalikeError):
    """Of several sources, some failed. `failures` is by URL, and `summary` is of the others."""

    def __init__(self, failures: Mapping[str, AskalikeError], summary: Summary) -> None:
        super().__init__(failures, summary)
        self.failures, self.summary = failures, summary

    def __str__(self) -> str:
        return "\n".join(f"{url} was not synced. {error}" for url, error in self.failures.items())


def sync(
    url: str | Iterable[str],
    path: StrPath,
    *,
    site: str | None = None,
    full: bool | None = None,
    refetch: bool = False,
    limit: int | None = None,
    rebuild: bool = True,
    edit_comments: bool = True,
    ca_file: StrPath | None = None,
    encoder: StrPath | None = DEFAULT_ENCODER,
    language: str = "english",
    elasticsearch: str | Server | None = None,
    progress: bool = False,
) -> Summary:
    """Make the index at `path` hold the questions of one site or several. An empty list means all
    that it follows. Tokens come from the environment.

    `site` names the kind of those that are not recognised. `full` lists every question; by default,
    when that is due. `refetch` fetches them all again. `limit` is the most to fetch from each site,
    and the next sync goes on from there. With `rebuild`, an index that has grown by half is
    rebuilt. `encoder`, `language` and `elasticsearch` count only for the first build.

    Feedback on the bot's comments becomes reviews. With `edit_comments`, those of the token's own
    comments that were rejected, or name a question that is gone, are corrected.

    If some of several sites fail, the others are indexed before `SyncError` is raised.
    """
    folder = Folder(Path(path))
    settings = {"encoder": os.fspath(encoder or "none"), "language": Language(language).name}
    limit = None if limit is None else options.in_range("limit", limit, most=2**31)
    with shown(progress), explained_os_errors(folder.path), ExitStack() as stack:
        run = _Run(
            folder, stack, full, refetch, limit, rebuild, edit_comments, settings, elasticsearch
        )
        trusted = None if ca_file is None else str(Path(ca_file).absolute())
        return run.sync(options.names(url), site, trusted)


def refresh(opened: OpenFolder, ids: Collection[str], patience: float, rebuild: bool) -> Summary:
    """Fetch these questions and apply them, all under the lock, so that no older copy wins."""
    path, summaries = opened.folder.path, []
    following.require(following.followed(opened.folder), path)
    with opened.writing() as forum, sync_state.opened(path) as database:
        for source in Sources.read(path):
            if not (own := list(filter(source.owns, ids))):
                continue
            with using(following.connect(path, source), patience) as site:
                if outline_of(site).private:
                    _update_source(database, source, private=True)
                Fetcher(site, source, state := SyncState(database, source)).fetch(own)
                summaries.append(applying.apply(opened.folder, forum, state))
                notes = follow_up(opened, site, source, state, "none", lambda: nullcontext(forum))
            summaries.append(Summary(notes=notes))
        summary = applying.total(summaries)
        return upkeep.keep_up(opened.folder, forum, summary) if rebuild else summary


def drop_source(opened: OpenFolder, name: str) -> int:
    """Remove its questions and then the source, so that a private one guards them to the end."""
    path = opened.folder.path
    source = (sources := following.followed(opened.folder)).named(name)
    if len(sources) == 1:
        raise AskalikeError(
            f"{source.name} is the only source of {path}. Delete the folder instead."
        )
    with _sync_lock(opened.folder), opened.writing() as forum, sync_state.opened(path) as database:
        SyncState(database, source).clear()
        removed = writer.drop(forum, list(filter(source.owns, forum.store.times())))
        purge(opened.folder, forum)
        with database.transaction(write=True):
            Sources(each for each in Sources.read(path) if each.stem != source.stem).write(path)
    return removed


@dataclass
class _Run:
    """The options are `sync`'s. Whatever is opened stays open until `stack` closes."""

    folder: Folder
    stack: ExitStack
    full: bool | None
    refetch: bool
    limit: int | None
    rebuild: bool
    edit_comments: bool
    settings: dict[str, Any]
    elasticsearch: str | Server | None
    failures: dict[str, AskalikeError] = field(default_factory=dict)

    def sync(self, urls: list[str], kind: str | None, ca_file: str | None) -> Summary:
        before = following.followed(self.folder)
        urls = urls or [source.url for source in following.require(before, self.folder.path)]
        sites = self._connect(urls, kind, ca_file, before)
        contents = self._contents()
        summary = Summary()
        if named := self._admit(sites, before, contents, ca_file):
            database = self._start(list(named.values()), before, is_empty=contents is None)
            summary = self._sync_all(named, database, contents)
        if self.failures and len(urls) == 1:
            raise next(iter(self.failures.values()))
        if self.failures:
            raise SyncError(self.failures, summary)
        return summary

    @contextmanager
    def _isolated(self, url: str) -> Iterator[None]:
        """One site's failure stops no other."""
        try:
            yield
        except SiteError as error:
            self.failures[url] = error

    def _connect(
        self, urls: Sequence[str], kind: str | None, ca_file: str | None, sources: Sources
    ) -> list[Site]:
        by_home: dict[str, Site] = {}
        for url in urls:
            with self._isolated(url):
                site = _site_at(url, kind, ca_file, sources, is_alone=len(urls) == 1)
                self.stack.callback(site.client.close)
                site.client.patience = _SHORT_WAIT_SECONDS if len(urls) > 1 else PATIENCE_SECONDS
                if (first := by_home.setdefault(site.home.lower(), site)).url != site.url:
                    raise AskalikeError(
                        f"{first.url} and {site.url} are one source. Name it once, as "
                        f"{site.home.rstrip('/')}."
                    )
        named = list(by_home.values())
        following.check_tokens(named, sources)
        return named

    def _opened(self) -> OpenFolder | None:
        is_built = (self.folder.path / POINTER_FILE).exists() and self.folder.pointer().generation
        return self.stack.enter_context(closing(OpenFolder(self.folder))) if is_built else None

    def _contents(self) -> Contents | None:
        """None for an index that has neither questions nor reviews."""
        opened = self._opened()
        is_used = opened and opened.read(
            lambda forum: forum.store.count() or forum.store.reviews.all()
        )
        return Contents(opened) if opened and is_used else None

    def _admit(
        self, sites: Sequence[Site], before: Sources, contents: Contents | None, ca_file: str | None
    ) -> dict[Site, Source]:
        """Each readable site's source. It writes nothing, so a refusal leaves no trace."""
        private = {source.home.lower(): source.private for source in before}
        for site in sites:
            if site.home.lower() not in private:
                with self._isolated(site.url):
                    private[site.home.lower()] = outline_of(site).private
        # With a site that failed, the index is still one of several sources.
        is_alone = len(sites) + len(self.failures.keys() - {site.url for site in sites}) == 1
        readable = [site for site in sites if site.url not in self.failures]
        admitted = following.as_sources(readable, before, contents, is_alone, self._isolated)
        return {
            site: replace(
                source, private=private[site.home.lower()], ca_file=ca_file or source.ca_file
            )
            for site, source in admitted.items()
        }

    def _start(self, named: Sequence[Source], before: Sources, is_empty: bool) -> StateFile:
        """Take the sync's lock, and record the sources.

        An empty index forgets its earlier sources if none of them is named again.
        """
        folder = self.folder
        if not (folder.path / POINTER_FILE).exists():
            with folder.building():
                pass
        self.stack.enter_context(_sync_lock(folder))
        database = self.stack.enter_context(sync_state.opened(folder.path))
        with database.transaction(write=True):
            old = {source.stem: source for source in Sources.read(folder.path)}
            if [s.home for s in old.values()] != [s.home for s in before]:
                raise _busy(folder)
            if is_empty and not {s.home for s in named} & {s.home for s in before}:
                for source in before:
                    SyncState(database, old.pop(source.stem)).clear()
            for source in named:
                state, was = SyncState(database, source), old.get(source.stem)
                if not was:
                    state.clear()
                elif was.home != source.home or self.refetch:
                    state.invalidate(state.ids())
                elif was.url != source.url:
                    state.invalidate(())
        # After the commit, so that a kill leaves no new address with the old one's state.
        for source in named:
            is_private = source.private or old.get(source.stem, source).private
            old[source.stem] = replace(source, private=is_private)
        if (now := Sources(old.values())) != before:
            with database.transaction(write=True):
                now.write(folder.path)
        return database

    def _sync_all(
        self, named: Mapping[Site, Source], database: StateFile, contents: Contents | None
    ) -> Summary:
        summaries = [self._sync_some(named, database, contents)]
        limited = {
            site: source
            for site, source in named.items()
            if isinstance(self.failures.get(site.url), RateLimitError)
            and site.client.patience < PATIENCE_SECONDS
        }
        for site in limited:
            del self.failures[site.url]
            site.client.patience = PATIENCE_SECONDS
        if limited:
            summaries.append(self._sync_some(limited, database, self._contents()))
        summary = applying.total(summaries)
        left_out = {why: n for why, n in summary.left_out.items() if why not in _UNREMARKABLE}
        return replace(summary, left_out=left_out)

    def _sync_some(
        self, named: Mapping[Site, Source], database: StateFile, contents: Contents | None
    ) -> Summary:
        """Fetch, then index. A source is marked private before that, and public only after it."""
        states, fetched, public = [], [], []
        polls: dict[Site, Poll] = {}
        for site, source in named.items():
            state = SyncState(database, source)
            unseen = contents.reconcile(source, state, bool(self.full)) if contents else []
            with self._isolated(site.url):
                outline = outline_of(site)
                if outline.private:
                    _update_source(database, source, private=True)
                fetcher = Fetcher(site, source, state, self.limit)
                is_whole = fetcher.catch_up(outline, self.full, unseen)
                states.append(state)
                polls[site] = "all" if fetcher.was_full else "newest"
                notes = tuple(fetcher.notes[:_MOST_NOTES])
                if not is_whole:
                    notes += (f"{source.name} has more to fetch. The next sync goes on.",)
                fetched.append(Summary(left_out=state.left_out(), notes=notes))
                if is_whole and not outline.private:
                    public.append(source)
        if not states:
            return Summary()
        if opened := self._opened():
            applied = applying.catch_up(opened, states, self.rebuild)
        else:
            server = self.elasticsearch and options.server_settings(self.elasticsearch, self.folder)
            applied = applying.build(
                self.folder, states, self.settings | {"server": server or None}
            )
        with closing(OpenFolder(self.folder)) as opened:
            applying.purge(opened, edits="all" in polls.values())
            for source in public:
                is_internal = following.is_internal(source)
                _update_source(database, source, private=False, internal=is_internal)
            for site, poll in polls.items():
                state, edit = SyncState(database, named[site]), self.edit_comments
                notes = follow_up(opened, site, named[site], state, poll, edit=edit)
                fetched.append(Summary(notes=notes))
        return applying.total([*fetched, applied])


def _site_at(
    url: str, kind: str | None, ca_file: str | None, sources: Sources, is_alone: bool
) -> Site:
    """Among several sites, `kind` is only for those that don't tell their own."""
    try:
        return following.site_at(url, kind if is_alone else None, ca_file, sources)
    except UnknownSiteError:
        if not kind:
            raise
        return following.site_at(url, kind, ca_file, sources)


def _update_source(database: StateFile, source: Source, **changes: Any) -> None:
    """The sync state's lock keeps a sync and a server from undoing each other's change."""
    folder = database.path.parent
    with database.transaction(write=True):
        old = Sources.read(folder)
        new = Sources(replace(s, **changes) if s.stem == source.stem else s for s in old)
        if new != old:
            new.write(folder)


def _sync_lock(folder: Folder) -> AbstractContextManager[object]:
    try:
        return FileLock(folder.path / _LOCK).acquire(timeout=0)
    except Timeout:
        raise _busy(folder) from None


def _busy(folder: Folder) -> IndexBusyError:
    return IndexBusyError(
        f"Another askalike is syncing {folder.path}. Try again when it has finished."
    )
