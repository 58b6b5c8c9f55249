"""Reading word2vec and GloVe files."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexer.errors import AskalikeError

_Row = tuple[str, NDArray[np.float32]]
_Stream = io.BufferedReader | gzip.GzipFile

_HEADER = re.compile(rb"(\d{1,12})[ \t]+(\d{1,12})\s*")
_TEXT_ROW = re.compile(rb"\s*\S+(?:[ \t]+[-+.\w]+)+\s*")
MOST_DIMENSIONS = 4096
_LONGEST_LINE = 2**18
_LONGEST_WORD = 1024
_EXPECTED = "Give a word2vec or GloVe file, plain or gzipped, with a word and its numbers a row."


def read_word_vectors(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    """The words and their vectors, in file order. A repeated word keeps its first vector."""
    vectors: dict[str, NDArray[np.float32]] = {}
    try:
        with _open(path) as file, np.errstate(over="ignore"):
            for word, vector in _rows(file):
                if not np.isfinite(vector).all():
                    raise ValueError(f"the vector of {word!r} holds a NaN or an infinity")
                vectors.setdefault(word, vector)
        if not vectors:
            raise ValueError("it holds no vectors")
    except (OSError, EOFError, ValueError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise AskalikeError(f"Can't read word vectors from {path}: {cause}. {_EXPECTED}") from error
    return list(vectors), np.stack(list(vectors.values()))


def _open(path: Path) -> _Stream:
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(b"\x80"):
        raise ValueError("it is a pickle, which could run code; export it by save_word2vec_format")
    if start == b"PK\x03\x04":
        raise ValueError("it is a zip archive, so unpack it first")
    return gzip.open(path) if start.startswith(b"\x1f\x8b") else path.open("rb")


def _rows(file: _Stream) -> Iterator[_Row]:
    first = file.readline(_LONGEST_LINE)
    header = _HEADER.fullmatch(first.removeprefix(b"\xef\xbb\xbf"))
    if header is None:
        file.seek(0)
        yield from _text_rows(file, first_line=1, dimensions=None)
        return
    promised, dimensions = map(int, header.groups())
    if not 0 < dimensions <= MOST_DIMENSIONS:
        raise ValueError(f"line 1 gives {dimensions} dimensions, outside 1 to {MOST_DIMENSIONS}")
    row = next((line for line in _lines(file) if line.strip()), b"")
    is_text = len(row.split()) > min(dimensions, 2) and _TEXT_ROW.fullmatch(row)
    file.seek(len(first))
    found = 0
    for entry in _text_rows(file, 2, dimensions) if is_text else _binary_rows(file, dimensions):
        found += 1
        yield entry
    if found < promised:
        raise ValueError(f"it is cut short, with {found:,} of its {promised:,} words")


def _lines(file: _Stream) -> Iterator[bytes]:
    return iter(partial(file.readline, _LONGEST_LINE), b"")


def _text_rows(file: _Stream, first_line: int, dimensions: int | None) -> Iterator[_Row]:
    for number, line in enumerate(_lines(file), first_line):
        if len(line) == _LONGEST_LINE:
            raise ValueError(f"line {number} is longer than {_LONGEST_LINE:,} bytes")
        if not (cells := line.split()):
            continue
        dimensions = dimensions or max(1, len(cells) - 1)
        if dimensions > MOST_DIMENSIONS:
            raise ValueError(f"line {number} has more than {MOST_DIMENSIONS:,} numbers")
        # A few of GloVe's words hold spaces, so the numbers are counted from the right.
        word, numbers = cells[:-dimensions], cells[-dimensions:]
        try:
            if not word or (len(word) > 1 and re.fullmatch(rb"-?\d+\.\d+", word[-1])):
                raise ValueError
            vector = np.array(numbers, np.float32)
        except ValueError:
            raise ValueError(f"line {number} is not a word and {dimensions} numbers") from None
        yield b" ".join(word).decode("utf-8-sig", "replace"), vector


def _binary_rows(file: _Stream, dimensions: int) -> Iterator[_Row]:
    while word := _binary_word(file):
        numbers = file.read(4 * dimensions)
        if len(numbers) < 4 * dimensions:
            raise ValueError(f"it is cut short, at the word {word[:40]!r}")
        yield word, np.frombuffer(numbers, "<f4")


def _binary_word(file: _Stream) -> str:
    word = bytearray()
    while (byte := file.read(1)) not in (b" ", b""):
        word += byte
        if len(word) > _LONGEST_WORD:
            raise ValueError(f"a word is longer than {_LONGEST_WORD:,} bytes")
    return word.lstrip(b"\n").decode("utf-8", "replace")
