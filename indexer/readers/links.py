"""The links in a table of `id,related_id,kind`, or in one that says the same in other words."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from indexer.readers.cells import is_missing, to_text
from indexer.readers.columns import QUESTION_COLUMNS, Names, match_columns
from indexer.readers.rows import BadRecordError, Row, make_row, shown
from indexer.records import LinkKind

_LINKED = re.compile(
    "link|relat|similar|refer|see.?also|block|clon|depend|caus|includ|contain|requir|supersed"
)
_NEGATIVE = re.compile(r"(?:0|false|no|n)$|no[nt]|un|irr")
_POSITIVE = {"1", "true", "yes", "y"}
_STACK_EXCHANGE: dict[str, LinkKind] = {"1": "linked", "3": "duplicate"}
_ID = re.compile(r"(?:\w+[-:])?\d+")


def match_link_columns(keys: Collection[str], wanted: Names, by_position: bool) -> dict[str, str]:
    """Empty if these aren't links. With `by_position`, two columns of any names are the ends."""
    found = match_columns(keys, wanted)
    if "link_id" in found and "related_id" in found:
        return found
    rest = [key for key in keys if key and key not in (found.get("kind"), found.get("created"))]
    if by_position and len(rest) == 2 and not set(rest) & set(QUESTION_COLUMNS["title"]):
        return found | {"link_id": rest[0], "related_id": rest[1]}
    return {}


def with_header(rows: Iterator[Row]) -> Iterator[Row]:
    """The rows of a table of links, also where what was taken for its header is the first link."""
    first = next(rows, None)
    if first is None:
        return
    if len(first.header) < 2 or not all(map(_ID.fullmatch, first.header[:2])):
        yield first
        yield from rows
        return
    header = ("id", "related_id", "kind")
    yield make_row(header, first.header, f"{first.place.rpartition(',')[0]}, first line")
    yield make_row(header, first.cells.values(), first.place)
    yield from (make_row(header, row.cells.values(), row.place) for row in rows)


def to_kind(value: Any, column: str | None) -> LinkKind | None:
    """None for a pair that is marked as unrelated. With no kind, a link is a duplicate."""
    word = to_text(value, "kind").strip().lower().removesuffix(".0")
    if is_missing(word):
        return "duplicate"
    if column in ("linktypeid", "linktype") and word in _STACK_EXCHANGE:
        return _STACK_EXCHANGE[word]
    if _NEGATIVE.match(word) and word != "unknown":
        return None
    if "dup" in word or (column in ("isduplicate", "label") and word in _POSITIVE):
        return "duplicate"
    if _LINKED.search(word):
        return "linked"
    raise BadRecordError(f"the kind of link is {shown(value)}, not duplicate or linked")
