"""Unit vectors, and the one byte a dimension in which they are stored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Codes = NDArray[np.int8]


def unit(vectors: NDArray[Any]) -> Vectors:
    """Scale the last axis to length 1. A zero vector stays zero."""
    floats = vectors.astype(np.float32)
    lengths = np.sqrt(np.einsum("...i,...i->...", floats, floats))
    floats /= np.maximum(lengths, 1e-12)[..., None]
    return floats


def codes(vectors: Vectors) -> Codes:
    """Bytes that keep each vector's direction, which `unit` restores."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True, initial=0), 1e-12)
    scaled: Codes = np.rint(vectors * (127 / largest)).astype(np.int8)
    return scaled


def decoded(rows: Sequence[bytes], parts: int = 1) -> Vectors:
    """Unit vectors from stored codes, shaped (rows, parts, dimensions)."""
    joined = np.frombuffer(b"".join(rows), np.int8)
    return unit(joined.reshape(len(rows), parts, len(rows[0]) // parts))
