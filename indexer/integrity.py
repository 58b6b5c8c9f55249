"""Checking that an index's files are whole, and that its parts hold the same questions."""

from collections.abc import Iterator
from pathlib import Path

from indexer.engines.segment_files import damaged_files
from indexer.errors import AskalikeError
from indexer.forum import Forum
from indexer.settings import ENGINE_FOLDER
from indexer.storage.files import checksum
from indexer.storage.store import STORE_FILE

_REBUILD = "Run `askalike rebuild`."
_RESTORE = "Restore it from a backup, or run `askalike index` again."


def checksums(generation: Path) -> dict[str, str]:
    """Of the files that never change. The store and the engine have checksums inside."""
    names = (path.relative_to(generation) for path in generation.rglob("*") if path.is_file())
    return {
        name.as_posix(): checksum(generation / name)
        for name in sorted(names)
        if not name.parts[0].startswith((STORE_FILE, ENGINE_FOLDER))
    }


def changed_files(forum: Forum) -> list[str]:
    expected, actual = forum.store.fact("checksums"), checksums(forum.generation)
    return [name for name, digest in expected.items() if actual.get(name) != digest]


def problems(forum: Forum) -> list[str]:
    """One sentence for each fault, with its remedy."""
    found: list[str] = []
    for check in (_file_problems, _store_problems, _disagreements):
        try:
            found += check(forum)
        except AskalikeError as error:
            found.append(str(error))
    return list(dict.fromkeys(found))


def _file_problems(forum: Forum) -> Iterator[str]:
    damaged = changed_files(forum)
    if forum.settings.server is None:
        damaged += [f"{ENGINE_FOLDER}/{n}" for n in damaged_files(forum.generation / ENGINE_FOLDER)]
    for name in damaged:
        yield f"{forum.generation / name} is missing or damaged. {_REBUILD}"


def _store_problems(forum: Forum) -> Iterator[str]:
    store, path = forum.store, forum.store.database.path
    if (verdict := store.database.value("PRAGMA integrity_check(1)")) != "ok":
        yield f"{path} is damaged: {' '.join(verdict.split())}. {_RESTORE}"
        return
    if ids := store.damaged_ids("questions"):
        yield f"{path} has damaged text for {_some(ids)}. Add these questions again."
    if ids := store.damaged_ids("profiles"):
        yield f"{path} has damaged vectors for {_some(ids)}. {_REBUILD}"
    if dangling := store.links.dangling():
        yield f"{path} has {dangling:,} links to questions that it lacks. {_REBUILD}"


def _disagreements(forum: Forum) -> Iterator[str]:
    with forum.snapshot():
        stored = set(forum.store.rows())
        parts = {
            "The store's vectors": set(forum.store.rows("profiles")),
            "The vector indices": forum.vectors.rows(),
            "The search engine's documents": {*forum.engine.rows()} - {*forum.store.rows("stray")},
        }
    for part, rows in parts.items():
        if rows != stored:
            yield (
                f"{part} lack {len(stored - rows):,} of the questions, and include "
                f"{len(rows - stored):,} that are not in the store. {_REBUILD}"
            )


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:10]) + (f" and {len(ids) - 10:,} more" if len(ids) > 10 else "")
