"""The store: the SQLite file from which all else in an index can be rebuilt."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

from indexer.errors import DamagedError, StorageError, UnknownQuestionError
from indexer.records import Question
from indexer.storage.columns import (
    LISTED,
    QUESTION_COLUMNS,
    REPLY_COLUMNS,
    STATE_COLUMNS,
    checksum_of,
    columns_of,
    listed,
    question_of,
    state_columns,
)
from indexer.storage.database import RESTORE, Database, Scratch
from indexer.storage.folder import FORMAT
from indexer.storage.links import LinkTable
from indexer.storage.replies import ReplyTable
from indexer.storage.reviews import ReviewTable
from indexer.storage.schema import CHANGE_TRIGGERS, SCHEMA, STORE_FILE
from indexer.storage.tombstones import TombstoneTable
from indexer.storage.unpurged import UnpurgedTable
from indexer.vectors.profile import Profile

_BATCH = 2048
_SECOND = 1_000_000

_ROWS_OF_IDS = f"row IN (SELECT row FROM questions WHERE id {LISTED})"
_WITH_STATES = f"questions LEFT JOIN (SELECT row, {STATE_COLUMNS} FROM states) USING (row)"
_PROFILE_COLUMNS = "id, digest, title, words, encoded, bag, norms"
# What each table's checksum covers, and which of that is text.
_CHECKED = {
    "questions": (QUESTION_COLUMNS, "title, body, tags, url"),
    "states": (f"id, {STATE_COLUMNS}", "category, author"),
    "replies": (f"id, {REPLY_COLUMNS}", "body, author"),
    "profiles": (_PROFILE_COLUMNS, "id"),
}
SOURCE_TABLES = ("questions", "states", "replies")


class OldFormatError(StorageError):
    """The store is of an earlier format, which only `indexer.migrations` reads."""


class Place(NamedTuple):
    row: int
    time: int


class Change(NamedTuple):
    """To a `question`, or to its `link` with or `review` against an `other` question."""

    position: int
    id: str
    kind: str
    other: str


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.links = LinkTable(database)
        self.reviews = ReviewTable(database)
        self.replies = ReplyTable(database)
        self.tombstones = TombstoneTable(database)
        self.unpurged = UnpurgedTable(database)

    @classmethod
    def create(cls, generation: Path) -> Self:
        """For a build. Its writes are neither logged nor safe from a crash."""
        return cls(Scratch.create(generation / STORE_FILE, SCHEMA))

    @classmethod
    def open(cls, generation: Path) -> Self:
        database = Database(generation / STORE_FILE)
        if database.value("PRAGMA user_version") < FORMAT:
            database.close()
            raise OldFormatError(
                f"{generation.parent} has an earlier format. `askalike info` upgrades it."
            )
        return cls(database)

    def close(self) -> None:
        self.database.close()

    def metadata(self, name: str) -> Any:
        """The value with this name, or 0 if it was never set."""
        statement = "SELECT name, value FROM metadata WHERE name IN (?1, ?1 || ' checksum')"
        found = dict(self.database.all(statement, name))
        text = found.get(name, "0")
        if found.get(f"{name} checksum") not in (None, str(checksum_of([text]))):
            remedy = RESTORE if name == "settings" else "Run `askalike rebuild`."
            raise DamagedError(f"{self.database.path} has a damaged record of {name}. {remedy}")
        return json.loads(text)

    def set_metadata(self, name: str, value: object) -> None:
        text = json.dumps(value)
        statement = "REPLACE INTO metadata VALUES (?1, ?2), (?1 || ' checksum', ?3)"
        self.database.all(statement, name, text, checksum_of([text]))

    def start_change_log(self) -> None:
        for statement in CHANGE_TRIGGERS:
            self.database.all(statement)

    def last_change(self) -> int:
        """Its position in the change log, or 0."""
        return int(self.database.value("SELECT max(position) FROM changes") or 0)

    def changes(self, after: int) -> list[Change]:
        statement = "SELECT * FROM changes WHERE position > ? ORDER BY position"
        return list(map(Change._make, self.database.all(statement, after)))

    def count(self) -> int:
        return int(self.database.value("SELECT count(*) FROM questions"))

    def insert(
        self,
        questions: Sequence[Question],
        places: Sequence[Place],
        profiles: Sequence[Profile],
        digests: Sequence[bytes | None],
    ) -> None:
        """Without their replies. A digest stands for the encoder and the text that it read."""
        rows = [place.row for place in places]
        self._write("questions", "row, time", places, map(columns_of, questions))
        parts = zip(questions, digests, profiles, strict=True)
        self._write("profiles", "row", zip(rows), ((q.id, key, *p) for q, key, p in parts))
        self.set_states(questions, rows)

    def set_states(self, questions: Sequence[Question], rows: Sequence[int]) -> None:
        self._write(
            "states", "row", zip(rows), ((each.id, *state_columns(each)) for each in questions)
        )

    def _write(
        self,
        table: str,
        key_columns: str,
        keys: Iterable[Sequence[int]],
        contents: Iterable[Sequence[object]],
    ) -> None:
        """Rows with the checksum of their `_CHECKED` columns."""
        columns = f"{key_columns}, checksum, {_CHECKED[table][0]}"
        self.database.each(
            f"REPLACE INTO {table} ({columns}) VALUES (?{', ?' * columns.count(',')})",
            ((*key, checksum_of(each), *each) for key, each in zip(keys, contents, strict=True)),
        )

    def delete(self, rows: Collection[int]) -> None:
        """Links, reviews and replies stay, since a replaced question keeps them."""
        for table in ("questions", "profiles", "states"):
            self.database.each(f"DELETE FROM {table} WHERE row = ?", zip(rows))

    def questions(self, ids: Collection[str], with_replies: bool = False) -> dict[str, Question]:
        """Those of the ids that are stored."""
        statement = (
            f"SELECT {QUESTION_COLUMNS}, {STATE_COLUMNS} FROM {_WITH_STATES} WHERE id {LISTED}"
        )
        with self.database.transaction():
            replies = self.replies.of(ids) if with_replies else {}
            found = self.database.all(statement, listed(ids))
        return {row[0]: question_of(row, replies.get(row[0], ())) for row in found}

    def question(self, question_id: str) -> Question:
        """With its replies."""
        if question := self.questions([question_id], with_replies=True).get(question_id):
            return question
        raise UnknownQuestionError(f"The index has no question with the id {question_id!r}.")

    def places(self, ids: Collection[str]) -> dict[str, Place]:
        """Of those of the ids that are stored."""
        statement = f"SELECT id, row, time FROM questions WHERE id {LISTED}"
        return {id: Place(row, time) for id, row, time in self.database.all(statement, listed(ids))}

    def id_at(self, time: int) -> str | None:
        found: str | None = self.database.value("SELECT id FROM questions WHERE time = ?", time)
        return found

    def created_at(self, created: int) -> dict[str, int]:
        """The times of the questions with this very date, which lie microseconds apart."""
        statement = "SELECT id, time FROM questions WHERE time BETWEEN ?1 AND ?2 AND created = ?1"
        return dict(self.database.all(statement, created, created + _SECOND))

    def authors(self) -> list[tuple[str, str, bool]]:
        """Each author, the id of a question, and whether they asked it or replied to it."""
        return self.database.all(
            "SELECT author, id, 1 FROM states WHERE author NOT NULL UNION ALL "
            "SELECT DISTINCT author, id, 0 FROM replies WHERE author NOT NULL"
        )

    def encoded(self, digests: Collection[bytes]) -> dict[bytes, bytes]:
        """The encoder's vectors for those of the digests that are stored, and not damaged."""
        statement = f"SELECT checksum, {_PROFILE_COLUMNS} FROM profiles WHERE digest = ? LIMIT 1"
        with self.database.transaction():
            found = [row for digest in digests for row in self.database.all(statement, digest)]
        return {row[2]: row[5] for row in found if row[0] == checksum_of(row[1:])}

    def titles(self, ids: Collection[str]) -> dict[str, str]:
        statement = f"SELECT id, title FROM questions WHERE id {LISTED}"
        return dict(self.database.all(statement, listed(ids)))

    def all_questions(self, with_replies: bool = False) -> Iterator[Question]:
        """Oldest first. Writers are not kept waiting between batches."""
        ids = list(self.times())
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            found = self.questions(batch, with_replies)
            yield from (found[question_id] for question_id in batch if question_id in found)

    def batches_of_times(self, last_row: int) -> Iterator[dict[str, int]]:
        """As `times`, up to a row, in bounded memory. Writers go on between batches."""
        statement = (
            "SELECT time, row, id FROM questions WHERE (time, row) > (?, ?) AND +row <= ? "
            f"ORDER BY time, row LIMIT {_BATCH}"
        )
        last = -(2**63), 0
        while rows := self.database.all(statement, *last, last_row):
            yield {question_id: time for time, _, question_id in rows}
            last = rows[-1][:2]

    def last_row(self) -> int:
        return int(self.database.value("SELECT coalesce(max(row), -1) FROM questions"))

    def times(self) -> dict[str, int]:
        """Every question's time, oldest first."""
        batches = self.database.batches("SELECT id, time FROM questions ORDER BY time", _BATCH)
        return dict(chain.from_iterable(batches))

    def newest_ids(self, most: int | None, skipping: int) -> list[str]:
        statement = "SELECT id FROM questions ORDER BY time DESC LIMIT ? OFFSET ?"
        return [
            row[0] for row in self.database.all(statement, -1 if most is None else most, skipping)
        ]

    def time_of_newest(self, before: int, skipping: int = 0) -> int | None:
        statement = "SELECT time FROM questions WHERE time < ? ORDER BY time DESC LIMIT 1 OFFSET ?"
        time: int | None = self.database.value(statement, before, skipping)
        return time

    def rows(self, table: str = "questions") -> list[int]:
        return [row for (row,) in self.database.all(f"SELECT row FROM {table}")]

    def set_orphans(self, rows: Collection[int]) -> None:
        with self.database.transaction(write=True):
            self.database.all("DELETE FROM orphans")
            self.database.each("INSERT INTO orphans VALUES (?)", zip(rows))

    def damaged_questions(self, among: Collection[str] | None = None) -> list[str]:
        """The ids of those whose text, state or replies no longer fit their checksums."""
        found = (self.damaged_ids(table, among) for table in SOURCE_TABLES)
        return list(dict.fromkeys(each for ids in found for each in ids))

    def damaged_ids(self, table: str, among: Collection[str] | None = None) -> list[str]:
        """The ids in a table whose content no longer fits its checksum."""
        columns, texts = _CHECKED[table]
        # Read as bytes, since damaged text may not be UTF-8. A flipped bit can also turn text
        # into a blob of the same bytes, so the types are checked too.
        content = ", ".join(f"CAST({column} AS BLOB)" for column in columns.split(", "))
        types = ", ".join(f"typeof({column})" for column in texts.split(", "))
        statement = f"SELECT id, 'blob' IN ({types}), checksum, {content} FROM {table}"
        named = _ROWS_OF_IDS if table in ("profiles", "states") else f"id {LISTED}"
        batches = (
            self.database.batches(statement, _BATCH)
            if among is None
            else [self.database.all(f"{statement} WHERE {named}", listed(among))]
        )
        return [
            str(row[0])
            for rows in batches
            for row in rows
            if row[1] or row[2] != checksum_of(row[3:])
        ]
