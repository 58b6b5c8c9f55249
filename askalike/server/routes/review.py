"""Proposing duplicates to a moderator, and storing the verdicts."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from askalike import Question
from askalike.server import limits
from askalike.server.routes.updates import Pair
from askalike.server.service import Reader, Writer

router = APIRouter(tags=["Review"])


class Sweep(BaseModel):
    newest: int = Field(
        100, ge=1, le=limits.SWEPT_QUESTIONS, description="How many questions to check."
    )
    skip: int = Field(0, ge=0, le=2**31, description="How many of the very newest to pass over.")
    precision: float | None = Field(None, ge=0, le=1, description="0 proposes whatever is similar.")


class Proposal(BaseModel):
    keep: Question
    duplicate: Question
    probability: float


class Proposals(BaseModel):
    pairs: list[Proposal] = Field(description="The likeliest first.")


class Review(Pair):
    duplicate: bool = Field(examples=[True])


@router.get("/duplicates")
async def likely_duplicates(sweep: Annotated[Sweep, Query()], service: Reader) -> Proposals:
    """Pairs that nobody has linked or reviewed. Each question is checked against all older ones."""
    groups = await service.with_engine(
        service.batches, lambda: service.index.duplicates(**sweep.model_dump())
    )
    pairs = [
        Proposal(keep=group.keep, duplicate=question, probability=probability)
        for group in groups
        for question, probability in group.duplicates
    ]
    return Proposals(pairs=sorted(pairs, key=lambda pair: -pair.probability))


@router.post("/reviews", status_code=204)
async def store_a_verdict(review: Review, service: Writer) -> None:
    """The next `askalike train` learns from it. A later verdict on the pair replaces it."""
    await service.writes.run(
        lambda: service.index.review(review.id, review.related_id, duplicate=review.duplicate)
    )
