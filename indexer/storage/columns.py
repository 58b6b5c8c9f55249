"""Questions and dates as SQLite stores them."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from zlib import crc32

from indexer.records import Question, Reply

# Times are microseconds since 1970.
HOUR = 3_600_000_000
DAY = 24 * HOUR
# Bounds that every time lies between.
ALWAYS, NEVER = -(2**62), 2**62
QUESTION_COLUMNS = "id, title, body, tags, created, url"
STATE_COLUMNS = "closed, category, solved, author, staff, locked"
REPLY_COLUMNS = "created, body, accepted, author"
LISTED = "IN (SELECT value FROM json_each(?))"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_NUMBERED = re.compile(r"(?:.*[-_#:/ ])?[A-Za-z]*([0-9]{1,18})")


def time_of(date: datetime) -> int:
    return (date.replace(tzinfo=date.tzinfo or UTC) - _EPOCH) // _TICK


def date_of(time: int | None) -> datetime | None:
    return None if time is None else _EPOCH + time * _TICK


def number_in(question_id: str) -> int | None:
    """The serial number in an id such as `12`, `KEY-12`, `INC0012` or `owner/repo#12`."""
    numbered = _NUMBERED.fullmatch(question_id)
    return int(numbered[1]) if numbered else None


def columns_of(question: Question) -> tuple[Any, ...]:
    created = question.created and time_of(question.created)
    tags = json.dumps(question.tags)
    return question.id, question.title, question.body, tags, created, question.url


def state_columns(question: Question) -> tuple[Any, ...]:
    return (
        *(question.closed and time_of(question.closed), question.category, int(question.solved)),
        *(question.author, int(question.staff), int(question.locked)),
    )


def question_of(columns: Sequence[Any], replies: Iterable[Reply] = ()) -> Question:
    """From `QUESTION_COLUMNS` and then `STATE_COLUMNS`."""
    question_id, title, body, tags, created, url, *state = columns
    closed, category, solved, author, staff, locked = state
    return Question(
        *(question_id, title, body, tuple(json.loads(tags)), date_of(created), url),
        *(date_of(closed), category, bool(solved), tuple(replies)),
        plain=True,
        author=author,
        staff=bool(staff),
        locked=bool(locked),
    )


def reply_columns(reply: Reply) -> tuple[int, str, int, str | None]:
    return time_of(reply.created), reply.body, int(reply.accepted), reply.author


def reply_of(columns: Sequence[Any]) -> Reply:
    created, body, accepted, author = columns
    return Reply(_EPOCH + created * _TICK, body, bool(accepted), author)


def listed(values: Iterable[str] | Iterable[int]) -> str:
    """The argument of `LISTED`."""
    return json.dumps(list(values))


def checksum_of(values: Sequence[object]) -> int:
    total = 0
    for value in values:
        total = crc32(value if isinstance(value, bytes) else str(value).encode(), total)
    return total
