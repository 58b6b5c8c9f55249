"""A scratch database that takes in all of the input, so that bad input changes nothing."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from indexer.errors import AskalikeError
from indexer.records import Link, Question, Reply, Review
from indexer.sources import Closing, Record, Tally
from indexer.storage.columns import (
    HOUR,
    QUESTION_COLUMNS,
    REPLY_COLUMNS,
    STATE_COLUMNS,
    columns_of,
    date_of,
    number_in,
    question_of,
    reply_columns,
    reply_of,
    state_columns,
    time_of,
)
from indexer.storage.database import Database, Scratch, Temporary
from indexer.storage.replies import merged
from indexer.text.leaks import key_prefix

Clock = Literal["dates", "numeric ids", "file order"]
_BATCH = 2048
_MOST_KEY_PREFIXES = 1000

# `loose` replies came apart from their question. `number` is the serial number in the id.
_SCHEMA = f"""
CREATE TABLE questions (
    position INTEGER PRIMARY KEY, time, number, is_placed, place, created, id UNIQUE, title, tags,
    url, {STATE_COLUMNS}, unstated, body, replies
);
CREATE TABLE links (id, related_id, kind, created);
CREATE TABLE loose (id, {REPLY_COLUMNS});
CREATE INDEX loose_by_question ON loose (id);
CREATE TABLE sorted (position);
"""
_COLUMNS = f"time, number, is_placed, place, unstated, replies, {QUESTION_COLUMNS}, {STATE_COLUMNS}"
_INSERT = f"INSERT OR IGNORE INTO questions ({_COLUMNS}) VALUES (?{', ?' * _COLUMNS.count(',')})"
_LOOSE = "json_group_array(json_array(loose.created, loose.body, accepted, loose.author))"


class Staged(NamedTuple):
    """If `replies` is among the `unstated` fields, the question has only some of its replies.

    `time` is its place in a new index. If it `is_placed`, an index that it is added to keeps that
    time, though the question has no date.
    """

    question: Question
    unstated: frozenset[str] = frozenset()
    time: int = 0
    is_placed: bool = False


class Staging:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._dated = self._numeric = self._numbered = 0
        self._time = 0
        # The source that is being read, and how many questions came before it.
        self._source, self._earlier = "", 0
        self.count = 0
        self.reviews: list[Review] = []
        self.key_prefixes: set[str] = set()

    def take(self, records: Iterable[Record], tally: Tally, skip_clashes: bool = False) -> None:
        """Take in all of the input, and sort it."""
        with self.database.transaction(write=True):
            for record in records:
                if isinstance(record.item, Link):
                    self._take_link(record.item)
                elif isinstance(record.item, Review):
                    self.reviews.append(record.item)
                elif isinstance(record.item, Reply):
                    self._take_reply(record.reply_to, record.item)
                elif isinstance(record.item, Closing):
                    statement = "UPDATE questions SET closed = ? WHERE id = ?"
                    self.database.all(statement, time_of(record.item.time), record.item.id)
                elif not self._take_question(record.item, record):
                    tally.left_out[self._clash(record.item, record, skip_clashes)] += 1
            order = self._order()
            self.database.all(f"INSERT INTO sorted SELECT position FROM questions ORDER BY {order}")

    @property
    def clock(self) -> Clock:
        """What tells which question is older."""
        if self._dated * 2 >= self.count:
            return "dates"
        return "numeric ids" if self._numeric == self.count else "file order"

    def questions(self) -> Iterator[Staged]:
        """Oldest first, each with all of its replies and a time of its own.

        Among dated questions, an undated one takes the date of the one before it in the input, and
        those of one date are a microsecond apart. Without dates, questions are an hour apart.
        """
        time = "time" if self.clock == "dates" else f"sorted.rowid * {HOUR}"
        statement = f"""
            SELECT {time}, is_placed, unstated, replies,
                   (SELECT {_LOOSE} FROM loose WHERE loose.id = questions.id),
                   {QUESTION_COLUMNS}, {STATE_COLUMNS}
            FROM sorted CROSS JOIN questions USING (position) ORDER BY sorted.rowid
        """
        latest = -(2**63)
        for rows in self.database.batches(statement, _BATCH):
            for time, is_placed, unstated, own, loose, *columns in rows:
                question = question_of(columns, merged(_replies(own), _replies(loose)))
                latest = max(int(time), latest + 1)
                yield Staged(question, frozenset(unstated.split()), latest, bool(is_placed))

    def other_replies(self) -> Iterator[tuple[str, list[Reply]]]:
        """The replies to each question that is not in the input."""
        statement = (
            f"SELECT id, {_LOOSE} FROM loose WHERE id NOT IN (SELECT id FROM questions) GROUP BY id"
        )
        for rows in self.database.batches(statement, _BATCH):
            yield from ((question_id, _replies(replies)) for question_id, replies in rows)

    def sample(self) -> list[Question]:
        """The texts of the newest questions and of others at even steps, but for long ones."""
        statement = """
            SELECT id, title, body, url FROM questions WHERE position IN (
                SELECT position FROM sorted WHERE rowid % ? = 0 OR rowid > ?
            ) AND length(body) < 10000
        """
        rows = self.database.all(statement, self.count // 3000 + 1, self.count - 1000)
        return [Question(id, title, body, url=url) for id, title, body, url in rows]

    def headings(self) -> Iterator[Question]:
        """Each question's id, title, date and URL."""
        for rows in self.database.batches("SELECT id, title, created, url FROM questions", _BATCH):
            for id, title, created, url in rows:
                yield Question(id, title, created=date_of(created), url=url)

    def has(self, question_id: str) -> bool:
        return bool(self.database.value("SELECT 1 FROM questions WHERE id = ?", question_id))

    def ids(self) -> set[str]:
        return {row[0] for row in self.database.all("SELECT id FROM questions")}

    def links(self) -> Iterator[Link]:
        for rows in self.database.batches("SELECT * FROM links", _BATCH):
            yield from (Link(one, other, kind, date_of(time)) for one, other, kind, time in rows)

    def _order(self) -> str:
        """Questions of one date go by their ids' numbers or, if one has none, as they came."""
        if self.clock == "dates":
            return "time, number, position" if self._numbered == self.count else "time, position"
        by_id = "length(ltrim(id, '0')), ltrim(id, '0'), position"
        return by_id if self.clock == "numeric ids" else "position"

    def _take_reply(self, question_id: str | None, reply: Reply) -> None:
        values = (question_id, *reply_columns(reply))
        self.database.all("INSERT INTO loose VALUES (?, ?, ?, ?, ?)", *values)

    def _take_link(self, link: Link) -> None:
        values = (link.id, link.related_id, link.kind, link.created and time_of(link.created))
        self.database.all("INSERT INTO links VALUES (?, ?, ?, ?)", *values)

    def _take_question(self, question: Question, record: Record) -> bool:
        """False if the id is taken."""
        if record.source != self._source:
            self._source, self._earlier = record.source, self.count
        if date := question.created or record.placed:
            self._time = time_of(date)
        replies = json.dumps(list(map(reply_columns, question.replies)), ensure_ascii=False)
        number = number_in(question.id)
        values = (
            *(self._time, number, record.placed is not None, record.place),
            *(" ".join(record.unstated), replies, *columns_of(question), *state_columns(question)),
        )
        if not self.database.changes(_INSERT, *values):
            return False
        self.count += 1
        self._dated += date is not None
        self._numbered += number is not None
        self._numeric += question.id.isascii() and question.id.isdigit()
        if len(self.key_prefixes) < _MOST_KEY_PREFIXES and (prefix := key_prefix(question.id)):
            self.key_prefixes.add(prefix)
        return True

    def _clash(self, question: Question, record: Record, skip: bool) -> str:
        """Why a question with a taken id is left out. A repeat may bring news of its state."""
        statement = (
            f"SELECT position, place, unstated, {QUESTION_COLUMNS} FROM questions WHERE id = ?"
        )
        [(position, first_place, unstated, *first)] = self.database.all(statement, question.id)
        if tuple(first) == columns_of(question):
            news: dict[str, Any] = dict(
                zip(STATE_COLUMNS.split(", "), state_columns(question), strict=True),
                unstated=" ".join(record.unstated.intersection(unstated.split())),
            )
            for name in news.keys() - record.unstated:
                statement = f"UPDATE questions SET {name} = ? WHERE id = ?"
                self.database.all(statement, news[name], question.id)
            for reply in question.replies:
                self._take_reply(question.id, reply)
            return "exact repeats of a question"
        if skip:
            return "questions whose id was taken"
        remedy = "Pass --prefix-ids to keep the sources' ids apart"
        if record.source and position > self._earlier:
            remedy = "Name a column of unique ids with --column id=NAME, or --column id= for none"
        raise AskalikeError(
            f"{record.place}: the id {question.id!r} already belongs to a different question, at "
            f"{first_place}. {remedy}, or pass --skip-bad to keep the first of each."
        )


def _replies(text: str) -> list[Reply]:
    return [] if text == "[]" else list(map(reply_of, json.loads(text)))


@contextmanager
def staged(path: Path | None = None) -> Iterator[Staging]:
    """In a file that the caller clears away or, with no path, in a temporary one if need be."""
    if path:
        path.touch()
    with closing(Scratch(path) if path else Temporary()) as database:
        database.script(_SCHEMA)
        yield Staging(database)
