"""Rows of a CSV or TSV file as people save them: any separator, a title, empty rows."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from indexer.errors import AskalikeError
from indexer.sources.files import limits
from indexer.sources.files.columns import TOP_ROWS, Header, find_header, take_header
from indexer.sources.files.rows import Reading, Row, make_row
from indexer.sources.files.streams import DumpFile

_DELIMITERS = ",\t;|"
# TREC's judgments, which have spaces between their cells and no header.
_QRELS = re.compile(r"[^\s,;|]+ +Q?0 +[^\s,;|]+ +-?\d ?\r?\n")


def table_rows(file: DumpFile, reading: Reading) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_SIZE))
    head = file.head_text()
    found = {mark: find_header(_top(head, mark), reading.names) for mark in _DELIMITERS}
    if _QRELS.match(head):
        found = {" ": Header(width=4)}
    delimiter = max(found, key=lambda mark: found[mark].fitness())
    header = found[delimiter]
    if not header.width:
        raise AskalikeError(f"{file.name} is empty. Export it again.")
    alone = len(head.strip().splitlines()) == 1
    if not header.known and (header.width == 1 or alone or "\0" in head):
        raise AskalikeError(
            f"{file.name} is in no format that askalike reads: it is not JSON, XML or a table "
            "with a header. If it is a table, name its columns, as in --column title=Subject."
        )
    with file.text() as text:
        yield from _rows(_Lines(text, file.name), delimiter, header, reading)


def _top(head: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    return list(islice(rows, TOP_ROWS))


class _Lines:
    """The lines of a file, keeping those of the current record and bounding their size."""

    def __init__(self, text: IO[str], name: str) -> None:
        self._text, self._name = text, name
        self._first = 1
        self._size = 0
        self.current: list[str] = []
        self.has_ended = False

    @property
    def place(self) -> str:
        return f"{self._name}, line {self._first}"

    def __iter__(self) -> Iterator[str]:
        while line := self._text.readline(limits.RECORD_SIZE + 1):
            yield self.keep(line)
        self.has_ended = True

    def keep(self, line: str) -> str:
        self._size += len(line)
        if self._size > limits.RECORD_SIZE:
            raise AskalikeError(
                f"{self.place}: {limits.TOO_LARGE}. Close its quotes, or shorten it."
            )
        self.current.append(line)
        return line

    def next_record(self) -> None:
        self._first += len(self.current)
        self.current, self._size = [], 0

    def again(self) -> Iterator[str]:
        """Every line from the start of the current record."""
        read, self.current, self._size = self.current, [], 0
        return chain(map(self.keep, read), self)


def _rows(lines: _Lines, delimiter: str, found: Header, reading: Reading) -> Iterator[Row]:
    top = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    written = take_header(top, found, reading.tally)
    header = tuple(name.strip() for name in written)
    if len(header) > limits.COLUMNS:
        raise AskalikeError(f"{lines.place}: over {limits.COLUMNS:,} columns. Export fewer.")
    ragged, empty = False, 0
    for cells in _records(lines, delimiter, len(header), reading):
        if cells == written or not any(map(str.strip, cells)):
            empty += 1
            if empty > limits.SHEET_ROWS:
                raise AskalikeError(f"{lines.place}: over a million empty rows. Remove them.")
            continue
        empty = 0
        short = len(cells) < len(header)
        # Some writers omit empty cells at the end. A last row that alone does was cut off.
        cut = short and not ragged and not lines.current[-1].endswith(("\n", "\r"))
        if cut or any(map(str.strip, cells[len(header) :])):
            cause = (
                "the file may be cut short" if cut else f"a cell with {delimiter!r} needs quotes"
            )
            reading.reject(
                lines.place, f"{len(cells)} cells under a header of {len(header)}; {cause}"
            )
            continue
        if short:
            ragged = True
            cells += [""] * (len(header) - len(cells))
        yield make_row(header, cells, lines.place)


def _records(lines: _Lines, delimiter: str, width: int, reading: Reading) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines.next_record()
    while True:
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Many TSV writers never quote, so a title may simply start with a quotation mark.
            unquoted = delimiter == "\t" and all(
                line.count("\t") == width - 1 for line in lines.current[:2]
            )
            if unquoted and lines.current[-1].endswith(("\n", "\r")) and reader.dialect.strict:
                reader = csv.reader(lines.again(), delimiter="\t", quoting=csv.QUOTE_NONE)
                continue
            cause = (
                "a quoted cell is never closed; the file may be cut short"
                if lines.has_ended
                else 'a quotation mark in a quoted cell is not doubled (""), or one is missing'
            )
            # An open quote swallows the rows after it, and the user must know how many.
            span = f" (over {len(lines.current):,} lines)" if len(lines.current) > 1 else ""
            reading.reject(lines.place, cause + span)
        lines.next_record()
