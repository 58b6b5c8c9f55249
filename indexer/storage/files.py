"""Writing files so that a crash leaves the old content or the new."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

_PAUSES = [0.01] * 200 if os.name == "nt" else []


def draft_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.draft")


def replace_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


@contextmanager
def replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A file to write, which takes the path's place when it is whole."""
    draft = draft_of(path)
    try:
        with draft.open("w", encoding=encoding, newline="") as file:
            yield file
        flush(draft)
        _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    flush(path.parent)


def _replace(draft: Path, path: Path) -> None:
    """Rename, with retries: Windows refuses while a reader has the file open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def flush(path: Path) -> None:
    """Wait until a file, or a folder's list of files, is on the disk."""
    if path.is_dir() and os.name == "nt":
        return  # Windows can't open a folder, and journals its changes itself.
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush_all(folder: Path) -> None:
    for path in [*folder.rglob("*"), folder]:
        flush(path)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
