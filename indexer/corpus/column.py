"""A value of any length for each row, in a mapped file."""

import mmap
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]


class Column:
    """`changed` holds the values that were written since the file was."""

    def __init__(self, path: Path) -> None:
        self.changed: dict[int, bytes] = {}
        self._offsets = np.frombuffer(mapped(_offsets_of(path)), "<i8")
        # The same numbers. One at a time, a view gives them faster than an array.
        self._bounds, self._data = self._offsets.astype(np.int64, copy=False).data, mapped(path)
        if not len(self._offsets) or self._offsets[-1] != len(self._data):
            raise ValueError(f"{path.name} has another length than it was written with")

    @property
    def is_empty(self) -> bool:
        """Whether the file holds no value."""
        return not len(self._data)

    def __getitem__(self, row: int) -> bytes:
        """Empty for a row that has no value."""
        if row in self.changed or row >= len(self._bounds) - 1:
            return self.changed.get(row, b"")
        return self._data[self._bounds[row] : self._bounds[row + 1]]

    def take(self, rows: Rows) -> list[bytes]:
        data, bounds, listed = self._data, self._bounds, rows.tolist()
        if self.changed or max(listed, default=0) >= len(bounds) - 1:
            return list(map(self.__getitem__, listed))
        return [data[bounds[row] : bounds[row + 1]] for row in listed]

    def rows_holding(self, wanted: Sequence[int]) -> list[int] | Rows:
        """Of a column of 64-bit numbers: the rows that hold any of these."""
        numbers = np.array(wanted, "<u8")
        places = np.flatnonzero(np.isin(np.frombuffer(self._data, "<u8"), numbers))
        rows = self._offsets.searchsorted(places * numbers.itemsize, "right") - 1
        if not self.changed:
            return rows
        changed, values = np.array(list(self.changed)), list(self.changed.values())
        owners = changed.repeat([len(value) // numbers.itemsize for value in values])
        holding = owners[np.isin(np.frombuffer(b"".join(values), "<u8"), numbers)]
        return np.concatenate([rows[~np.isin(rows, changed)], holding])


class ColumnWriter:
    def __init__(self, path: Path) -> None:
        self._data, self._offsets = path.open("wb"), _offsets_of(path).open("wb")
        self._offsets.write(bytes(8))

    def extend(self, values: Iterable[bytes]) -> None:
        start = self._data.tell()
        sizes = np.array([self._data.write(value) for value in values], "<i8")
        self._offsets.write((start + sizes.cumsum()).tobytes())

    def close(self) -> None:
        self._data.close()
        self._offsets.close()


def mapped(path: Path) -> mmap.mmap | bytes:
    with path.open("rb") as file:
        # An empty file can't be mapped.
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.read(1) else b""


def _offsets_of(path: Path) -> Path:
    return path.with_suffix(".offsets")
