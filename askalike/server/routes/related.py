"""Finding related questions."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from askalike import AskalikeError, Index, Match, Matches, Question
from askalike.server import limits
from askalike.server.replies import Json
from askalike.server.service import Reader
from reranker.rankers.catalogue import answering_to

router = APIRouter(tags=["Related questions"])


class Ranking(BaseModel):
    k: int = Field(10, ge=1, le=limits.HITS, description="How many matches.")
    model: str | None = Field(
        None, max_length=100, description="One of `models` in `/info`. The default is `fusion`."
    )
    false_alarms: float | None = Field(
        None, ge=0, le=100, description="How many of 100 new questions may wrongly be flagged."
    )
    precision: float | None = Field(
        None, ge=0, le=1, description="How often `duplicate` should be right."
    )
    explain: bool = Field(False, description="Add what each signal gave to the score.")

    def options(self, wanted: "Wanted | None") -> dict[str, Any]:
        given = wanted and wanted.model_dump(include=set(Wanted.model_fields))
        return self.model_dump(include=set(Ranking.model_fields)) | {
            "model": (self.model or "fusion").lower(),
            "filter": given,
        }


class Wanted(BaseModel, extra="forbid"):
    """All that is given must hold. It narrows the search itself, so the list still fills."""

    categories: list[str] | None = Field(None, description="A hit is in one of them.")
    tags: list[str] | None = Field(None, description="A hit has one of them.")
    state: Literal["open", "closed"] | None = Field(None, description="As it stands.")
    solved: bool | None = Field(None, description="Whether a hit is solved.")
    since: str | None = Field(None, description="The earliest time of asking, such as 2021-03-04.")
    before: str | None = Field(None, description="A hit was asked before this time.")
    not_ids: list[str] | None = Field(None, description="Questions that are never hits.")


class Text(BaseModel, extra="forbid"):
    title: str = Field(max_length=limits.TITLE, examples=["Brown liquid on my starter"])
    body: str | None = Field(
        None, max_length=limits.BODY, description="Plain text, Markdown or HTML."
    )
    tags: list[str] | None = Field(None, max_length=limits.TAGS)


class Asked(Ranking, Text):
    filter: Wanted | None = Field(None, description="Which questions may be hits.")


class Stored(Wanted, Ranking):
    pass


class Related(BaseModel):
    results: list[Match] = Field(description="Best first.")
    model: str
    verdict: Literal["duplicate", "related", "nothing similar"]
    calibrated: bool = Field(description="Whether the probabilities were fitted to this forum.")
    cautious: bool = Field(description="Whether the forum is too small to set the dial.")


@router.post("/related", response_model=Related)
async def related_to_a_new_question(asked: Asked, service: Reader) -> Json:
    """Answers as `askalike query --json` does."""
    text, options = (asked.title, asked.body or "", asked.tags or ()), asked.options(asked.filter)
    return Json(
        await service.search(service.searches, partial(_answer, Index.related, text, options))
    )


@router.get("/questions/{id:path}/related", response_model=Related)
async def related_to_a_stored_question(
    id: str, stored: Annotated[Stored, Query()], service: Reader
) -> Json:
    """The question itself is left out, and its own links play no part."""
    work = partial(_answer, Index.related_to, (id,), stored.options(stored))
    return Json(await service.search(service.searches, work))


@router.get("/questions/{id:path}")
async def a_stored_question(id: str, service: Reader) -> Question:
    """The body is the plain text that was indexed."""
    return await service.searches.run(lambda: service.index.question(id))


def _answer(
    ask: Callable[..., Matches], asked: tuple[Any, ...], options: dict[str, Any], index: Index
) -> dict[str, Any]:
    """The Python API would take any other model's name for a folder, and load from it."""
    if set(ready := index.models()).isdisjoint(answering_to(options["model"])):
        raise AskalikeError(f"model: Choose one that is ready: {', '.join(ready)}.")
    return ask(index, *asked, **options).to_dict()
