"""What an index holds of each site, which may have come from an export or from another site."""

import heapq
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from askalike.open_folder import OpenFolder
from indexer.errors import AskalikeError
from indexer.fetching import has_same
from indexer.records import Question
from indexer.sources.sites.interface import Site
from indexer.storage import sync_state
from indexer.storage.sync_state import SyncState
from indexer.storage.synced import STATE_FILE, Source, Sources

# How many of the newest questions are compared with a site's, to tell whether they are its own.
_COMPARED = 20


class _Stored(NamedTuple):
    url: str | None
    digest: int


class Contents:
    """Checks a site against the stored questions, which it reads once and only if need be."""

    def __init__(self, opened: OpenFolder) -> None:
        self._opened, self._path = opened, opened.folder.path
        self._sources = Sources.read(self._path)

    def is_of(self, site: Site, source: Source, proven: Iterable[str] = ()) -> bool:
        """Whether the questions under this source's ids came from the site. The `proven` did."""
        urls = {id: each.url for id, each in self._stored.items() if source.owns(id)}
        here = {id for id, url in urls.items() if source.id_at(url)}.union(proven)
        elsewhere = [id for id, url in urls.items() if url and id not in here]
        if here and not elsewhere:
            return True
        newest = heapq.nlargest(_COMPARED, elsewhere or urls, key=lambda id: (len(id), id))
        found = self._opened.read(lambda forum: forum.store.questions(newest))
        # A site that has moved keeps its times, but an export's may be in any time zone.
        has_moved = any(s.stem == source.stem and s.home != site.home for s in self._sources)
        slack = timedelta(seconds=1) if has_moved else timedelta(days=1)
        return has_same(site, {id.removeprefix(source.prefix): found[id] for id in found}, slack)

    def check_same(self, site: Site, source: Source) -> None:
        """Refuse a source whose questions a build has since replaced with another site's."""
        expected: Mapping[str, int | None] = {}
        if (self._path / STATE_FILE).exists():
            with sync_state.opened(self._path) as database:
                state = SyncState(database, source)
                if state.get("generation") == self._opened.folder.current().name:
                    return
                expected = state.digests()
        self.check_ids(source)
        synced = [id for id, each in self._stored.items() if each.digest == expected.get(id)]
        if any(map(source.owns, self._stored)) and not self.is_of(site, source, synced):
            raise self._foreign(source, "Give --index a new folder.")

    def check_room(self, source: Source, is_anchored: bool) -> None:
        """Refuse a new source whose ids are taken, or that may be for the wrong folder.

        It `is_anchored` if the user also named a source that the index holds.
        """
        self.check_ids(source)
        if any(map(source.owns, self._stored)):
            raise self._foreign(source, "Give --index a new folder.")
        if not is_anchored:
            held = self._sources[0].url if self._sources else "THEIR_URL"
            raise self._foreign(
                source,
                "Give --index a new folder or, to hold both, name the site that they came from as "
                f"well: `askalike sync {held} {source.url} --index {self._path}`.",
            )

    def reconcile(self, source: Source, state: SyncState, full: bool) -> list[str]:
        """Mark for fetching each question that differs from how it was synced.

        That happens after a build from an old export. Returns the source's stored questions that no
        sync has seen, since the site may have deleted them.
        """
        is_same_build = state.get("generation") == self._opened.folder.current().name
        if is_same_build and state.get("listed") and not full:
            return []
        stored, known = self._stored, set(state.ids())
        differing = [
            id
            for id, digest in state.digests().items()
            if digest != (stored[id].digest if id in stored else None)
        ]
        unseen = [
            id for id, each in stored.items() if id not in known and source.id_at(each.url) == id
        ]
        if differing or unseen:
            state.invalidate(differing)
        return unseen

    @cached_property
    def _stored(self) -> dict[str, _Stored]:
        return self._opened.read(
            lambda forum: {
                question.id: _Stored(question.url, digest_of(question))
                for question in forum.store.all_questions(with_replies=True)
            }
        )

    def check_ids(self, source: Source) -> None:
        """Refuse if the site's questions are stored under other ids: a sync would add copies."""
        for id, each in self._stored.items():
            synced_id = source.id_at(each.url)
            if synced_id and not source.owns(id):
                site_id = re.escape(synced_id.removeprefix(source.prefix))
                if re.fullmatch(f"(.*[:#])?{site_id}", id):
                    raise AskalikeError(
                        f"{self._path} holds {each.url} as {id!r}, which is not an id that sync "
                        "can use, so it was left alone. Give --index a new folder. `askalike "
                        "sync` takes several URLs."
                    )

    def _foreign(self, source: Source, advice: str) -> AskalikeError:
        return AskalikeError(
            f"{self._path} holds other questions than {source.url}, so it was left alone. {advice}"
        )


def digest_of(question: Question) -> int:
    return crc32(json.dumps(asdict(question), default=str).encode())
