"""The links between stored questions, and moderators' verdicts on proposed ones."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from indexer.records import Link
from indexer.storage.columns import time_of
from indexer.storage.database import Database

Kind = Literal["duplicate", "linked", "distinct"]

# Each pair is stored in both directions. A reviewed label stands beside the forum's own link, so
# that neither loses the other. So does a plain link beside a duplicate one, which may be newer.
LINKS_SCHEMA = """
CREATE TABLE links (
    id TEXT NOT NULL, other TEXT NOT NULL, reviewed INTEGER NOT NULL,
    kind TEXT NOT NULL, created INTEGER, PRIMARY KEY (id, other, reviewed, kind)
) WITHOUT ROWID;
"""
_EDGES = "SELECT id, other, kind, created, reviewed FROM links"


class Edge(NamedTuple):
    """One direction of a link. `reviewed` ones are verdicts on pairs that askalike proposed."""

    id: str
    other: str
    kind: Kind
    created: int | None
    reviewed: bool


class Neighbour(NamedTuple):
    id: str
    other: str
    is_duplicate: bool
    other_row: int


class LinkTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, links: Iterable[Link], left_out: Counter[str]) -> int:
        """Keep each usable link once, with its earliest date. Returns the new pairs."""
        added = 0
        for link in links:
            created = time_of(link.created) if link.created else None
            edge = Edge(link.id, link.related_id, link.kind, created, False)
            if edge.id == edge.other:
                left_out["links from a question to itself"] += 1
            elif not self.joins_stored_questions(edge):
                left_out["links to a question that is not indexed"] += 1
            else:
                dates = self._dates(edge)
                if dates:
                    left_out["repeats of a link"] += 1
                added += not dates
                if edge.kind not in dates or _is_earlier(created, dates[edge.kind]):
                    self.put(edge)
        return added

    def joins_stored_questions(self, edge: Edge) -> bool:
        statement = "SELECT count(*) FROM questions WHERE id IN (?, ?)"
        return bool(self._database.value(statement, edge.id, edge.other) == 2)

    def put(self, edge: Edge) -> None:
        """A review replaces the pair's last one."""
        both_ways = [edge, edge._replace(id=edge.other, other=edge.id)]
        with self._database.transaction(write=True):
            if edge.reviewed:
                statement = "DELETE FROM links WHERE id = ? AND other = ? AND reviewed"
                self._database.each(statement, [each[:2] for each in both_ways])
            self._database.each(
                "REPLACE INTO links (id, other, kind, created, reviewed) VALUES (?, ?, ?, ?, ?)",
                both_ways,
            )

    def delete(self, ids: Collection[str]) -> None:
        pairs = [(edge.id, edge.other) for edge in self.of(ids)]
        both_ways = pairs + [pair[::-1] for pair in pairs]
        self._database.each("DELETE FROM links WHERE id = ? AND other = ?", both_ways)

    def of(self, ids: Collection[str]) -> list[Edge]:
        statement = f"{_EDGES} WHERE id IN (SELECT value FROM json_each(?))"
        return list(map(Edge._make, self._database.all(statement, json.dumps(list(ids)))))

    def known(self, ids: Collection[str], before: int, hidden_row: int | None) -> list[Neighbour]:
        """The links from these questions that stood at a time. An undated link is taken to be as
        old as its newer question.
        """
        statement = """
            SELECT links.id, other, max(kind = 'duplicate'), row
            FROM links CROSS JOIN questions ON questions.id = other
            WHERE links.id IN (SELECT value FROM json_each(?1)) AND kind != 'distinct'
              AND time < ?2 AND coalesce(links.created, time) < ?2 AND row IS NOT ?3
            GROUP BY links.id, other
        """
        found = self._database.all(statement, json.dumps(list(ids)), before, hidden_row)
        return list(map(Neighbour._make, found))

    def pairs(self) -> list[Edge]:
        """Every link in one direction. Of a pair's two kinds, `duplicate` comes last."""
        statement = f"{_EDGES} WHERE id < other ORDER BY id, other, reviewed, kind DESC"
        return list(map(Edge._make, self._database.all(statement)))

    def counts(self, reviewed: bool) -> Counter[str]:
        """Pairs by kind. One that is both counts as a duplicate."""
        statement = """
            SELECT kind, count(*) FROM (
                SELECT min(kind) AS kind FROM links WHERE id < other AND reviewed = ?
                GROUP BY id, other
            ) GROUP BY kind
        """
        return Counter(dict(self._database.all(statement, reviewed)))

    def count_damaged(self) -> int:
        """The directions that differ from their opposite, or start at no stored question."""
        statement = """
            SELECT count(*) FROM links WHERE id NOT IN (SELECT id FROM questions) OR NOT EXISTS (
                SELECT 1 FROM links AS back
                WHERE (back.id, back.other, back.reviewed, back.kind, back.created)
                   IS (links.other, links.id, links.reviewed, links.kind, links.created)
            )
        """
        return int(self._database.value(statement))

    def _dates(self, edge: Edge) -> dict[Kind, int | None]:
        statement = "SELECT kind, created FROM links WHERE id = ? AND other = ? AND NOT reviewed"
        return dict(self._database.all(statement, edge.id, edge.other))


def _is_earlier(date: int | None, than: int | None) -> bool:
    return date is not None and (than is None or date < than)
