"""How far `sync` has got with each source, and what it has fetched that is not yet indexed.

The file outlasts a rebuild. If it is deleted, the next sync fetches everything again.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from indexer.errors import AskalikeError, StorageError
from indexer.records import Link, Question, Reply
from indexer.storage import comment_records
from indexer.storage.columns import LISTED, date_of, listed, time_of
from indexer.storage.database import Database
from indexer.storage.synced import STATE_FILE, Source, Sources

_BATCH = 500
# Ids are the index's, and `source` is a source's stem. `pending` has each change until the index
# has it: a question, or NULL for a removal. `digest` is of the question as the index stored it.
# A link is kept under the question that states it, so that an edit there can retract it. Its
# `other` end is an address until that belongs to a source.
SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE IF NOT EXISTS metadata (source, name, value, PRIMARY KEY (source, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS known (
    id TEXT PRIMARY KEY, created INTEGER, stamp TEXT NOT NULL, left_out TEXT, digest INTEGER,
    revision TEXT, source TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS known_by_source ON known (source, created);
CREATE TABLE IF NOT EXISTS pending (
    position INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, question, source
);
CREATE TABLE IF NOT EXISTS links (id NOT NULL, other NOT NULL, kind NOT NULL, created, source);
CREATE INDEX IF NOT EXISTS links_from ON links (id);
CREATE INDEX IF NOT EXISTS links_to ON links (other);
CREATE TABLE IF NOT EXISTS retracted (position NOT NULL, id NOT NULL, other NOT NULL, source);
{comment_records.SCHEMA}
COMMIT;
"""
_IS_ADDRESS = "other GLOB 'http*://*'"


@dataclass(frozen=True, slots=True)
class Fetched:
    """What a site gave for one id.

    With no `question`, it was either `left_out` or deleted. With no `stamp`, it is fetched again.
    """

    id: str
    created: datetime | None = None
    stamp: str = ""
    question: Question | None = None
    links: tuple[Link, ...] = ()
    left_out: str | None = None
    revision: str | None = None
    has_our_mark: bool = False


class StateFile(Database):
    def _explained(self, error: sqlite3.DatabaseError) -> AskalikeError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return damage_in(self.path)
        return super()._explained(error)


@contextmanager
def opened(folder: Path) -> Iterator[StateFile]:
    """Starts the file where there is none."""
    with closing(StateFile.create(folder / STATE_FILE, SCHEMA)) as database:
        yield database


def forget(folder: Path, keep: Callable[[Question], Question | None]) -> None:
    """Erase text from the pending questions. `keep` gives what may stay of each, or None."""
    if not (folder / STATE_FILE).exists():
        return
    with opened(folder) as database, database.transaction(write=True):
        for (id,) in database.all("SELECT id FROM pending WHERE question NOT NULL"):
            text = database.value("SELECT question FROM pending WHERE id = ?", id)
            kept = keep(_question(text, database.path))
            if (new := kept and _text(kept)) != text:
                database.all("UPDATE pending SET question = ? WHERE id = ?", new, id)


class SyncState:
    """One source's part of the file."""

    def __init__(self, database: StateFile, source: Source) -> None:
        self._database, self._stem = database, source.stem
        self.comments = comment_records.CommentRecords(database, source)

    def get(self, name: str) -> Any:
        rows = self._all("SELECT value FROM metadata WHERE source = ? AND name = ?", name)
        try:
            return json.loads(rows[0][0]) if rows else None
        except (ValueError, TypeError):
            raise damage_in(self._database.path) from None

    def put(self, **values: object) -> None:
        rows = [(self._stem, name, json.dumps(value)) for name, value in values.items()]
        self._database.each("REPLACE INTO metadata VALUES (?, ?, ?)", rows)

    def clear(self) -> None:
        with self._database.transaction(write=True):
            for table in ("metadata", "known", "pending", "links", "retracted", "comments"):
                self._all(f"DELETE FROM {table} WHERE source = ?")

    def count(self) -> int:
        return int(self._all("SELECT count(*) FROM known WHERE source = ?")[0][0])

    def left_out(self) -> Counter[str]:
        statement = "SELECT left_out FROM known WHERE source = ? AND left_out NOT NULL"
        return Counter(self._column(statement))

    def stamps(self, ids: Collection[str]) -> dict[str, str]:
        statement = f"SELECT id, stamp FROM known WHERE id {LISTED}"
        return dict(self._database.all(statement, listed(ids)))

    def revisions(self) -> dict[str, str | None]:
        return dict(self._all("SELECT id, revision FROM known WHERE source = ?"))

    def ids(self, newer_than: datetime | None = None) -> list[str]:
        if newer_than is None:
            return self._column("SELECT id FROM known WHERE source = ?")
        statement = "SELECT id FROM known WHERE source = ? AND created > ?"
        return self._column(statement, time_of(newer_than))

    def forget_left_out(self, ids: Collection[str]) -> set[str]:
        """Forget those of these questions that were left out of the index, and return them."""
        statement = f"SELECT id FROM known WHERE left_out NOT NULL AND id {LISTED}"
        if found := self._database.all(statement, listed(ids)):
            self._database.each("DELETE FROM known WHERE id = ?", found)
        return {row[0] for row in found}

    def invalidate(self, ids: Collection[str]) -> None:
        """Have the next sync list every question, and fetch these again."""
        with self._database.transaction(write=True):
            self.put(listed=None)
            self._database.all(f"UPDATE known SET stamp = '' WHERE id {LISTED}", listed(ids))

    def record(self, batch: Sequence[Fetched]) -> None:
        with self._database.transaction(write=True):
            for fetched in batch:
                self._record(fetched)

    def last_pending(self) -> int:
        """The position of the last pending change, or 0. More may come while they are applied."""
        return int(self._all("SELECT max(position) FROM pending WHERE source = ?")[0][0] or 0)

    def pending_ids(self, last: int, removed: bool) -> list[str]:
        return self._column(
            "SELECT id FROM pending WHERE source = ? AND position <= ? AND (question IS NULL) = ?",
            *(last, removed),
        )

    def pending_questions(self, last: int) -> Iterator[Question]:
        statement = (
            "SELECT position, question FROM pending WHERE source = ? AND question NOT NULL "
            f"AND position > ? AND position <= ? ORDER BY position LIMIT {_BATCH}"
        )
        done = 0
        while rows := self._all(statement, done, last):
            yield from (_question(text, self._database.path) for _, text in rows)
            done = rows[-1][0]

    def links(self, sources: Sources, touching: Collection[str] | None = None) -> list[Link]:
        """The links that this source states or, of all sources', those `touching` some ids."""
        addresses = self._database.all(f"SELECT DISTINCT other FROM links WHERE {_IS_ADDRESS}")
        if resolved := [(id, url) for (url,) in addresses if (id := sources.id_at(url))]:
            self._database.each("UPDATE links SET other = ? WHERE other = ?", resolved)
        statement = f"SELECT id, other, kind, created FROM links WHERE NOT {_IS_ADDRESS} AND "
        if touching is None:
            rows = self._all(statement + "source = ?")
        else:
            statement += f"(id {LISTED} OR other {LISTED})"
            rows = self._database.all(statement, *[listed(touching)] * 2)
        return [Link(one, other, kind, date_of(time)) for one, other, kind, time in rows]

    def retracted(self, last: int) -> list[tuple[str, str]]:
        return self._all("SELECT id, other FROM retracted WHERE source = ? AND position <= ?", last)

    def mark_applied(self, last: int, digests: dict[str, int]) -> None:
        with self._database.transaction(write=True):
            self._database.each("UPDATE known SET digest = ?2 WHERE id = ?1", digests.items())
            for table in ("pending", "retracted"):
                self._all(f"DELETE FROM {table} WHERE source = ? AND position <= ?", last)

    def digests(self) -> dict[str, int | None]:
        """The digest of each question that the index should hold, or None if it should not."""
        statement = "SELECT id, digest FROM known WHERE source = ? AND id NOT IN "
        return dict(self._all(statement + "(SELECT id FROM pending)"))

    def _all(self, statement: str, *values: object) -> list[Any]:
        """The statement's first parameter is the source."""
        return self._database.all(statement, self._stem, *values)

    def _column(self, statement: str, *values: object) -> list[Any]:
        return [row[0] for row in self._all(statement, *values)]

    def _record(self, fetched: Fetched) -> None:
        run, own, source = self._database.all, fetched.id, self._stem
        if fetched.question or fetched.left_out:
            created = fetched.created and time_of(fetched.created)
            values = (own, created, fetched.stamp, fetched.left_out, fetched.revision, source)
            run("REPLACE INTO known VALUES (?, ?, ?, ?, NULL, ?, ?)", *values)
        else:
            run("DELETE FROM known WHERE id = ?", own)
        if fetched.question:
            self.comments.note_fetch(own, fetched.created, fetched.has_our_mark)
        else:
            self.comments.forget(own)
        text = fetched.question and _text(fetched.question)
        run("REPLACE INTO pending VALUES (NULL, ?, ?, ?)", own, text, source)
        position = self.last_pending()
        links = {
            (own, link.related_id, link.kind, link.created and time_of(link.created), source)
            for link in fetched.links
        }
        for _, other, *_ in set(run("SELECT * FROM links WHERE id = ?", own)) - links:
            run("INSERT INTO retracted VALUES (?, ?, ?, ?)", position, own, other, source)
        run("DELETE FROM links WHERE id = ?", own)
        self._database.each("INSERT INTO links VALUES (?, ?, ?, ?, ?)", links)


def _text(question: Question) -> str:
    return json.dumps(asdict(question), default=time_of)


def _question(text: str, path: Path) -> Question:
    try:
        stored = json.loads(text)
        replies = (Reply(**r | {"created": date_of(r["created"])}) for r in stored["replies"])
        dates = {name: date_of(stored[name]) for name in ("created", "closed")}
        return Question(
            **stored | dates | {"tags": tuple(stored["tags"]), "replies": tuple(replies)}
        )
    except (ValueError, LookupError, TypeError):
        raise damage_in(path) from None


def damage_in(path: Path) -> StorageError:
    return StorageError(f"{path} is damaged. Delete it, and the next sync fetches everything.")
