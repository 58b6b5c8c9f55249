"""What a forum knew, and when. Nothing else compares the date of a link or a reply to a query's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.records import Link, LinkKind
from indexer.storage.columns import DAY, LISTED, listed, time_of
from indexer.storage.replies import ReplyProfile
from indexer.storage.store import Store

# The links from some rows, with the reviews of them. An undated link is taken to be as old as its
# newer question. "Not a duplicate" overrules a link from the time that it was said, or always.
_STANDING = """
    WITH asked AS (SELECT id FROM questions WHERE row IN (SELECT value FROM json_each(?1)))
    SELECT pair.id, other, min(kind), row FROM (
        SELECT id, other, kind, created FROM {links} UNION ALL
        SELECT id, other, CASE WHEN duplicate THEN 'duplicate' ELSE '' END, created
        FROM reviews WHERE id IN asked
    ) AS pair CROSS JOIN questions ON questions.id = other
    WHERE time < ?2 AND row IS NOT ?3 AND (coalesce(pair.created, time) < ?2 OR ?4 AND kind = '')
    GROUP BY pair.id, other HAVING min(kind) != ''
"""
_ALL = _STANDING.format(links="links WHERE id IN asked")
# A well-known question may have thousands of duplicates, and be a candidate for each of them.
_MOST_LINKS = 100
_SOME = _STANDING.format(
    links=f"""asked CROSS JOIN links USING (id) WHERE other <= coalesce((
        SELECT other FROM links AS own CROSS JOIN questions ON questions.id = own.other
        WHERE own.id = asked.id AND time < ?2 AND coalesce(own.created, time) < ?2
        ORDER BY other LIMIT 1 OFFSET {_MOST_LINKS - 1}
    ), x'ff')"""
)
_LARGEST_GROUP = 5000


@dataclass(frozen=True, slots=True)
class Past:
    """All that was dated before `time`, apart from the links of the asker's own `row`.

    Ages count back from the `latest` question before it, and not from the clock. So a live query,
    a replayed one and one to an old dump all see the same. A `corrected` past also lacks the links
    that moderators have rejected since.
    """

    store: Store
    time: int
    latest: int
    row: int | None = None
    corrected: bool = False

    def ages(self, times: Sequence[int] | NDArray[np.int64]) -> NDArray[np.float64]:
        """In days."""
        return np.abs(self.latest - np.array(times, np.int64)) / DAY

    def links(self, rows: Collection[int]) -> list[Link]:
        """Up to 100 links from each of these questions. A pair with both kinds is duplicates."""
        return [Link(*link[:3]) for link in self._standing(_SOME, rows)]

    def duplicates(self, rows: Collection[int]) -> list[int]:
        """The rows of these questions' known duplicates among their `links`, in order."""
        return self._duplicates(_SOME, rows)

    def linked(self, ids: Collection[str]) -> dict[str, LinkKind]:
        """Those of these questions that have any link, with `duplicate` if one is of that kind."""
        links = sorted(self.links(self._rows(ids)), key=lambda link: link.kind == "duplicate")
        return {link.id: link.kind for link in links}

    def originals(self, ids: Collection[str]) -> dict[str, str]:
        """The oldest of each question's group of duplicates, where that is another."""
        rows, oldest = self._rows(ids), dict[int, str]()
        joined = {link.id for link in self.links(rows) if link.kind == "duplicate"}
        for row in (row for row in rows if rows[row] in joined and row not in oldest):
            group, fresh = {row}, [row]
            while fresh and len(group) < _LARGEST_GROUP:
                fresh = [other for other in self._duplicates(_ALL, fresh) if other not in group]
                group.update(fresh)
            statement = f"SELECT id FROM questions WHERE row {LISTED} ORDER BY time, row LIMIT 1"
            oldest |= dict.fromkeys(group, self.store.database.value(statement, listed(group)))
        return {own: oldest[row] for row, own in rows.items() if oldest.get(row, own) != own}

    def denied(self) -> set[str]:
        """The questions that a moderator has told apart from the asker's own, at any time."""
        if self.row is None:
            return set()
        statement = """
            SELECT other FROM reviews
            WHERE id = (SELECT id FROM questions WHERE row = ?) AND NOT duplicate
        """
        return {other for (other,) in self.store.database.all(statement, self.row)}

    def replies(self, rows: Collection[int]) -> list[ReplyProfile]:
        return self.store.replies.profiles(rows, self.time)

    def days_since(self, times: Sequence[int] | NDArray[np.int64]) -> NDArray[np.float64]:
        """What happened after the latest question counts as just now."""
        return self.ages(np.minimum(np.array(times, np.int64), self.latest))

    def days_closed(self, rows: Sequence[int]) -> NDArray[np.float64]:
        """How long each of these questions had been closed. Infinite for one that was open."""
        closed = self.store.closing_times(rows)
        times = np.array([closed.get(row, self.time) for row in rows], np.int64)
        return np.where(times < self.time, self.days_since(times), np.inf)

    def _rows(self, ids: Collection[str]) -> dict[int, str]:
        statement = f"SELECT row, id FROM questions WHERE id {LISTED}"
        return dict(self.store.database.all(statement, listed(ids)))

    def _duplicates(self, statement: str, rows: Collection[int]) -> list[int]:
        standing = self._standing(statement, rows)
        return sorted({row for *_, kind, row in standing if kind == "duplicate"})

    def _standing(self, statement: str, rows: Collection[int]) -> list[Any]:
        return self.store.database.all(statement, listed(rows), self.time, self.row, self.corrected)


@dataclass(frozen=True, slots=True)
class History:
    store: Store

    def as_of(self, time: int, without: int | None = None) -> Past:
        return Past(self.store, time, self._latest(time), without)

    def _latest(self, time: int) -> int:
        """A date in the future is a mistake, and must not make every other question old."""
        tomorrow = time_of(datetime.now(UTC)) + DAY
        is_doubtful = time > tomorrow and self.store.fact("clock") == "dates"
        plausible = self.store.time_of_newest(tomorrow) if is_doubtful else None
        return plausible or self.store.time_of_newest(time) or 0
