"""Saving a model in a folder, and loading it again.

A save writes a new sub-folder, and then replaces the manifest that names it, in one step.
Whenever it is stopped, the folder holds the old model or the new one, whole.
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from indexer.errors import AskalikeError, StorageError
from indexer.storage.files import checksum, draft_of, flush, replace_text
from reranker import migrations
from reranker.rankers import catalogue
from reranker.rankers.interface import Ranker

FORMAT = 3
MANIFEST = "askalike-model.json"
# Each save writes the model's own files to a new sub-folder.
SUBFOLDER = re.compile(r"askalike-files-[0-9a-f]{8}")


@dataclass(frozen=True)
class Manifest:
    name: str
    subfolder: str
    sha256: dict[str, str]
    format: int = FORMAT

    @classmethod
    def of(cls, name: str, subfolder: Path) -> Self:
        digests = {file: checksum(path) for file, path in _files_in(subfolder).items()}
        return cls(name, subfolder.name, digests)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Raises ValueError where the file is damaged."""
        try:
            contents = json.loads((folder / MANIFEST).read_bytes())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{MANIFEST} is not JSON") from error
        match contents:
            case {"format": int(version)} if version > FORMAT:
                raise StorageError(
                    f"The model in {folder} has format {version}, and this askalike reads formats "
                    f"up to {FORMAT}. Upgrade askalike."
                )
            case {
                "format": int(version),
                "name": str(name),
                "subfolder": str(sub),
                "sha256": dict(sums),
            }:
                if SUBFOLDER.fullmatch(sub) and sums:
                    return cls(name, sub, sums, version)
        raise ValueError(f"{MANIFEST} does not describe a model")

    def write(self, folder: Path) -> None:
        replace_text(folder / MANIFEST, json.dumps(asdict(self), indent=2))

    def damaged(self, folder: Path) -> list[str]:
        # Names are looked up and never opened, so none can lead out of the folder.
        present = _files_in(folder / self.subfolder)
        return [
            f"{self.subfolder}/{file}"
            for file, digest in self.sha256.items()
            if file not in present or checksum(present[file]) != digest
        ]


def _files_in(folder: Path) -> dict[str, Path]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


_LOCK, _DRAFT = "askalike-model.lock", draft_of(Path(MANIFEST)).name


def is_saved_model(folder: Path) -> bool:
    return os.path.isfile(folder / MANIFEST)  # noqa: PTH113  Path.is_file raises on a long name.


def check_destination(folder: Path) -> None:
    """Refuse a folder of other files. Call it before training, to spare the wait."""
    if is_saved_model(folder) or not folder.exists():
        return
    if not folder.is_dir() or not all(_is_ours(entry.name) for entry in folder.iterdir()):
        raise StorageError(
            f"{folder} exists and is not a saved model, so it is left alone. "
            "Choose a new or empty folder."
        )


def save_model(model: Ranker, folder: Path) -> None:
    save_files(model.name, model.save, folder)


def save_files(name: str, write: Callable[[Path], None], folder: Path) -> None:
    """`write` puts the model's own files into an empty folder."""
    from filelock import FileLock

    try:
        check_destination(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            # Leftovers go first too, since they may hold the space that this save needs.
            _clear_leftovers(folder)
            try:
                _commit(name, write, folder)
            finally:
                _clear_leftovers(folder)
    except OSError as error:
        raise StorageError(
            f"Can't save the model in {folder}: {error.strerror or error}. "
            "Free some space or choose another folder. A model already there still opens."
        ) from error


def load_model(folder: Path, device: str = "auto") -> Ranker:
    if not is_saved_model(folder):
        raise StorageError(
            f"{folder} is not a saved model: it has no {MANIFEST}. Make one with `askalike train`."
        )
    try:
        return _load(folder, device)
    except (OSError, ValueError, RecursionError) as error:
        raise StorageError(
            f"The model in {folder} can't be read: {error}. Train it again, or restore a copy."
        ) from error


def damaged_files(folder: Path) -> list[str]:
    """The files that are missing or differ from their checksums, relative to the folder."""
    try:
        return Manifest.read(folder).damaged(folder)
    except (OSError, ValueError):
        return [MANIFEST]


def _load(folder: Path, device: str) -> Ranker:
    while True:
        manifest = Manifest.read(folder)
        try:
            if damaged := manifest.damaged(folder):
                raise ValueError(f"{damaged[0]!r} is missing or damaged")
            load = catalogue.load if manifest.format == FORMAT else migrations.load
            return load(manifest.name, folder / manifest.subfolder, device)
        except (OSError, ValueError, AskalikeError):
            # Otherwise a save has just replaced these files, and the new ones are whole.
            if Manifest.read(folder) == manifest:
                raise


def _commit(name: str, write: Callable[[Path], None], folder: Path) -> None:
    subfolder = folder / f"askalike-files-{secrets.token_hex(4)}"
    subfolder.mkdir()
    write(subfolder)
    for path in [*subfolder.rglob("*"), subfolder, folder, folder.parent]:
        flush(path)
    Manifest.of(name, subfolder).write(folder)


def _clear_leftovers(folder: Path) -> None:
    try:
        current = Manifest.read(folder).subfolder if is_saved_model(folder) else None
    except ValueError:
        return  # With a damaged manifest, any of them may be the model.
    for entry in folder.iterdir():
        if SUBFOLDER.fullmatch(entry.name) and entry.name != current:
            shutil.rmtree(entry, ignore_errors=True)
    (folder / _DRAFT).unlink(missing_ok=True)


def _is_ours(name: str) -> bool:
    return name in (_LOCK, _DRAFT) or SUBFOLDER.fullmatch(name) is not None
