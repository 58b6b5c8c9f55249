"""What a build was asked for, and the search engine that goes with it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from indexer.engines.interface import Engine
from indexer.engines.server.settings import SERVER_FILE, ServerSettings
from indexer.errors import AskalikeError, DamagedError
from indexer.storage.database import RESTORE
from indexer.storage.files import replace_text
from indexer.storage.store import Store
from indexer.text.language import Language

if TYPE_CHECKING:
    from indexer.engines.server.engine import ServerEngine


@dataclass(frozen=True)
class BuildSettings:
    """`encoder` and `vectors` are as the user named them. With no `server`, BM25 is embedded."""

    language: str
    encoder: str
    vectors: str | None = None
    server: ServerSettings | None = None
    seed: int = 0

    @classmethod
    def of(cls, store: Store) -> Self:
        try:
            stored = store.metadata("settings")
            return cls(
                **stored | {"server": stored["server"] and ServerSettings(**stored["server"])}
            )
        except (ValueError, LookupError, TypeError) as error:
            raise DamagedError(f"{store.database.path} has damaged settings. {RESTORE}") from error

    def create_engine(self, generation: Path, owner: str) -> Engine | None:
        if self.server is None:
            return None
        replace_text(generation / SERVER_FILE, json.dumps(asdict(self.server)))
        return _server_engine().create(self.server, Language(self.language), owner, generation)

    def open_engine(self, generation: Path, owner: str, language: Language) -> Engine | None:
        if self.server is None:
            return None
        return _server_engine().open(self.server, language, owner, generation)


def server_index(generation: Path, owner: str) -> "ServerEngine | None":
    """The generation's index on a server, if it has one. The generation may be unfinished."""
    try:
        server = ServerSettings(**json.loads((generation / SERVER_FILE).read_bytes()))
    except (OSError, ValueError, LookupError, TypeError, AskalikeError):
        return None
    return _server_engine().open(server, Language(), owner, generation)


def _server_engine() -> "type[ServerEngine]":
    from indexer.engines.server.engine import ServerEngine

    return ServerEngine
