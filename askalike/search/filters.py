"""Which stored questions a caller will accept as hits."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from askalike.options import in_range, names
from askalike.results import State
from indexer.corpus.corpus import Corpus
from indexer.corpus.records import name_digest
from indexer.errors import AskalikeError
from indexer.retrievers.query import Scope
from indexer.sources.files.rows import BadRecordError
from indexer.sources.formats.dates import AmbiguousDateError, to_date
from indexer.storage.columns import ALWAYS, NEVER, time_of
from indexer.storage.forum import Forum
from indexer.storage.synced import Source, Sources
from indexer.vectors.faiss_index import Mask

MOST_VALUES = 1000
_SOURCE_ROWS: WeakKeyDictionary[Corpus, dict[str, Mask]] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class Filter:
    """All that is given must hold. Of `categories`, `tags` or `sources`, one will do, in any letter
    case. A source is a synced site, by its name or its URL.

    `since` includes its time and `before` does not. A date without a time zone is UTC.
    """

    categories: Iterable[str] = ()
    tags: Iterable[str] = ()
    state: State | None = None
    solved: bool | None = None
    since: date | str | None = None
    before: date | str | None = None
    not_ids: Iterable[str] = ()
    sources: Iterable[str] = ()

    def __post_init__(self) -> None:
        for name in ("categories", "tags", "not_ids", "sources"):
            given = getattr(self, name)
            values = () if given is None else tuple(map(str.strip, names(given)))
            in_range(f"The number of the filter's {name}", len(values), 0, MOST_VALUES)
            object.__setattr__(self, name, values)
        if self.state not in (None, "open", "closed"):
            raise AskalikeError(f"The filter's state must be open or closed, not {self.state!r}.")
        if self.solved not in (None, True, False):
            raise AskalikeError(f"The filter's solved must be True or False, not {self.solved!r}.")
        since, before = _time(self, "since"), _time(self, "before")
        if since is not None and before is not None and since >= before:
            raise AskalikeError(f"No date is both since {self.since} and before {self.before}.")

    @classmethod
    def of(cls, given: Self | Mapping[str, Any] | None) -> Self:
        if given is None:
            return cls()
        if not isinstance(given, Mapping):
            return given
        known = [field.name for field in fields(cls)]
        if unknown := [key for key in given if key not in known]:
            raise AskalikeError(f"A filter has no {unknown[0]!r}. Use {', '.join(known)}.")
        return cls(**given)


def narrowed(wanted: Filter, forum: Forum) -> Callable[[Scope], Scope]:
    """What applies the filter to a scope. Use it in one snapshot, since rows change with writes."""
    if wanted == _NOTHING:
        return lambda scope: scope
    excluded = forum.corpus.rows_of(list(wanted.not_ids)).tolist()
    allowed = None if replace(wanted, not_ids=()) == _NOTHING else _passing(wanted, forum)
    return lambda scope: replace(scope, excluded=scope.excluded.union(excluded), allowed=allowed)


def _passing(wanted: Filter, forum: Forum) -> Mask:
    """In a forum that is not ordered by dates, a question without one passes no date."""
    metadata = forum.corpus.metadata
    passing: Mask = metadata["stored"].copy()
    if wanted.categories:
        digests = np.array(list(map(name_digest, wanted.categories)), np.uint64)
        passing &= np.isin(metadata["category"], digests[digests > 0])
    if wanted.tags:
        tagged = np.zeros_like(passing)
        tagged[forum.corpus.columns["tags"].rows_holding(list(map(name_digest, wanted.tags)))] = (
            True
        )
        passing &= tagged
    if wanted.sources:
        sources = map(Sources.read(forum.generation.parent).named, wanted.sources)
        passing &= np.any([_rows_from(source, forum.corpus) for source in sources], axis=0)
    if wanted.state is not None:
        passing &= (metadata["closed"] != NEVER) == (wanted.state == "closed")
    if wanted.solved is not None:
        passing &= metadata["solved"] == wanted.solved
    if (since := _time(wanted, "since"), before := _time(wanted, "before")) != (None, None):
        times = metadata["time" if forum.store.metadata("clock") == "dates" else "created"]
        passing &= times >= (ALWAYS if since is None else since)
        passing &= times < (NEVER if before is None else before)
    return passing


def _rows_from(source: Source, corpus: Corpus) -> Mask:
    """A row never changes its id, so only those that are new since the last call are read."""
    masks = _SOURCE_ROWS.setdefault(corpus, {})
    known = masks.get(source.stem, np.zeros(0, bool))
    if len(known) < len(corpus):
        rows = len(known) + np.flatnonzero(corpus.metadata["stored"][len(known) :])
        known = np.pad(known, (0, len(corpus) - len(known)))
        known[rows] = list(map(source.owns, corpus.ids(rows)))
        masks[source.stem] = known
    return known


def _time(wanted: Filter, name: str) -> int | None:
    try:
        moment = to_date(getattr(wanted, name))
    except BadRecordError as error:
        raise AskalikeError(f"The filter's {name}: {error}.") from None
    except AmbiguousDateError:
        raise AskalikeError(
            f"The filter's {name}: {getattr(wanted, name)!r} may have the day or the month first. "
            "Write it as 2021-03-04."
        ) from None
    return None if moment is None else time_of(moment)


_NOTHING = Filter()
