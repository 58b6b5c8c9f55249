"""An index folder: a pointer, and the generation that it names.

A build fills a new generation beside the current one, then replaces the pointer.
"""

import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from indexer.errors import AskalikeError, IndexBusyError
from indexer.storage.files import draft_of, flush, replace_text

FORMAT = 1
_POINTER = "askalike.json"
_LOCK = "writer.lock"
_TOKEN = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True, slots=True)
class Pointer:
    """`owner` marks this folder's indices on a server. Until a build ends, no generation."""

    owner: str
    generation: str | None = None


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.models = path / "models"
        self.staging = path / "staging.sqlite"
        self.resume = path / "resume.sqlite"

    def pointer(self) -> Pointer:
        path = self.path / _POINTER
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise AskalikeError(
                    f"{path} has index format {stored['format']}, and this askalike reads up to "
                    f"format {FORMAT}. Upgrade askalike."
                )
            pointer = Pointer(stored["owner"], stored["generation"])
            if not all(map(_TOKEN.fullmatch, (pointer.owner, pointer.generation or pointer.owner))):
                raise ValueError("it names no generation")
        except (FileNotFoundError, NotADirectoryError):
            cause = "is not an askalike index" if self.path.exists() else "does not exist"
            raise AskalikeError(
                f"{self.path} {cause}. Make an index with `askalike index SOURCE --index DIR`."
            ) from None
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise AskalikeError(
                f"{path} is damaged ({error}). Restore it from a backup, or index anew elsewhere."
            ) from error
        return pointer

    def current(self) -> Path:
        generation = self.pointer().generation
        if generation is None:
            raise AskalikeError(
                f"The first build of {self.path} has not finished. If it was interrupted, run the "
                "same `askalike index` again, and it will resume."
            )
        return self.path / generation

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the one writer's lock, which the system releases if the process dies."""
        from filelock import FileLock, Timeout

        self.pointer()
        try:
            held = FileLock(self.path / _LOCK).acquire(blocking=False)
        except Timeout:
            raise IndexBusyError(
                f"Another askalike is writing to {self.path}. Try again when it has finished."
            ) from None
        with held:
            yield

    @contextmanager
    def building(self) -> Iterator[None]:
        """As `writing`, but start the folder if need be, and undo that if nothing came of it."""
        existed, is_new = self.path.exists(), not (self.path / _POINTER).exists()
        if is_new:
            self._start()
        with self.writing():
            try:
                yield
            except BaseException:
                if is_new and {path.name for path in self.path.iterdir()} <= {_POINTER, _LOCK}:
                    shutil.rmtree(self.path, ignore_errors=True)
                    if existed:
                        self.path.mkdir(exist_ok=True)
                raise

    def new_generation(self) -> Path:
        generation = self.path / secrets.token_hex(8)
        generation.mkdir()
        return generation

    def publish(self, generation: Path) -> None:
        for path in [*generation.rglob("*"), generation, self.path]:
            flush(path)
        self._point(replace(self.pointer(), generation=generation.name))

    def leftovers(self) -> list[Path]:
        """Generations that were replaced, or never finished."""
        current = self.pointer().generation
        return [p for p in self.path.iterdir() if _TOKEN.fullmatch(p.name) and p.name != current]

    def _start(self) -> None:
        ours = {self.path / _LOCK, draft_of(self.path / _POINTER)}
        if self.path.exists() and (self.path.is_file() or set(self.path.iterdir()) - ours):
            raise AskalikeError(
                f"{self.path} exists and is not an askalike index, so it was left alone. "
                "Give --index a new or empty folder."
            )
        self.path.mkdir(parents=True, exist_ok=True)
        self._point(Pointer(secrets.token_hex(8)))

    def _point(self, pointer: Pointer) -> None:
        replace_text(self.path / _POINTER, json.dumps({"format": FORMAT, **asdict(pointer)}))
