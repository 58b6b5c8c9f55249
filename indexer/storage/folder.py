"""An index folder: a pointer, and the generation that it names.

A build fills a new generation beside the current one, then replaces the pointer.
"""

import json
import os
import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self
from zlib import crc32

from indexer.errors import IndexBusyError, StorageError
from indexer.storage.confinement import check_confined
from indexer.storage.files import draft_of, flush, flush_all, replace_text

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT = 3
POINTER_FILE = "askalike.json"
TOKEN = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True, slots=True)
class Pointer:
    """`owner` marks the folder's indices on a server. `generation` is None until a build ends."""

    owner: str
    generation: str | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / POINTER_FILE
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise StorageError(
                    f"{path} has index format {stored['format']}, and this askalike reads up to "
                    f"format {FORMAT}. Upgrade askalike."
                )
            pointer = cls(stored["owner"], stored["generation"])
            names = pointer.owner, pointer.generation or pointer.owner
            if stored["format"] < 1 or not all(map(TOKEN.fullmatch, names)):
                raise ValueError("it has no valid format, owner or generation")
            # The checksum may be left out, so that a lost pointer can be typed again.
            if stored.get("checksum") not in (None, pointer._checksum()):
                raise ValueError("it does not fit its checksum")
        except (FileNotFoundError, NotADirectoryError):
            cause = f"is not an askalike index: it has no {POINTER_FILE}"
            raise StorageError(
                f"{folder} {cause if folder.exists() else 'does not exist'}. "
                "Make an index with `askalike index SOURCE --index DIR`."
            ) from None
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise StorageError(
                f"{path} is damaged ({error}). Restore it from a backup, or index anew elsewhere."
            ) from error
        return pointer

    def write(self, folder: Path) -> None:
        stored = {"format": FORMAT, **asdict(self), "checksum": self._checksum()}
        replace_text(folder / POINTER_FILE, json.dumps(stored))

    def _checksum(self) -> int:
        return crc32(f"{self.owner} {self.generation}".encode())


_LOCK, _MARK = "writer.lock", "build.lock"
# Seconds for which a writer waits for the lock. A build waits longer, to get in on a busy server.
_WAIT_SECONDS, _WAIT_TO_BUILD = 1, 5
# A build holds the lock only at its start and its end, so writers wait for that.
_WAIT_FOR_A_BUILD = 120
# A folder with only these counts as empty. The last two come with a new volume and with a Mac.
_NO_CONTENT = {_LOCK, draft_of(Path(POINTER_FILE)).name, "lost+found", ".DS_Store"}


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.models = path / "models"
        self.resume = path / "resume.sqlite"
        self._threads = threading.Lock()
        self._own = threading.local()
        self._is_checked = False

    def pointer(self) -> Pointer:
        return Pointer.read(self.path)

    def current(self) -> Path:
        generation = self.pointer().generation
        if generation is None:
            raise StorageError(
                f"The first build of {self.path} has not finished. If it was interrupted, run the "
                "same `askalike index` or `sync` again, and it will resume."
            )
        return self.path / generation

    @contextmanager
    def writing(self, to_build: bool = False, patience: float = 0) -> Iterator[None]:
        """Hold the one writer's lock, which the system releases if the process dies.

        This object's threads take turns. For any other writer it waits a moment, or `patience`
        seconds, and then raises `IndexBusyError`.
        """
        self.pointer()
        with self._locked(max(patience, _WAIT_TO_BUILD if to_build else _WAIT_SECONDS)):
            yield

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """Let other writers in during a build. Then wait for the lock as long as it takes."""
        scratch, self._own.scratch = self._own.scratch, None
        self._unlock()
        try:
            yield
        finally:
            self._own.scratch = scratch
            self._lock(-1)

    def is_held(self) -> bool:
        """Whether this thread holds the writer's lock."""
        return hasattr(self._own, "held")

    @contextmanager
    def marked(self) -> Iterator[Path]:
        """A scratch folder, which shows that a build is under way. The caller holds the lock."""
        from filelock import FileLock

        if self.is_being_built():
            raise self._busy()
        scratch = self._own.scratch = self.new_generation()
        try:
            with FileLock(scratch / _MARK):
                yield scratch
        finally:
            self._own.scratch = None
            shutil.rmtree(scratch, ignore_errors=True)

    def is_being_built(self) -> bool:
        """Whether another thread or process is building. The caller holds the lock."""
        from filelock import FileLock, Timeout

        try:
            for scratch in self._others():
                if (scratch / _MARK).exists():
                    FileLock(scratch / _MARK).acquire(0).lock.release()
        except Timeout:
            return True
        return False

    @contextmanager
    def building(self) -> Iterator[None]:
        """As `writing`, but start the folder if need be, and undo that if nothing came of it."""
        existed = self.path.exists()
        if existed:
            self._refuse_if_foreign()
        self.path.mkdir(parents=True, exist_ok=True)
        is_built = self._content() > {POINTER_FILE}
        with self._locked(_WAIT_TO_BUILD if is_built else _WAIT_SECONDS):
            is_new = POINTER_FILE not in self._content()
            try:
                if is_new:
                    Pointer(secrets.token_hex(8)).write(self.path)
                yield
            except BaseException:
                with suppress(OSError):
                    if is_new and self._content() <= {POINTER_FILE}:
                        self._undo_start(existed)
                raise

    def new_generation(self) -> Path:
        generation = self.path / secrets.token_hex(8)
        generation.mkdir()
        return generation

    def publish(self, generation: Path) -> None:
        pointer = self.pointer()
        if pointer.generation is None:
            # A leftover tells the next writer to move the server's alias, should this one die.
            self.new_generation()
        flush_all(generation)
        flush(self.path)
        replace(pointer, generation=generation.name).write(self.path)

    def leftovers(self) -> list[Path]:
        """Generations that were replaced, or never finished."""
        current, paths = self.pointer().generation, self._others()
        unused = [path for path in paths if path.name != current]
        if current and unused == paths:
            return []  # The pointer is wrong, so any of them may be the index.
        return unused if unused and not self.is_being_built() else []

    def _others(self) -> list[Path]:
        """The generations and scratch folders, but for this thread's own scratch."""
        paths = (self.path / name for name in filter(TOKEN.fullmatch, self._content()))
        return [path for path in paths if path != getattr(self._own, "scratch", None)]

    @contextmanager
    def _locked(self, seconds: float) -> Iterator[None]:
        if not self._is_checked:
            check_confined(self.path)
            self._is_checked = True
        try:
            self._lock(seconds)
        except IndexBusyError:
            is_marked = any((path / _MARK).exists() for path in self._others())
            if not (is_marked and self.pointer().generation):
                raise
            self._lock(_WAIT_FOR_A_BUILD)
        try:
            yield
        finally:
            self._unlock()

    @cached_property
    def _file_lock(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self.path / _LOCK)

    def _lock(self, seconds: float) -> None:
        from filelock import Timeout

        with ExitStack() as stack:
            stack.enter_context(self._threads)
            try:
                stack.enter_context(self._file_lock.acquire(seconds, poll_interval=0.01))
            except Timeout:
                raise self._busy() from None
            self._own.held = stack.pop_all()

    def _unlock(self) -> None:
        if held := vars(self._own).pop("held", None):
            held.close()

    def _busy(self) -> IndexBusyError:
        return IndexBusyError(
            f"Another askalike is writing to {self.path}. Try again when it has finished."
        )

    def _content(self) -> set[str]:
        return {*os.listdir(self.path)} - _NO_CONTENT  # noqa: PTH208  Every write lists it.

    def _refuse_if_foreign(self) -> None:
        content = self._content() if self.path.is_dir() else set()
        if POINTER_FILE in content:
            self.pointer()
        elif content or not self.path.is_dir():
            raise StorageError(
                f"{self.path} exists and is not an askalike index, so it was left alone. "
                "Give --index a new or empty folder."
            )

    def _undo_start(self, existed: bool) -> None:
        pointer = self.path / POINTER_FILE
        for path in (pointer, draft_of(pointer), self.path / _LOCK):
            path.unlink(missing_ok=True)
        if not existed:
            self.path.rmdir()
