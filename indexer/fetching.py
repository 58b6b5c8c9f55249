"""Fetching a site's changes into its sync state, in as few requests as will do.

A question counts as deleted only if a request for that one question finds nothing, while the rest
of the site still answers. So an incomplete listing can remove nothing.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from hashlib import blake2b

from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.progress import track
from indexer.records import Link, Question
from indexer.sources import Tally, read_thread
from indexer.sources.formats.replies import OWN_MARK
from indexer.sources.sites.client import SiteError
from indexer.sources.sites.interface import Entry, HidesEdits, Json, Outline, Site, Thread
from indexer.storage.sync_state import Fetched, SyncState
from indexer.storage.synced import Source

# Every run looks at so many of the newest questions. They are three of Discourse's pages.
_BATCH = 90


class _LimitReachedError(Exception):
    pass


class Fetcher:
    """For one run. Each batch is recorded as soon as it is fetched, so a kill loses nothing.

    Ids are the index's. `limit` is the most listed questions to fetch.
    """

    def __init__(
        self, site: Site, source: Source, state: SyncState, limit: int | None = None
    ) -> None:
        self._site, self._source, self._state, self._left = site, source, state, limit
        self._started = site.client.now
        self._fetched: dict[str, str] = {}
        self.notes: list[str] = []
        self.was_full = False

    def catch_up(self, outline: Outline, full: bool | None, unseen: Collection[str]) -> bool:
        """Fetch all that has changed. Returns False if the limit stopped it.

        `full` lists every question, which by default happens when it is due. `unseen` are stored
        questions that no sync has seen, and that the site may have deleted.
        """
        state, started = self._state, self._started.isoformat()
        try:
            with understood(self._site):
                if since := state.get("synced"):
                    self._fetch_changes(datetime.fromisoformat(since))
                else:
                    state.put(synced=started)
                is_full = self.was_full = self._must_list_all(outline, full)
                if self._walk(outline, is_full, unseen):
                    state.put(surplus=self._settled_surplus(outline))
                if is_full:
                    self._fetch_revised()
                    state.put(listed=started, rules=_rules(outline))
        except _LimitReachedError:
            return False
        state.put(synced=started)
        return True

    def fetch(self, ids: Iterable[str]) -> None:
        with understood(self._site):
            self._fetch([Entry(id) for id in ids if id not in self._fetched])

    def _must_list_all(self, outline: Outline, full: bool | None) -> bool:
        listed = self._state.get("listed")
        if not listed or _rules(outline) != self._state.get("rules"):
            return True
        is_due: bool = self._started - datetime.fromisoformat(listed) >= self._site.full_every
        return is_due if full is None else full

    def _batches(
        self, entries: Iterable[Entry], step: str, total: int | None = None
    ) -> Iterator[Sequence[Entry]]:
        """The site's entries, under the index's ids."""
        named = (replace(entry, id=self._source.index_id(entry.id)) for entry in entries)
        of_source = f" of {self._source.name}" if self._source.prefix else ""
        return batched(track(named, step + of_source, total), _BATCH)

    def _fetch_changes(self, since: datetime) -> None:
        """Fetch what the site says has changed. If it finds any, it looks again: pages shift."""
        for _ in range(2):
            before = len(self._fetched)
            for batch in self._batches(self._site.changes(since), "Fetching changes"):
                self._fetch_changed(batch)
            if len(self._fetched) == before:
                return

    def _walk(self, outline: Outline, to_the_end: bool, unseen: Collection[str]) -> bool:
        """List from the newest question until our count fits the site's. True if it listed all."""
        listed: set[str] = set()
        before = self._state.count()
        step = "Fetching questions" if to_the_end else "Looking for deletions"
        for number, batch in enumerate(self._batches(self._site.listing(), step, outline.total), 1):
            self._fetch_changed(batch)
            listed.update(entry.id for entry in batch)
            # A count costs requests too, so it is taken after 1, 2, 4, 8... batches.
            if not to_the_end and len(batch) == _BATCH and number.bit_count() == 1:
                self._look_for(id for id in self._state.ids(batch[-1].created) if id not in listed)
                if self._settled_surplus(outline) == self._state.get("surplus"):
                    return False
        found_more = self._state.count() > before
        self._look_for(id for id in [*self._state.ids(), *unseen] if id not in listed)
        if found_more and (outline.total is None or self._surplus(outline)):
            # A deletion meanwhile moves one question onto a page that was already read.
            for batch in self._batches(self._site.listing(), "Checking questions", outline.total):
                self._fetch_changed(batch)
        return True

    def _fetch_revised(self) -> None:
        """Fetch the questions whose edits no listing shows, and those that no listing has."""
        if isinstance(self._site, HidesEdits):
            now = {self._source.index_id(id): each for id, each in self._site.revisions().items()}
            known = self._state.revisions()
            stale = [id for id, revision in known.items() if revision and revision != now.get(id)]
            self.fetch([*stale, *(id for id in now if id not in known)])

    def _look_for(self, unlisted: Iterable[str]) -> None:
        """Ask for each question that a listing lacked. One that we left out is just forgotten."""
        ids = [id for id in unlisted if id not in self._fetched]
        forgotten = self._state.forget_left_out(ids)
        self.fetch(id for id in ids if id not in forgotten)

    def _surplus(self, outline: Outline) -> int:
        """How many questions the site counts but does not list, such as hidden spam."""
        return 0 if outline.total is None else outline.total - self._state.count()

    def _settled_surplus(self, outline: Outline) -> int:
        """The `_surplus`, after fetching any changes during this run that may explain it."""
        if self._surplus(outline) != (self._state.get("surplus") or 0):
            self._fetch_changes(self._started)
            outline = self._site.outline()
        return self._surplus(outline)

    def _fetch_changed(self, entries: Sequence[Entry]) -> None:
        stamps = self._state.stamps([entry.id for entry in entries])

        def is_known(entry: Entry) -> bool:
            if not entry.stamp:
                return entry.id in self._fetched
            return _stamp(entry) in (stamps.get(entry.id), self._fetched.get(entry.id))

        changed = [entry for entry in entries if not is_known(entry)]
        # An entry without a stamp comes again at every run, so counting it could stall a sync.
        stamped = [entry for entry in changed if entry.stamp]
        if self._left is not None:
            if len(stamped) > self._left:
                self._fetch(stamped[: self._left])
                raise _LimitReachedError
            self._left -= len(stamped)
        self._fetch(changed)

    def _fetch(self, entries: Sequence[Entry]) -> None:
        by_site_id = {entry.id.removeprefix(self._source.prefix): entry for entry in entries}
        asked = [replace(entry, id=site_id) for site_id, entry in by_site_id.items()]
        gone: list[Fetched] = []
        for threads in self._site.fetch(asked) if asked else ():
            gone += [Fetched(by_site_id[thread.id].id) for thread in threads if thread.is_gone]
            self._state.record([self._read(by_site_id[t.id], t) for t in threads if not t.is_gone])
        if gone:
            # To a token that has lost its access, every question looks deleted.
            self._site.outline()
            self._state.record(gone)
        self._fetched |= {entry.id: _stamp(entry) for entry in entries}

    def _read(self, entry: Entry, thread: Thread) -> Fetched:
        # Times are in whole seconds, so a second change in this one would leave no trace.
        is_settled = entry.changed and entry.changed < self._started and not thread.is_behind
        stamp = _stamp(entry) if is_settled else ""
        fetched = Fetched(entry.id, entry.created, stamp, revision=thread.revision)
        if thread.content is None:
            return replace(fetched, left_out=thread.left_out)
        tally = Tally()
        items = _items(self._site, thread.content, entry.id, tally)
        question = next((item for item in items if isinstance(item, Question)), None)
        if question is None:
            self.notes += [f"Skipped {example}" for example in tally.examples]
            return replace(fetched, left_out=next(iter(tally.left_out), "bad records"))
        links = [
            replace(item, id=entry.id, related_id=self._source.index_id(item.related_id))
            for item in items
            if isinstance(item, Link)
        ]
        return replace(
            fetched,
            created=entry.created or question.created,
            question=replace(question, id=entry.id),
            has_our_mark=OWN_MARK in str(thread.content),
            links=(*links, *(replace(link, id=entry.id) for link in thread.links)),
        )


def outline_of(site: Site) -> Outline:
    with understood(site):
        return site.outline()


def has_same(site: Site, questions: Mapping[str, Question], slack: timedelta) -> bool:
    """Whether most of the site's questions with these ids have the same titles and dates.

    Dates may differ by `slack`. One match is not enough, since many repositories begin with the
    same issue from a bot.
    """
    if not questions:
        return False
    with understood(site):
        site.outline()
        same = [
            _is_same(item, questions[thread.id], slack)
            for threads in site.fetch(list(map(Entry, questions)))
            for thread in threads
            if thread.content
            for item in _items(site, thread.content, thread.id, Tally())
            if isinstance(item, Question)
        ]
    return sum(same) * 2 > len(same)


@contextmanager
def understood(site: Site) -> Iterator[None]:
    """Turn the errors that JSON of an unexpected shape causes into a `SiteError`."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise SiteError(
            f"{site.url} does not answer as a {site.name} site does ({error!r:.200}). "
            "Check the address and --site."
        ) from error


def _is_same(one: Question, other: Question, slack: timedelta) -> bool:
    is_apart = one.created and other.created and abs(one.created - other.created) > slack
    return one.title == other.title and not is_apart


def _rules(outline: Outline) -> list[object]:
    return [outline.rules, outline.private]


def _stamp(entry: Entry) -> str:
    """A digest, since a stamp may hold the title of what is left out as private."""
    return entry.stamp and blake2b(ascii(entry.stamp).encode(), digest_size=8).hexdigest()


def _items(site: Site, content: Json, id: str, tally: Tally) -> list[object]:
    try:
        return read_thread(content, site.format, id, tally)
    except AskalikeError as error:
        raise SiteError(f"Question {id} of {site.url} can't be read. {error}") from error
