"""Keeping an index current from its site's webhooks, and answering new questions.

A delivery only says which question to look at. The rest is fetched from the site, so neither a
repeat nor the order of arrival matters.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from askalike import syncing
from askalike.comments.conversations import check_writable
from askalike.comments.events import Event, discourse_event, parsed, tracker_event
from askalike.comments.options import CommentOptions
from askalike.comments.venue import Venue
from askalike.index import Index
from askalike.results import Comment
from indexer.errors import AskalikeError, EngineError, IndexBusyError, ModelUnavailableError
from indexer.sources.sites.client import RateLimitError, SiteError
from indexer.storage.synced import Sources

_NAME = "The delivery"
_log = logging.getLogger("askalike")


@dataclass(frozen=True, slots=True)
class Delivered:
    """What a delivery did. The `change` is added, replaced, removed or unchanged."""

    id: str
    change: str
    comment: Comment | None = None

    def describe(self) -> str:
        done = f"Question {self.id}: {self.change}."
        return f"{done} {self.comment.describe()}" if self.comment else done


class Webhooks:
    """For a web server, which must check each delivery's signature first.

    With `comment`, new questions are answered as `Index.comment` does, with its `options`. Raises
    if the index follows no site, or if comments could be posted on none.
    """

    def __init__(self, index: Index, *, comment: bool = False, **options: Any) -> None:
        self._index, self._comment, self._options = index, comment, options
        sources = syncing.require(index.sources, index.path)
        if CommentOptions(**options).label and all(each.kind == "discourse" for each in sources):
            raise AskalikeError("askalike puts no label on a Discourse forum. Leave out --label.")
        refusals = []
        for source in sources if comment else ():
            try:
                check_writable(syncing.connect(index.path, source))
            except AskalikeError as error:
                refusals.append(error)
        if len(refusals) == len(sources):
            raise refusals[0]

    def event(self, body: bytes, headers: Mapping[str, str]) -> Event:
        """Read a delivery's JSON. An event with no `id` needs no handling: `silence` says why."""
        payload, kind = parsed(body, _NAME), headers.get("X-Discourse-Event")
        every = self._index.sources
        sources = Sources(each for each in every if (each.kind == "discourse") == bool(kind))
        if not sources:
            raise AskalikeError("The index follows no site of this kind.")
        if kind:
            event = discourse_event(payload, kind, _NAME)
            # A lone forum may know itself by another name.
            address = headers.get("X-Discourse-Instance") if len(sources) > 1 else None
        else:
            address = (event := tracker_event(payload, _NAME)).repository
        if event.id is None:
            return event
        try:
            source = Venue.at(sources, address).source
        except AskalikeError as error:
            # An organisation's webhook speaks for all of its repositories.
            return Event(silence=str(error))
        return replace(event, repository=source.url if source else None)

    def handle(self, event: Event) -> Delivered:
        """Safe to repeat. It waits for no rate limit, and leaves `Index.upkeep` to the caller."""
        id = Venue.at(self._index.sources, event.repository).index_id(event.id or "")
        summary = self._index.refresh([id], patience=0, rebuild=False)
        for note in summary.notes:
            _log.warning("%s", note)
        changes = (word for word in ("added", "replaced", "removed") if getattr(summary, word))
        comment = None
        if self._comment:
            comment = self._index.comment(event, patience=0, **self._options)
        return Delivered(id, next(changes, "unchanged"), comment)

    @staticmethod
    def retry_after(error: Exception) -> float | None:
        """The seconds to wait at least before `handle` may work, or None if waiting won't help."""
        if isinstance(error, RateLimitError):
            return error.seconds
        if isinstance(error, SiteError):
            return 0 if (error.status or 500) >= 500 else None
        return (
            0 if isinstance(error, IndexBusyError | EngineError | ModelUnavailableError) else None
        )
