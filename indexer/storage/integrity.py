"""Checking that an index's files are whole, and that its parts hold the same questions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from indexer.errors import AskalikeError, explained_os_errors, some
from indexer.storage.database import RESTORE
from indexer.storage.files import checksum
from indexer.storage.forum import Forum
from indexer.storage.schema import STORE_FILE
from indexer.storage.store import SOURCE_TABLES, Store

_ALL = ("",)
_REBUILD = "Run `askalike rebuild`."


def checksums(generation: Path, parts: tuple[str, ...] = _ALL) -> dict[str, str]:
    """The checksums of the files whose names start with a `part`. The store has its own."""
    paths = sorted(path for path in generation.rglob("*") if path.is_file())
    names = (path.relative_to(generation).as_posix() for path in paths)
    return {
        name: checksum(generation / name)
        for name in names
        if name.startswith(parts) and not name.startswith(STORE_FILE)
    }


def changed_files(store: Store, generation: Path, parts: tuple[str, ...] = _ALL) -> list[str]:
    before, actual = store.metadata("checksums"), checksums(generation, parts)
    # A purge may have rewritten some files meanwhile.
    expected = before.items() & store.metadata("checksums").items()
    return sorted(n for n, digest in expected if n.startswith(parts) and actual.get(n) != digest)


def problems(forum: Forum) -> list[str]:
    """One sentence for each fault, with its remedy. Damaged files are not searched."""
    checks = _file_problems(forum), _source_problems(forum.store), _derived_problems(forum.store)
    return _found(forum.store, *checks) or _found(forum.store, _disagreements(forum))


def source_problems(store: Store) -> list[str]:
    """The faults in the questions and links themselves, which no rebuild can mend."""
    return _found(store, _source_problems(store))


def _found(store: Store, *checks: Iterator[str]) -> list[str]:
    found: list[str] = []
    for check in checks:
        try:
            with explained_os_errors(store.database.path.parent):
                found += check
        except AskalikeError as error:
            found.append(str(error))
    return list(dict.fromkeys(found))


def _file_problems(forum: Forum) -> Iterator[str]:
    for name in changed_files(forum.store, forum.generation):
        yield f"{forum.generation / name} is missing or damaged. {_REBUILD}"


def _source_problems(store: Store) -> Iterator[str]:
    path = store.database.path
    if ids := store.damaged_questions():
        yield f"{path} has damaged text for {some(ids)}. Add them again, or remove them."
    tables = (*SOURCE_TABLES, "links", "reviews", "tombstones")
    if fault := next(filter(None, (_structural_fault(store, table) for table in tables)), None):
        yield f"{path} is damaged: {fault}. {RESTORE}"
    elif store.links.count_damaged():
        yield f"{path} has damaged links. {RESTORE}"
    elif store.reviews.count_damaged():
        yield f"{path} has damaged reviews. {RESTORE}"


def _derived_problems(store: Store) -> Iterator[str]:
    path = store.database.path
    if ids := store.damaged_ids("profiles"):
        yield f"{path} has damaged vectors for {some(ids)}. {_REBUILD}"
    if fault := _structural_fault(store):
        yield f"{path} is damaged: {fault}. {_REBUILD}"
    for name in ("clock", "built", "next_row", "choices"):
        store.metadata(name)


def _structural_fault(store: Store, table: str | None = None) -> str | None:
    verdict = store.database.value(f"PRAGMA main.integrity_check({table or 1})")
    return None if verdict == "ok" else " ".join(verdict.split())[:200]


def _disagreements(forum: Forum) -> Iterator[str]:
    with forum.snapshot():
        stored = set(forum.store.rows())
        parts = {
            "The store's vectors": set(forum.store.rows("profiles")),
            "The corpus's arrays": set(np.flatnonzero(forum.corpus.metadata["stored"]).tolist()),
        }
        if forum.engine:
            held = {*forum.engine.rows()} - {*forum.store.rows("orphans")}
            parts["The search server's documents"] = held
    for part, rows in parts.items():
        if rows != stored:
            yield (
                f"{part} lack {len(stored - rows):,} of the questions, and include "
                f"{len(rows - stored):,} that are not in the store. {_REBUILD}"
            )
