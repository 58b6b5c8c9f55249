"""What a forum knew at some time. Only here are the dates of links and replies compared."""

import struct
import time as clock
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.corpus.column import Rows
from indexer.corpus.corpus import Corpus
from indexer.corpus.records import LINK, REPLY_TIME
from indexer.storage.columns import ALWAYS, DAY, NEVER
from indexer.text.bag import joined

Days = NDArray[np.float64]
Places = NDArray[np.intp]
_LARGEST_GROUP = 5000
_LINK = struct.Struct(f"<{LINK.itemsize // 8}q")


class Links(NamedTuple):
    """Each link's place among the rows that were asked for, its other row, and its kind."""

    places: Places
    others: Rows
    duplicate: NDArray[np.bool_]


@dataclass(frozen=True)
class Past:
    """All that was dated before `time`, apart from the links of the asker's own `row`.

    A `corrected` past also lacks the links that moderators have rejected since. In an `ageless`
    one, no question is older than another.
    """

    corpus: Corpus
    time: int = NEVER
    row: int | None = None
    corrected: bool = False
    ageless: bool = False

    @cached_property
    def latest(self) -> int:
        """The time of the newest question before `time`, from which ages count back.

        So a live query, a replayed one and one to an old dump all see the same. A date in the
        future is a mistake, and must not make every other question old.
        """
        timeline, tomorrow = self.corpus.timeline, int(clock.time() * 1e6) + DAY
        count = timeline.searchsorted(min(self.time, tomorrow)) or timeline.searchsorted(self.time)
        return int(timeline[count - 1]) if count else 0

    def time_of_newest(self, skipping: int) -> int:
        """The time of the question that so many newer ones follow, up to the `latest`."""
        at = int(self.corpus.timeline.searchsorted(self.latest)) - skipping
        return int(self.corpus.timeline[at]) if at > 0 else ALWAYS

    def ages(self, rows: Rows) -> Days:
        days: Days = np.abs(self.latest - self.corpus.metadata["time"][rows]) / DAY
        return np.zeros_like(days) if self.ageless else days

    def days_closed(self, rows: Rows) -> Days:
        """How long each question had been closed. Infinite for one that was open."""
        closed = self.corpus.metadata["closed"][rows]
        return np.where(closed < self.time, self._days_since(closed), np.inf)

    def replies(self, rows: Rows) -> tuple[NDArray[np.intp], Days]:
        """How many replies each question had, and for how many days it had been quiet."""
        replies, owners = joined(self.corpus.columns["reply_times"].take(rows), REPLY_TIME)
        known, days = replies["time"] < self.time, self.ages(rows)
        np.minimum.at(days, owners[known], self._days_since(replies["time"][known]))
        return np.bincount(owners[known], minlength=len(rows)), days

    def questions_by(self, author: int) -> int:
        """How many questions the author with this digest had asked."""
        metadata = self.corpus.metadata
        rows = np.flatnonzero(metadata["author"] == author)
        return int(
            np.count_nonzero(metadata["stored"][rows] & (metadata["time"][rows] < self.time))
        )

    def links(self, rows: Rows) -> Links:
        """A pair with links of both kinds counts as duplicates."""
        found = self._links(self.corpus.columns["links"].take(rows))
        places, others, duplicate = np.array(found, np.int64).reshape(-1, 3).T
        return Links(places, others, duplicate > 0)

    def duplicates(self, rows: Iterable[int]) -> set[int]:
        found = self._links(map(self.corpus.columns["links"].__getitem__, rows))
        return {other for _, other, duplicate in found if duplicate}

    def group(self, row: int) -> set[int]:
        """The row and its duplicates, direct or through others."""
        group, fresh = {row}, {row}
        while fresh and len(group) < _LARGEST_GROUP:
            fresh = self.duplicates(fresh) - group
            group |= fresh
        return group

    def originals(self, rows: Rows) -> dict[int, int]:
        """The oldest of each question's group of duplicates, where that is another."""
        asked, oldest = rows.tolist(), dict[int, int]()
        for place, _, duplicate in self._links(self.corpus.columns["links"].take(rows)):
            if duplicate and asked[place] not in oldest:
                group = self.group(asked[place])
                oldest |= dict.fromkeys(group, min(group, key=self.corpus.metadata["time"].item))
        return {row: oldest[row] for row in asked if oldest.get(row, row) != row}

    def rejected(self) -> Rows:
        """The questions that a moderator has told apart from the asker's own, if `corrected`."""
        if not self.corrected or self.row is None:
            return np.empty(0, np.int64)
        links, _ = joined(self.corpus.columns["links"].take(np.array([self.row])), LINK)
        rows: Rows = links["other"][links["rejected"] < NEVER]
        return rows

    def _links(self, stored: Iterable[bytes]) -> list[tuple[int, int, bool]]:
        """As `links`, from their column. Most questions have none, so a loop beats arrays."""
        time, time_of = self.time, self.corpus.metadata["time"].item
        trusted_from = NEVER if self.corrected else time
        return [
            (place, other, duplicate < time)
            for place, packed in enumerate(stored)
            if packed
            for other, linked, duplicate, rejected in _LINK.iter_unpack(packed)
            if (duplicate < time or linked < time) and rejected >= trusted_from
            if other != self.row and time_of(other) < time
        ]

    def _days_since(self, times: NDArray[np.int64]) -> Days:
        """What happened after the latest question counts as just now."""
        days: Days = (self.latest - np.minimum(times, self.latest)) / DAY
        return days
