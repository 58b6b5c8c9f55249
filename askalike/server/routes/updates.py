"""Keeping the index current. A write is on disk, and searchable, before its reply is sent."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from askalike import Link, Question, Reply, Summary
from askalike.server import limits
from askalike.server.routes.related import Text
from askalike.server.service import Writer
from indexer.sources import Record

router = APIRouter(tags=["Updates"])


class Posted(Text):
    id: str | int | None = Field(None, description="If given, the same as in the path.")
    created: datetime | None = Field(None, description="By default now, or as stored before.")
    url: str | None = Field(None, description="Kept only if it starts with http:// or https://.")
    closed: datetime | None = Field(None, description="Null while it is open. Left out: as stored.")
    category: str | None = Field(None, max_length=limits.TITLE, description="Left out: as stored.")
    solved: bool = Field(False, description="Left out: as stored.")
    replies: list[Reply] = Field([], description="All of them. With none, the stored ones stay.")
    plain: bool = Field(False, description="True if the texts hold no markup, as those from GET.")


class Pair(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    id: str = Field(max_length=limits.ID_BYTES)
    related_id: str = Field(max_length=limits.ID_BYTES)


class Linked(Pair):
    kind: Literal["duplicate", "linked"] = "duplicate"
    created: datetime | None = None


@router.put("/questions/{id:path}")
async def add_or_replace_a_question(id: str, posted: Posted, service: Writer) -> Summary:
    """Safe to repeat. A replaced question keeps its links."""
    # The readers would trim such an id, and then this path would not find the question.
    if not (id and id == id.strip() and id.isprintable() and len(id.encode()) <= limits.ID_BYTES):
        detail = f"id: Use 1 to {limits.ID_BYTES} bytes of text, with no space at either end."
        raise HTTPException(422, detail)
    if posted.id is not None and str(posted.id) != id:
        raise HTTPException(422, "id: The body and the path name different questions.")
    if not (posted.title.strip() or (posted.body or "").strip()):
        raise HTTPException(422, "The question is empty. Give a title or a body.")
    question = Question(
        *(id, posted.title, posted.body or "", tuple(posted.tags or ()), posted.created),
        *(posted.url, posted.closed, posted.category, posted.solved, tuple(posted.replies)),
        plain=posted.plain,
    )
    unstated = frozenset({"closed", "category", "solved"} - posted.model_fields_set)
    unstated |= set() if posted.replies else {"replies"}
    record = Record(question, "the request", unstated=unstated)
    return await service.with_engine(service.writes, lambda: service.add(record))


@router.delete("/questions/{id:path}", status_code=204)
async def remove_a_question(id: str, service: Writer) -> None:
    """Its links go with it."""
    await service.with_engine(service.writes, lambda: service.index.remove([id]))


@router.post("/links")
async def link_two_questions(linked: Linked, service: Writer) -> Summary:
    """Safe to repeat. The direction is ignored."""
    if linked.id == linked.related_id:
        raise HTTPException(422, "A question can't be linked to itself. Name two different ids.")

    def add() -> Summary:
        # An unknown id gets a 404, where `add` would let a mistyped link wait for ever.
        first, second = map(service.index.question, (linked.id, linked.related_id))
        return service.add(Link(first.id, second.id, linked.kind, linked.created))

    return await service.writes.run(add)


@router.delete("/links", status_code=204)
async def unlink_two_questions(pair: Annotated[Pair, Query()], service: Writer) -> None:
    """Safe to repeat. Links of both kinds go, and the pair's review stays."""
    await service.writes.run(lambda: service.index.unlink(pair.id, pair.related_id))
