"""Questions and dates as SQLite stores them."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from zlib import crc32

from indexer.records import Answer, Question

# Times are microseconds since 1970.
HOUR = 3_600_000_000
DAY = 24 * HOUR
QUESTION_COLUMNS = "id, title, body, tags, created, url"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def time_of(date: datetime) -> int:
    return (date.replace(tzinfo=date.tzinfo or UTC) - _EPOCH) // _TICK


def date_of(time: int | None) -> datetime | None:
    return None if time is None else _EPOCH + time * _TICK


def columns_of(question: Question) -> tuple[Any, ...]:
    created = question.created and time_of(question.created)
    tags = json.dumps(question.tags)
    return question.id, question.title, question.body, tags, created, question.url


def question_of(columns: Sequence[Any]) -> Question:
    question_id, title, body, tags, created, url = columns
    return Question(question_id, title, body, tuple(json.loads(tags)), date_of(created), url)


def answer_of(columns: Sequence[Any]) -> Answer:
    question_id, body, created = columns
    return Answer(question_id, body, _EPOCH + created * _TICK)


def checksum_of(values: Sequence[object]) -> int:
    total = 0
    for value in values:
        total = crc32(value if isinstance(value, bytes) else str(value).encode(), total)
    return total
