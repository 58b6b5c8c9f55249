"""What an operator chooses about a server."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import askalike
from askalike import AskalikeError

if TYPE_CHECKING:
    from askalike import Index, Webhooks

_ORIGIN = re.compile(r"\*|https?://[^/?#\s*@]+")
_TOKEN = re.compile(r"[!-~]*")
_LOOPBACK = frozenset({"127.0.0.1", "::1", "localhost"})


@dataclass(frozen=True, kw_only=True)
class ServeSettings:
    """The flags and environment variables of `askalike serve`, which its help describes."""

    host: str = "127.0.0.1"
    port: int = 8000
    token: str = field(default="", repr=False)
    read_token: str = field(default="", repr=False)
    webhook_secret: str = field(default="", repr=False)
    public: bool = False
    comment: bool = False
    label: str | None = None
    false_alarms: float | None = None
    skip_labels: tuple[str, ...] = ()
    answer_staff: bool = False
    template: str | None = None
    confirm: bool = False
    daily_limit: int = 200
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
        for name, value in self._comment_options.items():
            if not self.comment and (value or (name == "false_alarms" and value is not None)):
                flag = name.replace("_", "-").replace("labels", "label")
                raise AskalikeError(f"--{flag} needs --comment.")
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise AskalikeError(
                    "--cors-origin takes a scheme and a host with no path, such as "
                    f"https://forum.example.org, not {origin!r}."
                )

    def why_reads_need_a_token(self, index: "Index") -> str | None:
        """The reason, as the end of a sentence, or None if anybody may read."""
        if self.public:
            return None
        if self.read_token:
            return "ASKALIKE_READ_TOKEN is set"
        if self.allowed_hosts or not self._is_loopback:
            return "other machines can reach the server"
        # Asked each time, since a later sync may add a private site.
        return "the index comes from a private site" if index.private else None

    def webhooks(self, index: "Index") -> "Webhooks | None":
        """Raises if they are on, but could not be handled."""
        if not self.webhook_secret:
            return None
        return askalike.Webhooks(index, comment=self.comment, **self._comment_options)

    @property
    def _comment_options(self) -> dict[str, Any]:
        names = ("label", "false_alarms", "skip_labels", "answer_staff", "template")
        confirm = self.confirm and askalike.Confirm(daily_limit=self.daily_limit)
        return {name: getattr(self, name) for name in names} | {"confirm": confirm}

    @property
    def origins(self) -> list[str]:
        """As browsers write them."""
        return [origin.lower().rstrip("/") for origin in self.cors_origins]

    @property
    def host_names(self) -> frozenset[str] | None:
        """The names that the server answers to, or None for any.

        A web page could otherwise read a local server, by pointing its own domain at 127.0.0.1.
        """
        if not (self._is_loopback or self.allowed_hosts):
            return None
        return _LOOPBACK | {name.lower() for name in self.allowed_hosts}

    @property
    def _is_loopback(self) -> bool:
        return self.host.lower() in _LOOPBACK
