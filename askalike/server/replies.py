"""JSON replies, and the one shape that every refusal has."""

import json
import logging
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.encoders import jsonable_encoder
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException as AnyRefusal
from starlette.requests import ClientDisconnect

from askalike import (
    AskalikeError,
    EngineError,
    IndexBusyError,
    ReviewConflictError,
    StorageError,
    UnknownQuestionError,
)

# Below uvicorn's logger, it shares that one's output, but has a level of its own.
log = logging.getLogger("uvicorn.askalike")
log.setLevel(logging.INFO)
_MOST_FAULTS = 5


class Json(JSONResponse):
    """Escaped to ASCII, since a request's JSON may hold half of a surrogate pair."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":"), allow_nan=False).encode()


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and what to do.")


def try_later(status: int, detail: str, seconds: int) -> HTTPException:
    return HTTPException(status, detail, {"Retry-After": str(seconds)})


def refusal_of(error: AskalikeError) -> HTTPException:
    """A message that names the server's files or hosts goes to the log, and not to the client."""
    if isinstance(error, UnknownQuestionError):
        return HTTPException(404, str(error))
    if isinstance(error, IndexBusyError):
        return try_later(409, "Another process is writing to the index. Try again shortly.", 2)
    if isinstance(error, EngineError):
        log.error("%s", error)
        return try_later(503, "The search engine failed. The server's log has the cause.", 2)
    if isinstance(error, StorageError):
        log.error("%s", error)
        return try_later(503, "The index can't be used. The server's log has the cause.", 10)
    return HTTPException(422, str(error))


def reply_to(refusal: AnyRefusal) -> Json:
    return Json({"detail": refusal.detail}, refusal.status_code, refusal.headers)


def explain_failures(app: FastAPI) -> None:
    @app.exception_handler(AnyRefusal)
    async def refused(_: Request, refusal: AnyRefusal) -> Json:
        return reply_to(refusal)

    @app.exception_handler(ClientDisconnect)
    async def disconnected(_: Request, __: ClientDisconnect) -> Json:
        return Json({"detail": "The request's body did not arrive."}, 400)

    @app.exception_handler(AskalikeError)
    async def failed(_: Request, error: AskalikeError) -> Json:
        return reply_to(refusal_of(error))

    @app.exception_handler(ReviewConflictError)
    async def conflicted(_: Request, error: ReviewConflictError) -> Json:
        return Json({"detail": str(error), "review": jsonable_encoder(error.review)}, 409)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Json:
        return Json({"detail": " ".join(map(_described, error.errors()[:_MOST_FAULTS]))}, 422)


def _described(fault: dict[str, Any]) -> str:
    """Unlike FastAPI's own reply, this does not repeat the input, which may be megabytes."""
    place = ".".join(map(str, fault["loc"][1:]))[:100]
    if fault["type"] == "json_invalid":
        return f"The body is not JSON: {fault['ctx']['error']}, at character {place}."
    if not place:
        return "Send a JSON object, with the header Content-Type: application/json."
    return f"{place}: {fault['msg']}."
