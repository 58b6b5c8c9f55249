"""Checked ids, text and tags from whatever a cell holds."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, time
from numbers import Number
from typing import Any
from uuid import UUID

from indexer.readers import limits
from indexer.readers.rows import BadRecordError, shown

# How databases, R, pandas and people write that a cell is empty.
_NOTHING = {"", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "\\n", "-", "---"}
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_ANGLED_TAG = re.compile(r"<([^<>]+)>")
_SEPARATOR = re.compile(r"[,;|\n]")


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return len(value) < 20 and value.strip().lower() in _NOTHING
    return value is None or (isinstance(value, float | date) and value != value)


def to_text(value: Any, field: str) -> str:
    """Text with no NUL and no lone surrogate, which stores and engines can't hold."""
    if not isinstance(value, str):
        value = _written(value, field)
    if len(value) > limits.RECORD_SIZE:
        raise BadRecordError(limits.TOO_LARGE)
    text: str = value if value.isascii() else value.encode(errors="ignore").decode()
    return text.replace("\0", "")


def _written(value: Any, field: str) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, Number | date | time | UUID):
        return str(value)
    if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        return "\n".join(dict.fromkeys(value))
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            pass
    raise BadRecordError(f"the {field} is {shown(value)}, not text")


def to_id(value: Any) -> str:
    text = to_text(value, "id").strip()
    if not text:
        raise BadRecordError("the id is missing")
    if isinstance(value, bool) or _CONTROL.search(text):
        raise BadRecordError(f"{shown(value)} can't be an id")
    if _ROUNDED.fullmatch(text):
        raise BadRecordError(f"a spreadsheet has rounded the id to {text}; save it as text")
    return checked_length(text)


def checked_length(question_id: str) -> str:
    if len(question_id.encode()) > limits.ID_BYTES:
        raise BadRecordError(f"the id is longer than the limit of {limits.ID_BYTES} bytes")
    return question_id


def to_related_ids(value: Any, own_id: str) -> list[str]:
    """The ids in a cell. `#12`, `12.0` and `12 13` are undone unless ids here look like that."""
    if not isinstance(value, str):
        given = (part for part in _parts(value) if part is not False)
        return [to_id(part) for part in given if to_text(part, "id").strip()]
    parts = _split(value)
    if " " not in own_id:
        parts = [word for part in parts for word in part.split()]
    if not own_id.startswith("#"):
        parts = [part.removeprefix("#") for part in parts]
    if "." not in own_id:
        parts = [part.removesuffix(".0") for part in parts]
    return [to_id(part) for part in parts if not is_missing(part)]


def to_tags(cells: Iterable[Any]) -> tuple[str, ...]:
    """From lists, objects with a name, `<a><b>`, `|a|b|`, `a, b` or `['a', 'b']`."""
    tags: dict[str, None] = {}
    for cell in cells:
        if not isinstance(cell, str):
            parts = _parts(cell)
        elif is_missing(cell):
            continue
        else:
            parts = (cell.lstrip().startswith("<") and _ANGLED_TAG.findall(cell)) or _split(cell)
        for part in parts:
            name = part.get("name") if isinstance(part, dict) else part
            tags[to_text(name, "tag").strip()] = None
    tags.pop("", None)
    if len(tags) > limits.TAGS:
        raise BadRecordError(f"the record has more than the limit of {limits.TAGS:,} tags")
    return tuple(tags)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    single = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return [value] if single else list(value)


def _split(text: str) -> list[str]:
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "{}"):
        return [part.strip(" '\"") for part in _SEPARATOR.split(text[1:-1])]
    return [part.strip() for part in _SEPARATOR.split(text)]
