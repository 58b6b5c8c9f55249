"""The Python API's arguments: their types, their limits, and their usual short forms."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from indexer.engines.server.settings import ServerSettings
from indexer.errors import AskalikeError
from indexer.records import LinkKind
from indexer.storage.folder import Folder
from indexer.text.language import Language

StrPath = str | os.PathLike[str]
# A path, the URL of a server's index, a DataFrame, an iterable of records, or a list of those.
Sources = StrPath | Iterable[Any]
# A name, a folder, a URL, `hf:OWNER/NAME`, or a function that scores a query's candidates.
AnyModel = StrPath | Callable[[str, list[str]], Any]
Models = AnyModel | Iterable[AnyModel]
MOST_HITS = 1000


@dataclass(frozen=True)
class Server:
    """An Elasticsearch or OpenSearch server, or several hosts of one cluster.

    `index` names the alias there. By default it is made from the folder's name and its random id.
    """

    urls: str | Sequence[str]
    _: KW_ONLY
    index: str | None = None
    ca_file: StrPath | None = None
    shards: int = 1
    replicas: int | None = None


@dataclass(frozen=True)
class Template:
    """A search request's body in a Mustache `file`, and the `url` of the index that it searches.

    `id_field` holds a question's id in that index.
    """

    file: StrPath
    url: str = field(repr=False)
    _: KW_ONLY
    id_field: str = "_id"
    ca_file: StrPath | None = None


def build_settings(
    folder: Folder,
    encoder: StrPath | None,
    language: str | None,
    elasticsearch: str | Server | None,
    vectors: StrPath | None = None,
    seed: int | None = None,
) -> dict[str, Any]:
    """The fields of `BuildSettings` that the user named, checked. None is not named."""
    named = {
        "encoder": None if encoder is None else os.fspath(encoder),
        "language": None if language is None else Language(language).name,
        "server": server_settings(elasticsearch, folder) if elasticsearch else None,
        "vectors": None if vectors is None else os.fspath(vectors),
        "seed": None if seed is None else checked_seed(seed),
    }
    return {name: value for name, value in named.items() if value is not None}


def server_settings(server: str | Server, folder: Folder) -> ServerSettings:
    server = Server(server) if isinstance(server, str) else server
    name = re.sub(r"[^a-z0-9]+", "-", folder.path.resolve().name.lower().removesuffix(".index"))
    alias = server.index or f"askalike-{name[:100]}-{folder.pointer().owner[:8]}"
    ca_file = optional_path(server.ca_file)
    return ServerSettings.from_urls(server.urls, alias, ca_file, server.shards, server.replicas)


def listed_sources(sources: Sources | None) -> list[Any]:
    """Tell one source from a list of them."""
    if sources is None:
        return []
    if isinstance(sources, list | tuple) and all(map(_is_source, sources)):
        return list(sources)
    return [sources]


def names(values: StrPath | Iterable[StrPath]) -> list[str]:
    """Take one name, id or path where several are allowed."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [str(values)]
    return list(map(str, values))


def pair(id: str, related_id: str) -> tuple[str, str]:
    """Bytes that were typed in another encoding are escaped, since SQLite takes only Unicode."""
    one, other = (str(each).encode(errors="backslashreplace").decode() for each in (id, related_id))
    return one, other


def models(values: Models) -> list[str | Callable[[str, list[str]], Any]]:
    # Some libraries' rerankers can be both called and iterated over.
    is_one = isinstance(values, str) or callable(values) or not isinstance(values, Iterable)
    listed: Any = [values] if is_one else values
    return [each if callable(each) else str(each) for each in listed]


def paths(values: StrPath | Iterable[StrPath]) -> list[Path]:
    return list(map(Path, names(values)))


def optional_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def in_range(name: str, value: int, least: int = 1, most: int = MOST_HITS) -> int:
    if not least <= value <= most:
        raise AskalikeError(f"{name} must be from {least} to {most:,}, not {value}.")
    return value


def checked_seed(seed: int) -> int:
    return in_range("The seed", seed, 0, 2**31)


def retriever_name(name: str | None) -> str | None:
    from indexer.retrievers import RETRIEVERS

    if name is not None and name.lower() not in RETRIEVERS:
        raise AskalikeError(f"Unknown retriever {name!r}. Choose {', '.join(RETRIEVERS)}.")
    return name and name.lower()


def link_kind(relevant: str) -> LinkKind:
    if relevant not in ("duplicate", "linked"):
        raise AskalikeError(f"relevant must be duplicate or linked, not {relevant!r}.")
    return "duplicate" if relevant == "duplicate" else "linked"


def _is_source(value: object) -> bool:
    return isinstance(value, str | os.PathLike | list) or hasattr(value, "itertuples")
