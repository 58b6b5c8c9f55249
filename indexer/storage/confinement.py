"""Refusing a folder that would lead askalike, SQLite or tantivy to files outside it."""

import json
import os
from contextlib import suppress
from pathlib import Path

from indexer.errors import AskalikeError

# A journal that ends so names another file, which SQLite deletes. askalike writes no such journal.
_SUPER_JOURNAL = bytes.fromhex("d9d505f920a163d7")
# tantivy deletes each file on this list that its index no longer needs.
_TANTIVY_LIST = ".managed.json"


def check_confined(folder: Path) -> None:
    # A writer may remove files meanwhile, and lost+found is closed to most users.
    with suppress(FileNotFoundError, PermissionError):
        for entry in list(os.scandir(folder)):
            path = Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                check_confined(path)
            elif not entry.is_file(follow_symlinks=False):
                raise AskalikeError(
                    f"{path} is a link or a device, and an index holds only plain files. "
                    "Remove it, or put a copy of the real file in its place."
                )
            elif _names_other_files(path):
                raise AskalikeError(f"{path} names files outside the index. Remove it.")


def _names_other_files(path: Path) -> bool:
    # What can't be read here can't be followed either, and `check` reports it.
    with suppress(OSError, ValueError, TypeError, RecursionError):
        if path.name.lower() == _TANTIVY_LIST:
            return any(Path(name).name != name for name in json.loads(path.read_bytes()))
        if path.name.lower().endswith("-journal"):
            with path.open("rb") as journal:
                journal.seek(-len(_SUPER_JOURNAL), os.SEEK_END)
                return journal.read() == _SUPER_JOURNAL
    return False
