"""One build's index on the server: making, checking, publishing and deleting only what is ours."""

import logging
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from es_mappings import FORMAT_VERSION, index_body, without_managed_settings
from indexer.batches import batched
from indexer.engines.server.clients import Json, Request
from indexer.engines.server.connection import Connection
from indexer.engines.server.failures import (
    IndexExistsError,
    MissingIndexError,
    ServerlessError,
    not_a_search_server,
)
from indexer.engines.server.home import Home
from indexer.engines.server.settings import SERVER_FILE, ServerSettings
from indexer.errors import EngineError

_ROWS_A_COPY = 20_000
_log = logging.getLogger("askalike")


class Generation:
    """The server index of one generation, reached by the name ALIAS-GENERATION.

    Its `_meta` holds the folder's id, which copies of the folder share, and a `Home`, which tells
    them apart. A copy may search the index, and never changes it or the alias.
    """

    def __init__(
        self, connection: Connection, settings: ServerSettings, owner: str, directory: Path
    ) -> None:
        if not re.fullmatch(r"[0-9a-z]{1,64}", directory.name) or not owner:
            raise EngineError(
                f"The index folder's owner {owner!r} or generation {directory.name!r} is damaged. "
                "Run `askalike rebuild`."
            )
        self.name = f"{settings.alias}-{directory.name}"
        # Only a write through an alias can be told not to create a missing index.
        self.write_alias = f"{self.name}-write"
        self._connection = connection
        self._settings = settings
        self._owner = owner
        self._directory = directory

    def create(self, language: str) -> None:
        """Start empty, also where an interrupted build left this generation behind."""
        self._indices(self._settings.alias)
        self.drop()
        self._create(self.name, language, [self.write_alias])

    def verify(self) -> bool:
        """Check the index's format and owner. Returns whether this folder may change it."""
        index, meta = next(iter(self._metas(self.name).items()), (self.name, {}))
        start = f"The index {self.name} at {self._connection.name}"
        version = meta.get("format")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise EngineError(
                f"{start} has format {version}, and this askalike reads up to format "
                f"{FORMAT_VERSION}. Upgrade askalike."
            )
        if meta.get("owner") != self._owner:
            raise EngineError(
                f"{start} was not made from this index folder. Run `askalike rebuild`."
            )
        if not self._is_ours(index, meta):
            return False
        with suppress(EngineError, OSError):  # A user who may only read can still search.
            if meta.get("home") != (home := asdict(Home.of(self._directory))):
                moved = Request.of("PUT", f"/{index}/_mapping", {"_meta": meta | {"home": home}})
                self._connection.send(moved)
        return True

    def publish(self) -> None:
        self._connection.retrying(self._move_alias, writing=True)

    def rewrite(self, rows: Iterable[int]) -> None:
        """Replace the index, in one step, with a copy of its documents. `rows` lists them, rising.

        A forced merge would be cheaper, but it keeps deleted documents for as long as a retention
        lease holds them: half a minute at best, and half a day if a node is down.
        """
        [(old, meta)] = self._metas(self.name).items()
        self._delete_ours(self._metas(f"{self.name}-*"), but=old)  # Left by an interrupted rewrite.
        new = f"{self.name}-{secrets.token_hex(4)}"
        self._create(new, meta["language"], [])
        for batch in batched(rows, _ROWS_A_COPY):
            self._copy(old, new, batch)
        aliases = self._connection.request("GET", f"/{old}/_alias")[old]["aliases"]
        actions: list[Json] = [
            {"add": {"index": new, "alias": alias} | options}
            for alias, options in ({self.name: {}} | aliases).items()
        ]
        actions.append({"remove_index": {"index": old}})
        try:
            self._connection.request("POST", "/_aliases", {"actions": actions})
        except EngineError:
            # If the reply was lost, the request was sent again and found the old index gone.
            if new not in self._metas(self.name):
                raise

    def drop(self) -> None:
        self._delete_ours(self._indices(self.name) | self._metas(f"{self.name}-*"))

    def drop_others(self) -> None:
        [current] = self._metas(self.name)
        self._delete_ours(self._metas(f"{self._settings.alias}-*"), but=current)

    def _create(self, index: str, language: str, aliases: list[str]) -> None:
        home = asdict(Home.of(self._directory))
        meta = {"application": "askalike", "owner": self._owner, "home": home, "language": language}
        body = index_body(self._settings.shards, self._settings.replicas, meta)
        body["aliases"] = {alias: {} for alias in aliases}
        try:
            try:
                self._connection.request("PUT", f"/{index}", body)
            except ServerlessError:
                self._connection.request("PUT", f"/{index}", without_managed_settings(body))
        except IndexExistsError:
            self._indices(index)  # Our own first attempt, if its reply was lost.
        # The wait needs a privilege that writing does not. If it fails for another reason, the
        # first write says why.
        with suppress(EngineError):
            self._wait_for_replicas(index)

    def _wait_for_replicas(self, index: str) -> None:
        """Creating waits only for primaries, and then one node's loss would lose writes."""
        health = f"/_cluster/health/{index}"
        nodes = self._connection.send(Request("GET", health))["number_of_data_nodes"]
        replicas = 1 if self._settings.replicas is None else self._settings.replicas
        copies = self._settings.shards * min(nodes, 1 + replicas)
        self._connection.send(
            Request("GET", f"{health}?wait_for_active_shards={copies}&timeout=25s")
        )

    def _copy(self, old: str, new: str, rows: list[int]) -> None:
        source = {"index": old, "query": {"range": {"row": {"gte": rows[0], "lte": rows[-1]}}}}
        body = {"source": source, "dest": {"index": new}}
        reply = self._connection.request("POST", "/_reindex?refresh=true", body)
        if (copied := reply.get("created", 0) + reply.get("updated", 0)) != len(rows):
            raise EngineError(
                f"The search server at {self._connection.name} copied {copied:,} of {len(rows):,} "
                "documents, so its index was left as it is. Check its health, and try again."
            )

    def _move_alias(self) -> None:
        alias = self._settings.alias
        if not self.verify():
            return
        [current] = self._metas(self.name)
        holders = {index: meta for index, meta in self._indices(alias).items() if index != current}
        for index, meta in holders.items():
            if not self._is_ours(index, meta):
                _log.warning(
                    "This folder is a copy, so it has its own server index, %s. The alias %s stays "
                    "with the original's. If the original is gone, delete %s on the server.",
                    *(self.name, alias, index),
                )
                return
        actions: list[Json] = [{"remove": {"index": index, "alias": alias}} for index in holders]
        # An alias has at most one write index, so of two owners that race here, one is refused.
        actions.append({"add": {"index": current, "alias": alias, "is_write_index": True}})
        self._connection.send(Request.of("POST", "/_aliases", {"actions": actions}, writing=True))

    def _is_ours(self, index: str, meta: Json) -> bool:
        """Whether this very folder made the index, and not its original or a copy of it."""
        if meta.get("owner") != self._owner:
            return False
        folder = self._directory.parent
        if "home" in meta:
            return Home(**meta["home"]).is_in(folder)
        # With no home on record, compare times. This file was written just before the index was
        # made, so a later ctime shows that it is a copy.
        note = folder / index.rpartition("-")[2] / SERVER_FILE
        settings = self._connection.request("GET", f"/{index}/_settings")[index]["settings"]
        created = int(settings["index"].get("creation_date", 0)) / 1000
        return note.exists() and note.stat().st_ctime <= created

    def _indices(self, name: str) -> dict[str, Json]:
        """As `_metas`, but empty for a free name. Refuses one that another forum or program has."""
        try:
            metas = self._metas(name)
        except MissingIndexError:
            return {}
        for index, meta in metas.items():
            if meta.get("owner") != self._owner:
                is_forum = meta.get("application") == "askalike"
                maker = "another index folder" if is_forum else "another program"
                raise EngineError(
                    f"The name {name} is taken at {self._connection.name}, by an index that "
                    f"{maker} made. Choose another name with --es-index, or delete the index "
                    f"{index} on the server if it is no longer needed."
                )
        return metas

    def _metas(self, pattern: str) -> dict[str, Json]:
        """The `_meta` of each index that a name, an alias or a pattern stands for."""
        reply = self._connection.request("GET", f"/{pattern}/_mapping?expand_wildcards=open,closed")
        if not all(isinstance(about, dict) and "mappings" in about for about in reply.values()):
            raise not_a_search_server(self._connection.name, 200)
        return {index: about["mappings"].get("_meta", {}) for index, about in reply.items()}

    def _delete_ours(self, metas: dict[str, Json], but: str | None = None) -> None:
        for index, meta in metas.items():
            with suppress(MissingIndexError):
                if index != but and self._is_ours(index, meta):
                    self._connection.request("DELETE", f"/{index}")
