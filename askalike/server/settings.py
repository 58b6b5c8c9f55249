"""What an operator chooses about a server."""

import re
from dataclasses import dataclass, field

from askalike import AskalikeError

_ORIGIN = re.compile(r"\*|https?://[^/?#\s*@]+")
_TOKEN = re.compile(r"[!-~]*")
_LOOPBACK = frozenset({"127.0.0.1", "::1", "localhost"})


@dataclass(frozen=True, kw_only=True)
class ServeSettings:
    """`workers` searches are taken on at once for each of the `processes`, and `queue` more may
    wait. No `token` means no writes, and no `read_token` means that anybody may read. `comment`
    answers a webhook's new question, with `label` and `false_alarms` as in `Index.comment`.
    """

    host: str = "127.0.0.1"
    port: int = 8000
    token: str = field(default="", repr=False)
    read_token: str = field(default="", repr=False)
    webhook_secret: str = field(default="", repr=False)
    comment: bool = False
    label: str | None = None
    false_alarms: float | None = None
    cors_origins: tuple[str, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    processes: int = 1
    workers: int = 2
    queue: int = 64
    access_log: bool = False

    def __post_init__(self) -> None:
        for name, token in ("ASKALIKE_TOKEN", self.token), ("ASKALIKE_READ_TOKEN", self.read_token):
            if not _TOKEN.fullmatch(token):
                raise AskalikeError(
                    f"{name} can't be sent in a header. Use only ASCII letters, digits and "
                    "punctuation, as in the output of `openssl rand -hex 32`."
                )
        if self.comment and not self.webhook_secret:
            raise AskalikeError("--comment answers webhooks. Set ASKALIKE_WEBHOOK_SECRET for them.")
        if not self.comment and (self.label or self.false_alarms is not None):
            raise AskalikeError(f"--{'label' if self.label else 'false-alarms'} needs --comment.")
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise AskalikeError(
                    "--cors-origin takes a scheme and a host with no path, such as "
                    f"https://forum.example.org, not {origin!r}."
                )

    @property
    def read_tokens(self) -> list[str]:
        """Those that let a request in. Empty where none is needed."""
        return [token for token in (self.read_token, self.token) if token and self.read_token]

    @property
    def origins(self) -> list[str]:
        """As browsers write them."""
        return [origin.lower().rstrip("/") for origin in self.cors_origins]

    @property
    def host_names(self) -> frozenset[str] | None:
        """The names that the server answers to, or None for any.

        A web page could otherwise read a local server, by pointing its own domain at 127.0.0.1.
        """
        if self.host not in _LOOPBACK and not self.allowed_hosts:
            return None
        return _LOOPBACK | {name.lower() for name in self.allowed_hosts}
