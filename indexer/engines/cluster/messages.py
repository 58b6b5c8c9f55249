"""What goes to a host, and what comes back."""

import json
from dataclasses import dataclass
from typing import Any, Self

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Request:
    """A request that is `writing` is given more time than one that a person is waiting for."""

    method: str
    target: str
    body: bytes | None = None
    media_type: str = "application/json"
    writing: bool = False

    @classmethod
    def of(cls, method: str, target: str, body: Json | None, writing: bool = False) -> Self:
        encoded = None if body is None else json.dumps(body).encode()
        return cls(method, target, encoded, writing=writing)


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: Any
