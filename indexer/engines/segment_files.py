"""Checking the files of a tantivy index against their own checksums."""

import json
import mmap
import struct
import zlib
from pathlib import Path

META_FILE = "meta.json"
_MANAGED_FILE = ".managed.json"
_SEGMENT_PARTS = ("fast", "fieldnorm", "idx", "pos", "store", "term")
# A file ends with a JSON footer, the footer's length and a magic number.
_TRAILER = struct.Struct("<II")
_MAGIC = 1337


def damaged_files(folder: Path) -> list[str]:
    """Names, within the folder, of the last commit's missing or corrupt files. Reads them all."""
    while True:
        names = _committed_names(folder)
        if names is None:
            return [META_FILE]
        damaged = [name for name in names if not _matches_checksum(folder / name)]
        # A writer deletes the files of the commit that it replaces, which is not damage.
        if not damaged or names == _committed_names(folder):
            return damaged if _has_sound_file_list(folder) else [_MANAGED_FILE, *damaged]


def _committed_names(folder: Path) -> list[str] | None:
    names = []
    try:
        for segment in json.loads((folder / META_FILE).read_bytes())["segments"]:
            stem = segment["segment_id"].replace("-", "")
            names += [f"{stem}.{part}" for part in _SEGMENT_PARTS]
            if segment["deletes"]:
                names.append(f"{stem}.{segment['deletes']['opstamp']}.del")
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return sorted(names)


def _matches_checksum(path: Path) -> bool:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            length, magic = _TRAILER.unpack(data[-_TRAILER.size :])
            end = len(data) - _TRAILER.size - length
            if magic != _MAGIC or end < 0:
                return False
            with memoryview(data)[:end] as content:
                return bool(zlib.crc32(content) == json.loads(data[end : end + length])["crc"])
    except (OSError, ValueError, LookupError, TypeError, struct.error):
        return False


def _has_sound_file_list(folder: Path) -> bool:
    try:
        return isinstance(json.loads((folder / _MANAGED_FILE).read_bytes()), list)
    except FileNotFoundError:
        return True  # Only clean-up reads it, and tantivy starts a new one.
    except (OSError, ValueError):
        return False
