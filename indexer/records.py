"""What a forum is made of: questions, links between them, and answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

LinkKind = Literal["duplicate", "linked"]


@dataclass(frozen=True, slots=True)
class Question:
    """A forum question, help-desk ticket or issue. A date without a time zone is UTC."""

    id: str
    title: str
    body: str = ""
    tags: tuple[str, ...] = ()
    created: datetime | None = None
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Link:
    """Two questions that are duplicates, or otherwise related. The direction is ignored."""

    id: str
    related_id: str
    kind: LinkKind = "duplicate"
    created: datetime | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    question_id: str
    body: str
    created: datetime
