"""Every kind of source (files, a server's index, a DataFrame, objects) as one stream of records."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import fields
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

from indexer.errors import AskalikeError
from indexer.records import Link, Question, Review
from indexer.sources import formats
from indexer.sources.addresses import is_web_address
from indexer.sources.cleaning import cleaned
from indexer.sources.conversion import Conversion, UnknownTableError
from indexer.sources.files import CONTAINERS, file_rows, is_mailbox
from indexer.sources.files.columns import FIELDS, HEADER_NAMES
from indexer.sources.files.mail import mails
from indexer.sources.files.mail_threads import MailThreads
from indexer.sources.files.paths import files_at, short_name
from indexer.sources.files.rows import (
    BadRecordError,
    Reading,
    Row,
    Tally,
    column_key,
    make_row,
    mapping_row,
    shown,
)
from indexer.sources.files.streams import DumpFile
from indexer.sources.formats.cells import checked_length, to_text
from indexer.sources.formats.dates import DateOrder
from indexer.sources.gaps import Gaps
from indexer.sources.options import ReadOptions
from indexer.sources.record import Record
from indexer.sources.threads import Threads

# A path, the URL of an index on a search server, a DataFrame, or questions, links and dicts.
Source = str | os.PathLike[str] | Iterable[Any]

FORMATS = (*formats.BY_NAME, *CONTAINERS)


def read_sources(
    sources: Sequence[Source],
    links: Sequence[Source],
    options: ReadOptions,
    tally: Tally,
    with_replies: bool = False,
) -> Iterator[Record]:
    """The sources' questions and links in their order, and then the tables of links."""
    for record in read_with_markup(sources, links, options, tally, with_replies):
        yield cleaned(record)


def read_thread(content: Mapping[str, Any], format: str, place: str, tally: Tally) -> list[object]:
    """The question and the links in a site's JSON. If it is a bad record, the `tally` says why."""
    options = ReadOptions(format=format, skip_bad=True)
    return [each.item for each in read_sources([[mapping_row(content, place)]], [], options, tally)]


def read_with_markup(
    sources: Sequence[Source],
    links: Sequence[Source],
    options: ReadOptions,
    tally: Tally,
    with_replies: bool,
) -> Iterator[Record]:
    _check(options)
    chosen = {column_key(name) for name in options.columns.values()} - {""}
    known = formats.BY_NAME.values()
    elements = {element for each in known for element in each.elements}
    headings = {key for each in known for key in each.columns.get("title", ())}
    reading = Reading(HEADER_NAMES | headings | chosen, tally, bool(options.skip_bad), elements)
    names = [_name(source) for source in [*sources, *links]]
    prefixes = source_prefixes(names[: len(sources)]) if options.prefix_ids else []
    files_read: set[Path] = set()
    chosen_found: set[str] = set()
    gaps = Gaps(tally)
    with closing(Threads(tally)) as threads:
        for position, (source, name) in enumerate(zip([*sources, *links], names, strict=True)):
            only_links = position >= len(sources)
            rename: Callable[[str], str] = str
            if prefixes and only_links:
                rename = partial(prefixed_link_end, prefixes)
            elif prefixes:
                rename = partial(prefixed, prefixes[position])
            conversion = Conversion(
                *(str(name), options, reading, rename, only_links, with_replies),
                *(chosen_found, gaps, threads),
            )
            if isinstance(name, Path):
                yield from _path_records(name, conversion, files_read)
            elif isinstance(source, str):
                yield from conversion.records(name, server_rows(source, options.ca_file))
            elif hasattr(source, "itertuples"):
                yield from conversion.records(name, frame_rows(source))
            else:
                yield from conversion.records(name, object_rows(source, reading))
        yield from threads.finish()
    gaps.finish()
    # A --column need not fit every source or every record, but one that fits none is a mistake.
    for field, column in options.columns.items():
        if column_key(column) and field not in chosen_found:
            raise AskalikeError(
                f"No source has the column {column!r} for {field}. Correct --column {field}=NAME."
            )


def _path_records(path: Path, conversion: Conversion, files_read: set[Path]) -> Iterator[Record]:
    options, reading = conversion.options, conversion.reading
    container = None if conversion.only_links else options.format
    unknown = None
    files = files_at(path, options.encoding, reading.tally, files_read)
    with closing(files), closing(MailThreads(reading.tally)) as threads:
        for file in files:
            if is_mailbox(file, container):
                threads.take(mails(file, reading))
                continue
            try:
                yield from _file_records(file, container, conversion)
            except UnknownTableError as error:
                # An export's folder may also hold users, categories or settings.
                unknown = unknown or error
                reading.tally.left_out["files with no questions"] += 1
        yield from conversion.records(conversion.name, threads.rows())
    if unknown and not conversion.has_questions:
        raise unknown


def _file_records(
    file: DumpFile, container: str | None, conversion: Conversion
) -> Iterator[Record]:
    """Each list beside a file's questions, such as their comments, is a table of its own."""
    rows = file_rows(file, conversion.reading, container)
    for beside, table in groupby(rows, key=lambda row: row.beside):
        try:
            yield from conversion.records(f"{file.name} ({beside})" if beside else file.name, table)
        except UnknownTableError as error:
            if not beside:
                raise
            conversion.reading.tally.note(str(error))


def _name(source: Source) -> Path | str:
    if is_web_address(source):
        return server_name(str(source))
    if isinstance(source, str) and not source:
        raise AskalikeError("A source's path is empty. Give a file or a folder.")
    if isinstance(source, str | os.PathLike):
        return Path(source)
    return "DataFrame" if hasattr(source, "itertuples") else "records"


def _check(options: ReadOptions) -> None:
    if options.format is not None and options.format not in FORMATS:
        raise AskalikeError(
            f"--format {options.format} is unknown. Use one of: {', '.join(FORMATS)}."
        )
    if unknown := [field for field in options.columns if field not in FIELDS]:
        raise AskalikeError(
            f"--column has no field {unknown[0]!r}. Use one of: {', '.join(FIELDS)}."
        )
    if options.date_order not in (None, *get_args(DateOrder)):
        raise AskalikeError(f"--date-order {options.date_order} is unknown. Use dmy, mdy or ymd.")
    if options.base_url and not is_web_address(options.base_url):
        raise AskalikeError(
            "--base-url must start with https:// or http://. Give the forum's address."
        )


def source_prefixes(sources: Sequence[Path | str]) -> list[str]:
    """Each source's short name; with its folder's, and then its position, where they clash."""
    names = [
        short_name(source) if isinstance(source, Path) else urlsplit(source).path.strip("/")
        for source in sources
    ]
    counts = Counter(names)
    names = [
        f"{source.resolve().parent.name}-{name}"
        if isinstance(source, Path) and counts[name] > 1
        else name
        for name, source in zip(names, sources, strict=True)
    ]
    counts = Counter(names)
    return [
        to_text(f"{name}-{number}" if counts[name] > 1 else name, "name")
        for number, name in enumerate(names, 1)
    ]


def prefixed(prefix: str, question_id: str) -> str:
    return checked_length(f"{prefix}:{question_id}")


def prefixed_link_end(prefixes: Sequence[str], question_id: str) -> str:
    """An id in a table of links, which belongs to no source."""
    if question_id.partition(":")[0] in prefixes:
        return question_id
    if len(prefixes) > 1:
        raise BadRecordError(
            f"with --prefix-ids and several sources, write {shown(question_id)} with its "
            f"source's name, as in {shown(f'{prefixes[0]}:{question_id}')}"
        )
    return prefixed(prefixes[0], question_id)


def object_rows(items: object, reading: Reading) -> Iterator[Row]:
    if isinstance(items, Mapping | bytes) or not isinstance(items, Iterable):
        raise AskalikeError(
            f"One {type(items).__name__} is no source. Give a path, a DataFrame or a list."
        )
    for number, item in enumerate(items, 1):
        place = f"record {number}"
        if isinstance(item, Question | Record):
            record = item if isinstance(item, Record) else _record_of(item, place)
            yield mapping_row({"id": None, "title": None}, place)._replace(typed=record)
        elif isinstance(item, Review):
            header = dict.fromkeys(["id", "related_id"])
            yield mapping_row(header, place)._replace(typed=Record(item, place))
        elif isinstance(item, Link):
            cells = {field.name: getattr(item, field.name) for field in fields(item)}
            # In a list, an id is kept as written: it is not split, or read as a number.
            ids = {
                key: [cells[key]] for key in ("id", "related_id") if isinstance(cells.get(key), str)
            }
            yield mapping_row(cells | ids, place)
        elif isinstance(item, Row):
            yield item
        elif isinstance(item, Mapping):
            yield mapping_row(item, place)
        else:
            reading.reject(place, f"{shown(item)} is not a Question, a Link or a dict")


def _record_of(question: Question, place: str) -> Record:
    """A `Question` with no replies keeps the stored ones. Only a `Record` can clear them."""
    return Record(question, place, unstated=frozenset(() if question.replies else ["replies"]))


def frame_rows(frame: Any) -> Iterator[Row]:
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    header = tuple(map(str, frame.columns))
    both = zip(frame.itertuples(index=False), frame.isna().itertuples(index=False), strict=True)
    for number, (values, missing) in enumerate(both, 1):
        if not all(missing):
            cells = (None if gap else value for value, gap in zip(values, missing, strict=True))
            yield make_row(header, cells, f"DataFrame, row {number}")


def server_name(url: str) -> str:
    from indexer.engines.server.scan import without_credentials

    return without_credentials(url)


def server_rows(url: str, ca_file: str | Path | None) -> Iterator[Row]:
    from indexer.engines.server.scan import scan_index

    name = server_name(url)
    for document in scan_index(url, ca_file):
        yield mapping_row(document, f"{name}, document {shown(document['_id'])}")
