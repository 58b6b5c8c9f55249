"""The file that makes a folder an index, and names its current generation."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self
from zlib import crc32

from indexer.errors import AskalikeError
from indexer.storage.files import replace_text

FORMAT = 1
POINTER_FILE = "askalike.json"
TOKEN = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True, slots=True)
class Pointer:
    """`owner` marks this folder's indices on a server. Until a build ends, no generation."""

    owner: str
    generation: str | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / POINTER_FILE
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise AskalikeError(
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
            raise AskalikeError(
                f"{folder} {cause if folder.exists() else 'does not exist'}. "
                "Make an index with `askalike index SOURCE --index DIR`."
            ) from None
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise AskalikeError(
                f"{path} is damaged ({error}). Restore it from a backup, or index anew elsewhere."
            ) from error
        return pointer

    def write(self, folder: Path) -> None:
        stored = {"format": FORMAT, **asdict(self), "checksum": self._checksum()}
        replace_text(folder / POINTER_FILE, json.dumps(stored))

    def _checksum(self) -> int:
        return crc32(f"{self.owner} {self.generation}".encode())
