"""Objects of a JSON file, one at a time: JSON Lines, arrays, and pages one after another."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from indexer.errors import AskalikeError
from indexer.sources.files import limits
from indexer.sources.files.columns import PARENT_COLUMNS, is_record
from indexer.sources.files.json_cursor import CHUNK, Cursor, TooLongError
from indexer.sources.files.rows import BadRecordError, Reading, Row, column_key, mapping_row, shown
from indexer.sources.files.streams import DumpFile

# Where APIs and exporters put a page's records.
_PAGES = ["questions", "issues", "bugs", "topics", "tickets", "items", "posts", "links", "hits"]
_PAGES += ["data", "results", "records", "rows", "values", "children", "topic_list"]
_LISTS = ["questions", "issues", "discussions"]
_CONNECTIONS = ["issues", "discussions", "repositories", "projects"]
_HOLDERS = frozenset([*_LISTS, *_CONNECTIONS, "ticket"])
# The objects that GraphQL puts around a page.
_LAYERS = ["data", "repository", "organization", "project", "group", "search", *_CONNECTIONS]
_PAGES += ["nodes", "edges", "node", "discussions", "repository", "search", "project", "result"]
_PAGES += ["issue", "discussion", "ticket"]
# The lists that may stand beside a page, and hold its questions' comments or changes.
_BESIDE = ("comments", "replies", "answers", "logs", "history", "changes")
_OWN_EXPORT = '{"askalike":'

_ERROR_MARKS = ("errorMessages", "errors", "error", "documentation_url")
_SAID = ("message", "description", *_ERROR_MARKS)
_ERROR_KEYS = {*_SAID, "error_type", "extras", "status", "code", "documentation"}
# All that GitLab says: "401 Unauthorized".
_STATUS_LINE = re.compile(r"[45]\d\d [A-Z]")
# Discourse's answers for a topic that a visitor can't see.
_WITHHELD = ("not_found", "invalid_access")


def json_rows(file: DumpFile, reading: Reading) -> Iterator[Row]:
    # An index holds any number of replies to a question, so its export has no limit on a record.
    is_own = file.head_text().startswith(_OWN_EXPORT)
    with file.text() as text:
        cursor = Cursor(text, file.name, sys.maxsize if is_own else limits.RECORD_SIZE)
        while start := cursor.peek():
            place = cursor.place()
            try:
                yield from _rows(cursor, reading, 0)
            except BadRecordError as cause:
                # Only in JSON Lines is it known where the next record starts.
                if start == "[" or cursor.place() != place:
                    raise AskalikeError(
                        f"{cursor.place()}: {cause}. Correct it, or export the file again."
                    ) from None
                reading.reject(place, cause)
                cursor.skip_to_object_line()


def _rows(cursor: Cursor, reading: Reading, depth: int) -> Iterator[Row]:
    if depth > limits.NESTING:
        raise BadRecordError(limits.TOO_DEEP)
    if cursor.take("["):
        for _ in _members(cursor, "]"):
            yield from _rows(cursor, reading, depth + 1)
        return
    place = cursor.place()
    try:
        value = cursor.value(CHUNK if cursor.peek() == "{" else None)
    except TooLongError:
        if not cursor.take("{"):
            raise
        yield from _large_object(cursor, reading, depth)
    else:
        yield from _unwrapped(value, place, reading, depth)


def _members(cursor: Cursor, closer: str) -> Iterator[None]:
    while not cursor.take(closer):
        yield
        if not cursor.take(",") and cursor.peek() != closer:
            raise BadRecordError("the JSON is not valid, or is cut short")


def _large_object(cursor: Cursor, reading: Reading, depth: int) -> Iterator[Row]:
    """Go key by key, so that a page of any size is streamed."""
    place, size, paged, has_lists = cursor.place(), 0, False, False
    fields: dict[str, Any] = {}
    for _ in _members(cursor, "}"):
        key = cursor.value()
        if not isinstance(key, str) or not cursor.take(":"):
            raise BadRecordError("not valid JSON (a key and a colon were expected)")
        holders = {"[": _PAGES, "{": _LAYERS}.get(cursor.peek(), [])
        if key in holders and _wraps({**fields, key: [{}]}, reading):
            paged = True
            yield from _rows(cursor, reading, depth + 1)
            continue
        if key in _BESIDE and _wraps(fields, reading) and cursor.take("["):
            fields[key] = []
            for _ in _members(cursor, "]"):
                inner, member = cursor.place(), cursor.value()
                if _names_a_question(member):
                    has_lists = True
                    yield mapping_row(member, inner)._replace(beside=key)
                elif (size := size + len(str(member))) > cursor.record_size:
                    raise TooLongError
                else:
                    fields[key].append(member)
            continue
        fields[key] = cursor.value()
        size += len(key) + len(str(fields[key]))
        if size > cursor.record_size:
            raise TooLongError
    if paged:
        yield from _rows_beside(fields, place)
    elif not has_lists or not _wraps(fields, reading) or _pages(fields):
        yield from _unwrapped(fields, place, reading, depth)


def _names_a_question(member: Any) -> bool:
    return isinstance(member, dict) and not {*map(column_key, member)}.isdisjoint(PARENT_COLUMNS)


def _rows_beside(page: dict[str, Any], place: str) -> Iterator[Row]:
    for key in _BESIDE:
        for number, member in enumerate(page[key] if isinstance(page.get(key), list) else (), 1):
            if isinstance(member, dict):
                yield mapping_row(member, f"{place}, {key} {number}")._replace(beside=key)


def _unwrapped(value: Any, place: str, reading: Reading, depth: int) -> Iterator[Row]:
    if depth > limits.NESTING:
        raise BadRecordError(limits.TOO_DEEP)
    if depth > 1 and value in (None, {}):
        # What GraphQL gives for a node that is withheld, or of another type than was asked.
        reading.tally.left_out["empty records"] += 1
    elif not isinstance(value, dict):
        reading.reject(place, f"{shown(value)} stands where an object was expected")
    elif value.get("error_type") in _WITHHELD and "errors" in value:
        reading.tally.left_out["topics that are gone or private"] += 1
    elif not depth and (error := _error(value, reading)):
        reading.reject(place, f"the site answered with an error, {shown(error)}")
    elif isinstance(value.get("_source"), dict):
        yield mapping_row({"_id": value.get("_id"), **value["_source"]}, place)
    else:
        yield from _records(value, place, reading, depth)


def _records(value: dict[str, Any], place: str, reading: Reading, depth: int) -> Iterator[Row]:
    """The object itself, or the records that it wraps and then the lists beside them."""
    beside = []
    if wraps := _wraps(value, reading):
        lists = (key for key in _BESIDE if isinstance(value.get(key), list))
        beside = [key for key in lists if any(map(_names_a_question, value[key][:1]))]
        pages = _pages({key: value[key] for key in value if key not in beside})
    else:
        pages = _transposed(value)
    if not pages and not beside:
        yield mapping_row(value, place)
        return
    records = [record for page in pages for record in page]
    for number, record in enumerate(records, 1):
        inner = f"{place}, record {number}" if len(records) > 1 else place
        yield from _unwrapped(record, inner, reading, depth + 1)
    if beside or (wraps and not value.keys().isdisjoint(_PAGES)):
        yield from _rows_beside(value, place)


def _error(value: dict[str, Any], reading: Reading) -> Any:
    """The words of an API's error, which was saved in place of a page."""
    given = [key for key, cell in value.items() if cell]
    if not _ERROR_KEYS.issuperset(given):
        return None
    marked = any(key in _ERROR_MARKS and column_key(key) not in reading.names for key in given)
    if not marked and not _STATUS_LINE.match(str(value.get("message"))):
        return None
    words: Any = value
    while words and isinstance(words, dict | list):
        words = (
            words[0] if isinstance(words, list) else next(filter(None, map(words.get, _SAID)), 0)
        )
    return words or "with no message"


def _wraps(value: dict[str, Any], reading: Reading) -> bool:
    """An export may have an id or a title of its own, beside its questions or issues."""
    if _HOLDERS.isdisjoint(value):
        return not is_record(tuple(value), reading.names)
    lists = [value[key] for key in _LISTS if isinstance(value.get(key), list)]
    listed = any(isinstance(record, dict) for page in lists for record in page)
    connected = any(_leads_to_nodes(value.get(key), 0) for key in _CONNECTIONS)
    # On GitLab, an issue has discussions.
    is_page = (listed or connected) and "iid" not in value
    # One record alone: {"ticket": {...}}
    is_page |= len(value) == 1 and isinstance(value.get("ticket"), dict)
    return is_page or not is_record(tuple(value), reading.names)


def _leads_to_nodes(value: Any, layers: int) -> bool:
    """Whether it is a GraphQL connection, or wraps one: a query names its own layers."""
    if not isinstance(value, dict) or "title" in value:
        return False
    inner = value.values() if layers else ()
    return (
        "nodes" in value or "edges" in value or any(_leads_to_nodes(v, layers - 1) for v in inner)
    )


def _transposed(value: dict[str, Any]) -> list[list[Any]]:
    """The records of a table written column by column, as pandas does by default."""
    if not all(isinstance(column, dict | list) for column in value.values()):
        return []
    records: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for name, column in value.items():
        for row, cell in column.items() if isinstance(column, dict) else enumerate(column):
            records[str(row)][name] = cell
    return [list(records.values())] if records and all(map(str.isdecimal, records)) else []


def _pages(value: dict[str, Any]) -> list[list[Any]]:
    """The lists of records in an object that only wraps them."""
    known = [value[key] for key in _PAGES if isinstance(value.get(key), list | dict)]
    if lists := [page for page in known if isinstance(page, list)]:
        # A GraphQL connection may give the same records both ways.
        return lists[:1] if {"nodes", "edges"} <= value.keys() else lists
    if layers := known or [inner for inner in value.values() if _leads_to_nodes(inner, 3)]:
        return [layers]
    if value and all(isinstance(record, dict) for record in value.values()):
        return [[{"_id": key, **record} for key, record in value.items()]]
    lists = [page for page in value.values() if page and isinstance(page, list)]
    return lists if len(lists) == 1 and isinstance(lists[0][0], dict) else []
