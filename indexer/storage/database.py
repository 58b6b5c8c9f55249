"""A SQLite file that several threads and processes use at once."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path, PurePath
from typing import Any, Self

from indexer.errors import AskalikeError, DamagedError, IndexBusyError, StorageError

RESTORE = "Restore it from a backup, or run `askalike index` again."
_WAIT_SECONDS = 60
# For window functions. Python itself asks only for 3.7.
_OLDEST_SQLITE = (3, 25)


def uri_of(path: PurePath) -> str:
    """Opens a file without making it. SQLite takes no host, so a share's goes into the path."""
    place = path.as_uri().removeprefix("file:")
    return f"file:{'' if place.startswith('///') else '//'}{place}?mode=rw"


class Database:
    """A pool of connections. It uses no WAL, so it stays one file and all readers agree."""

    _PRAGMAS = "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON"

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise AskalikeError(
                f"askalike needs SQLite 3.25 or later, and Python has {sqlite3.sqlite_version}. "
                "Use a Python that brings its own, as conda's and uv's do."
            )
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._thread = threading.local()
        self._journal = path.with_name(f"{path.name}-journal")
        self._readers = 0
        self._reader_left = threading.Condition()

    @classmethod
    def create(cls, path: Path, schema: str) -> Self:
        path.touch()
        database = cls(path)
        database.script(schema)
        return database

    def script(self, statements: str) -> None:
        with self._connection() as connection:
            connection.executescript(statements)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """This thread's statements see one state, and take effect together or not at all."""
        if getattr(self._thread, "connection", None):
            yield
            return
        with nullcontext() if write else self._turn_to_read(), self._connection() as connection:
            try:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._thread.connection = connection
                yield
                connection.commit()
            finally:
                self._thread.connection = None
                connection.rollback()

    def all(self, statement: str, *values: object) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(statement, values).fetchall()

    def changes(self, statement: str, *values: object) -> int:
        """How many rows the statement changed."""
        with self._connection() as connection:
            return connection.execute(statement, values).rowcount

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.all(statement, *values)
        return rows[0][0] if rows else None

    def batches(self, statement: str, size: int, *values: object) -> Iterator[list[Any]]:
        """Stream a large result. No other connection can write until it ends."""
        with self._connection() as connection:
            cursor = connection.execute(statement, values)
            try:
                yield from iter(lambda: cursor.fetchmany(size), [])
            finally:
                # After an error, the stream may outlive its connection.
                with suppress(sqlite3.ProgrammingError):
                    cursor.close()

    def each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction(write=True), self._connection() as connection:
            connection.executemany(statement, rows)

    def vacuum(self) -> None:
        """Write the file afresh. SQLite leaves copies of deleted rows that it has moved."""
        # VACUUM wants its lock before it makes a journal, which is what tells readers to let go.
        self._journal.touch()
        self.all("VACUUM")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _turn_to_read(self) -> Iterator[None]:
        """While a write is under way, don't overlap with this process's other readers.

        A process's threads share one lock on the file. If they always overlapped, it would never
        be released, and another process could never commit.
        """
        with self._reader_left:
            self._reader_left.wait_for(lambda: not (self._readers and self._journal.exists()))
            self._readers += 1
        try:
            yield
        finally:
            with self._reader_left:
                self._readers -= 1
                self._reader_left.notify_all()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if connection := getattr(self._thread, "connection", None):
                yield connection
                return
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._uri(), _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.executescript(f"PRAGMA trusted_schema = OFF; {self._PRAGMAS}")
        return connection

    def _uri(self) -> str:
        return uri_of(self.path.absolute())

    def _explained(self, error: sqlite3.DatabaseError) -> AskalikeError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            return IndexBusyError(f"Another process keeps {self.path} locked. Try again later.")
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return StorageError(f"Can't use {self.path}: {error}. Is the disk full?")
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN) and self.path.exists():
            return StorageError(
                f"Can't write to {self.path}. Check its folder's permissions and free space."
            )
        return DamagedError(f"{self.path} is missing or damaged: {error}. {RESTORE}")


class Scratch(Database):
    """A database for one thread. It is faster to write, and of no use after a crash."""

    _PRAGMAS = "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF"

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """Always the same one, so that it can write while it streams a result."""
        try:
            if not self._idle:
                self._idle.append(self._connect())
            yield self._idle[0]
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error


class Temporary(Scratch):
    """In memory while it is small, and then in a file that SQLite makes and deletes."""

    def __init__(self) -> None:
        super().__init__(Path("a temporary file"))

    def _uri(self) -> str:
        return ""
