"""How the server and its index are doing."""

from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from askalike.server.health import DOWN, PROBE_SECONDS
from askalike.server.replies import Json
from askalike.server.schemas import Calibrated, Cautious
from askalike.server.service import Reader

router = APIRouter(tags=["Status"])


class Health(BaseModel):
    status: Literal["ok", "down"] = Field(description="`ok` while searches work.")


class Info(BaseModel):
    """The part of `askalike info` that names no file or host."""

    questions: int = Field(description="How many questions the index holds.")
    links: dict[str, int] = Field(description="How many links the forum made, by kind.")
    reviews: dict[str, int] = Field(description="How many reviews say `duplicate` and `distinct`.")
    models: list[str] = Field(description="The names that `model` takes.")
    calibrated: Calibrated
    cautious: Cautious
    built: str = Field(description="When the index was built. It changes with each rebuild.")
    rebuild_advised: bool = Field(description="Whether `askalike rebuild` would help.")
    writable: bool = Field(description="Whether the server has a token for writes.")


@router.head("/health", include_in_schema=False)
@router.get("/health", response_model=Health)
async def health(service: Reader) -> Json:
    """503 while searches fail. It never waits in a queue."""
    if service.health.is_up:
        return Json({"status": "ok"})
    return Json({"status": "down", "detail": DOWN}, 503, {"Retry-After": str(PROBE_SECONDS)})


@router.get("/info")
async def about_the_index(service: Reader) -> Info:
    """Counts, and the models that are ready."""
    about = await service.lookups.run(service.index.info)
    fusion = {name: about["fusion"][name] for name in ("calibrated", "cautious")}
    return Info(**about, **fusion, writable=bool(service.settings.token))


@router.get("/metrics", response_class=Response)
async def prometheus_metrics(service: Reader) -> Response:
    """Requests, their times and the queues' load, in Prometheus's text format."""
    return Response(service.metrics.text(), media_type=CONTENT_TYPE_LATEST)
