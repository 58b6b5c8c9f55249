"""The file that makes a folder a saved model: its format, its name and its files' checksums."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from indexer.errors import AskalikeError
from indexer.storage.files import checksum, replace_text

FORMAT = 1
MANIFEST = "askalike-model.json"
# Each save writes the model's own files to a new sub-folder.
SUBFOLDER = re.compile(r"askalike-files-[0-9a-f]{8}")


@dataclass(frozen=True)
class Manifest:
    name: str
    subfolder: str
    sha256: dict[str, str]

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
                raise AskalikeError(
                    f"The model in {folder} has format {version}, and this askalike reads formats "
                    f"up to {FORMAT}. Upgrade askalike."
                )
            case {"format": 1, "name": str(name), "subfolder": str(sub), "sha256": dict(digests)}:
                if SUBFOLDER.fullmatch(sub) and digests:
                    return cls(name, sub, digests)
        raise ValueError(f"{MANIFEST} does not describe a model")

    def write(self, folder: Path) -> None:
        replace_text(folder / MANIFEST, json.dumps({"format": FORMAT} | asdict(self), indent=2))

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
