"""Every kind of source, read into one stream of records."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from indexer.errors import AskalikeError
from indexer.readers import formats
from indexer.readers.cells import checked_length, to_text
from indexer.readers.columns import FIELDS, QUESTION_COLUMNS, USUAL_NAMES
from indexer.readers.containers import CONTAINERS, file_rows
from indexer.readers.conversion import Conversion, UnknownTableError
from indexer.readers.formats.stack_exchange import site_url
from indexer.readers.layout import Layout
from indexer.readers.options import ReadOptions
from indexer.readers.paths import files_at, short_name
from indexer.readers.rows import (
    BadRecordError,
    Reading,
    Row,
    column_key,
    listed,
    mapping_row,
    shown,
)
from indexer.readers.spreadsheets import frame_rows
from indexer.readers.tally import Record, Tally
from indexer.records import Link, Question

# A pandas DataFrame is an Iterable too.
Source = str | os.PathLike[str] | Iterable[Any]

FORMATS = (*formats.BY_NAME, *CONTAINERS)


def read_sources(
    sources: Sequence[Source], links: Sequence[Source], options: ReadOptions, tally: Tally
) -> Iterator[Record]:
    """The sources' questions and links in their order, and then the tables of links."""
    _check(options)
    chosen = {column_key(name) for name in options.columns.values()}
    reading = Reading(USUAL_NAMES | chosen, tally, options.skip_bad)
    prefixes = _prefixes(sources) if options.prefix_ids else []
    unmatched = {
        field: name for field, name in options.columns.items() if field in QUESTION_COLUMNS
    }
    seen: set[Path] = set()
    for position, source in enumerate([*sources, *links]):
        only_links = position >= len(sources)
        path = _path(source)
        rename: Callable[[str], str] = str
        if prefixes:
            rename = (
                partial(_prefixed, prefixes) if only_links else partial(_prefix, prefixes[position])
            )
        conversion = Conversion(
            _name(source),
            options,
            reading,
            rename,
            only_links,
            options.base_url or (site_url(short_name(path)) if path else None),
            partial(_check_columns, unmatched, position == len(sources) - 1),
        )
        if path is None:
            yield from conversion.records(conversion.name, _rows(source, options, reading))
            continue
        unknown: list[UnknownTableError] = []
        for file in files_at(path, options.encoding, tally, seen):
            try:
                rows = file_rows(file, reading, None if only_links else options.format)
                yield from conversion.records(file.name, rows)
            except UnknownTableError as error:
                # An export's folder may also hold users, categories or settings.
                unknown = unknown or [error]
                tally.left_out["files with no questions"] += 1
        if unknown and not conversion.has_questions:
            raise unknown[0]


def _check(options: ReadOptions) -> None:
    if options.format is not None and options.format not in FORMATS:
        raise AskalikeError(
            f"--format {options.format} is unknown. Use one of: {', '.join(FORMATS)}."
        )
    if unknown := [field for field in options.columns if field not in FIELDS]:
        raise AskalikeError(
            f"--column has no field {unknown[0]!r}. Use one of: {', '.join(FIELDS)}."
        )
    if options.date_order not in (None, "dmy", "mdy"):
        raise AskalikeError(f"--date-order {options.date_order} is unknown. Use dmy or mdy.")
    if options.base_url and not _is_url(options.base_url):
        raise AskalikeError(
            "--base-url must start with https:// or http://. Give the forum's address."
        )


def _check_columns(unmatched: dict[str, str], last: bool, table: str, layout: Layout) -> None:
    """A --column need not fit every source, but one that fits none is a mistake."""
    for field, name in list(unmatched.items()):
        if column_key(name) in layout.keys:
            del unmatched[field]
        elif last:
            raise UnknownTableError(
                f"{table} has no column {name!r}: it has {listed(layout.names.values())}. "
                f"Correct --column {field}=NAME."
            )


def _is_url(source: Source) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def _path(source: Source) -> Path | None:
    if isinstance(source, str | os.PathLike) and not _is_url(source):
        if not os.fspath(source):
            raise AskalikeError("A source's path is empty. Give a file or a folder.")
        return Path(source)
    return None


def _name(source: Source) -> str:
    if _is_url(source):
        from indexer.engines.server_scan import without_credentials

        return without_credentials(str(source))
    return str(_path(source) or ("DataFrame" if hasattr(source, "itertuples") else "records"))


def _rows(source: Source, options: ReadOptions, reading: Reading) -> Iterator[Row]:
    name = _name(source)
    if isinstance(source, str):
        from indexer.engines.server_scan import scan_index

        for document in scan_index(source, options.ca_file):
            yield mapping_row(document, f"{name}, document {shown(document['_id'])}")
    elif hasattr(source, "itertuples"):
        yield from frame_rows(source, name)
    elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        for number, item in enumerate(source, 1):
            place = f"record {number}"
            if isinstance(item, Question | Link):
                cells = {field.name: getattr(item, field.name) for field in fields(item)}
                # In a list, an id is never split at a comma.
                whole = {"related_id": [item.related_id]} if isinstance(item, Link) else {}
                yield mapping_row(cells | whole, place)
            elif isinstance(item, Mapping):
                yield mapping_row(item, place)
            else:
                reading.reject(place, f"{shown(item)} is not a Question, a Link or a dict")
    else:
        raise AskalikeError(
            f"A {type(source).__name__} is no source. Give a path, a DataFrame or a list of records."
        )


def _prefixes(sources: Sequence[Source]) -> list[str]:
    """Each source's short name; with its folder's, and then its position, where they clash."""
    paths = [_path(source) for source in sources]
    names = [
        short_name(path) if path else urlsplit(_name(source)).path.strip("/")
        for source, path in zip(sources, paths, strict=True)
    ]
    counts = Counter(names)
    names = [
        f"{path.resolve().parent.name}-{name}" if path and counts[name] > 1 else name
        for name, path in zip(names, paths, strict=True)
    ]
    counts = Counter(names)
    return [
        to_text(f"{name}-{number}" if counts[name] > 1 else name, "name")
        for number, name in enumerate(names, 1)
    ]


def _prefix(prefix: str, question_id: str) -> str:
    return checked_length(f"{prefix}:{question_id}")


def _prefixed(prefixes: Sequence[str], question_id: str) -> str:
    """An id in a table of links, which belongs to no source."""
    if question_id.partition(":")[0] in prefixes:
        return question_id
    if len(prefixes) > 1:
        raise BadRecordError(
            f"with --prefix-ids and several sources, write {shown(question_id)} with its "
            f"source's name, as in {shown(f'{prefixes[0]}:{question_id}')}"
        )
    return _prefix(prefixes[0], question_id)
