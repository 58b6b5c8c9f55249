"""Where a forum's index lives on Elasticsearch or OpenSearch. Safe to store and to print."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from indexer.engines.server.address import Address, plain_host, tls_context
from indexer.errors import AskalikeError

# In a generation's directory. It is written before the server hears of the generation, so that
# the server's index can always be cleared away.
SERVER_FILE = "server.json"
# Servers allow 255 bytes, and a build's id is added to the name.
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,149}")
_MOST_COPIES = 1024

# The hosts that the user has named to this process, with any credentials in their URLs.
_typed: dict[str, Address] = {}


@dataclass(frozen=True, slots=True)
class ServerSettings:
    """With `replicas` None, each shard has one replica wherever there is a second node.

    `ServerSettings(**stored)` checks what it is given, since a folder may be damaged or foreign.
    """

    hosts: tuple[str, ...]
    alias: str
    ca_file: str | None = None
    shards: int = 1
    replicas: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "hosts", tuple(dict.fromkeys(map(plain_host, self.hosts))))
        if not self.hosts:
            raise AskalikeError("No search server is named. Give its URL with --elasticsearch.")
        if not _NAME.fullmatch(self.alias):
            raise AskalikeError(
                f"{self.alias!r} can't name an index on the server. Give --es-index up to 150 "
                "lower-case letters, digits and . _ -, starting with a letter or digit."
            )
        _check_count("--shards", self.shards, least=1)
        if self.replicas is not None:
            _check_count("--replicas", self.replicas, least=0)

    @classmethod
    def from_urls(
        cls,
        urls: str | Iterable[str],
        alias: str,
        ca_file: str | Path | None = None,
        shards: int = 1,
        replicas: int | None = None,
    ) -> Self:
        """Settings as the user typed them. Credentials in a URL last until the process ends."""
        addresses = [Address.parse(url) for url in ([urls] if isinstance(urls, str) else urls)]
        if ca_file is not None:
            ca_file = str(Path(ca_file).expanduser().absolute())
            tls_context(ca_file)
        hosts = tuple(address.host for address in addresses)
        settings = cls(hosts, alias, ca_file, shards, replicas)
        _typed.update(zip(hosts, addresses, strict=True))
        return settings

    def addresses(self) -> list[Address]:
        return [_typed.get(host) or Address(host, typed=False) for host in self.hosts]


def _check_count(flag: str, count: int, least: int) -> None:
    if type(count) is not int or not least <= count <= _MOST_COPIES:
        raise AskalikeError(
            f"{flag} must be a whole number from {least} to {_MOST_COPIES}, not {count!r}."
        )
