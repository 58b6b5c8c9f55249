"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.staticfiles import StaticFiles

from askalike import Index
from askalike.server.connections import SpreadConnections
from askalike.server.metrics import Metrics
from askalike.server.middleware import Checks, known_parameters
from askalike.server.replies import Refusal, explain_failures
from askalike.server.routes import pages, related, rerank, review, status, updates, webhook
from askalike.server.service import BEARER, Service
from askalike.server.settings import ServeSettings


def create_app(index: Index, settings: ServeSettings) -> FastAPI:
    metrics = Metrics(is_shared=settings.processes > 1)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        service = Service(index, settings, metrics)
        async with service.running():
            yield {"service": service}

    app = FastAPI(
        title="askalike",
        summary="Has this been asked before?",
        description=(
            "Open a route and choose **Try it out** to send a request and get its `curl` command. "
            "Give a token under **Authorize** for writes, and for reading if the server asks."
        ),
        version="1",
        lifespan=lifespan,
        dependencies=[Depends(known_parameters), Depends(BEARER)],
        # FastAPI's own pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Refusal}, 503: {"model": Refusal}},
    )
    for routes in (related, updates, webhook, rerank, review, status, pages):
        app.include_router(routes.router)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=pages.FOLDER))
    explain_failures(app)
    app.add_middleware(Checks, settings=settings)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        )
    if settings.processes > 1:
        app.add_middleware(SpreadConnections)
    app.add_middleware(metrics.measuring)
    return app
