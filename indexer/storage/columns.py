"""Questions and dates as SQLite stores them."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from indexer.records import Question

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
