"""Refusing a folder that would lead askalike or SQLite to files outside it."""

import os
from contextlib import suppress
from pathlib import Path

from indexer.errors import StorageError

# A journal that ends so names another file, which SQLite deletes. askalike writes no such journal.
_SUPER_JOURNAL = bytes.fromhex("d9d505f920a163d7")


def check_confined(folder: Path) -> None:
    # A writer may remove files meanwhile, and lost+found is closed to most users.
    with suppress(FileNotFoundError, PermissionError):
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                check_confined(Path(entry.path))
            elif not entry.is_file(follow_symlinks=False):
                raise StorageError(
                    f"{entry.path} is a link or a device, and an index holds only plain files. "
                    "Remove it, or put a copy of the real file in its place."
                )
            elif entry.name.lower().endswith("-journal") and _names_other_files(Path(entry.path)):
                raise StorageError(f"{entry.path} names files outside the index. Remove it.")


def _names_other_files(path: Path) -> bool:
    # What can't be read here can't be followed either.
    with suppress(OSError), path.open("rb") as journal:
        journal.seek(-len(_SUPER_JOURNAL), os.SEEK_END)
        return journal.read() == _SUPER_JOURNAL
    return False
