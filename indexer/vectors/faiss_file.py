"""A FAISS index over a build's vectors, in a file that is mapped and never changed."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.vectors.unit import Vectors

# Up to here, scanning every vector takes no longer than the rest of a query.
LARGEST_EXACT = 60_000
_RECALL = 0.98
_TRIAL_QUERIES = 400
_POINTS_A_LIST = 40
# FAISS goes straight to a range of rows, but tests every row against a bitmap.
_SHORT_RANGE = 1000
# How the file of an index with empty lists ends.
_NO_LISTS = b"sprs" + bytes(8)
_WRITTEN_AT_ONCE = 16

# For each row, whether it is wanted.
Mask = NDArray[np.bool_]


def write_index(path: Path, vectors: Callable[[], Iterable[Vectors]], count: int) -> None:
    """Index `count` unit vectors, at one byte a dimension. `vectors` streams them at each call."""
    lists = int(2 * math.sqrt(count))
    sample = np.zeros((0, 1), np.float32)
    if count:
        sample = _sample(vectors(), max(1, count // (_POINTS_A_LIST * lists)))
    dimensions = sample.shape[1]
    coding = faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT
    if count > LARGEST_EXACT:
        centres = faiss.IndexFlatIP(dimensions)
        index = faiss.IndexIVFScalarQuantizer(centres, dimensions, lists, *coding, False)
        index.cp.min_points_per_centroid = 1
        index.train(sample)
        homes = _sort_and_tune(index, vectors(), sample[:: max(1, len(sample) // _TRIAL_QUERIES)])
        _write_lists(path, index, vectors(), homes)
        return
    index = faiss.IndexScalarQuantizer(dimensions, *coding)
    # The range must not be empty, even in a forum whose vectors are all zero.
    index.train(np.concatenate([sample, np.full((1, dimensions), -1e-3, np.float32)]))
    for batch in vectors():
        index.add(batch)
    with path.open("wb") as file:
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))


def _sample(batches: Iterable[Vectors], step: int) -> Vectors:
    return np.concatenate([batch[::step].copy() for batch in batches])


def _sort_and_tune(index: Any, batches: Iterable[Vectors], queries: Vectors) -> NDArray[np.int32]:
    """Each vector's list. The index is set to probe as few as still hold the true nearest ten."""
    exact = faiss.ResultHeap(len(queries), 11, keep_max=True)
    parts = []
    for batch in batches:
        scores, rows = faiss.knn(queries, batch, 11, faiss.METRIC_INNER_PRODUCT)
        exact.add_result(scores, rows + index.ntotal)
        parts.append(index.quantizer.assign(batch, 1).ravel().astype(np.int32))
        index.ntotal += len(batch)
    exact.finalize()
    homes = np.concatenate(parts)
    # Each query is its own nearest neighbour, which says nothing.
    wanted = homes[exact.I[:, 1:]]
    visited = index.quantizer.assign(queries, index.nlist).argsort(axis=1)
    needed = np.take_along_axis(visited, wanted, axis=1)[queries.any(axis=1)]
    index.nprobe = int(np.quantile(needed, _RECALL)) + 1 if needed.size else 1
    return homes


def _write_lists(
    path: Path, index: Any, batches: Iterable[Vectors], homes: NDArray[np.int32]
) -> None:
    """The file that FAISS would write, without first holding all of its vectors in memory.

    After its head come the lists' sizes and then, for each list, its codes and its rows.
    """
    head = faiss.serialize_index(index).tobytes()
    if not head.endswith(_NO_LISTS):
        raise AskalikeError(f"FAISS {faiss.__version__} has a new file format. Upgrade askalike.")
    sizes, width = np.bincount(homes, minlength=index.nlist), index.code_size
    head = head.removesuffix(_NO_LISTS) + b"full" + np.array([len(sizes), *sizes], "u8").tobytes()
    codes_at = len(head) + (sizes.cumsum() - sizes) * (width + 8)
    rows_at, first = codes_at + sizes * width, 0
    with path.open("wb") as file:
        file.write(head)
        for batch in batched(batches, _WRITTEN_AT_ONCE):
            codes = np.concatenate([index.sq.compute_codes(vectors) for vectors in batch])
            own = homes[first : first + len(codes)]
            order = np.argsort(own, kind="stable").astype(np.int64)
            for places in np.split(order, np.flatnonzero(np.diff(own[order])) + 1):
                home = own[places[0]]
                for ends, part in ((codes_at, codes[places]), (rows_at, places + first)):
                    file.seek(ends[home])
                    ends[home] += file.write(part.tobytes())
            first += len(codes)


class MappedIndex:
    def __init__(self, path: Path) -> None:
        try:
            # Python opens the file, because FAISS can't open every path on Windows.
            self._bytes = np.memmap(path, np.uint8, "r")
            reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(self._bytes), len(self._bytes))
            self._index = faiss.read_index(reader)
        except (OSError, ValueError, RuntimeError, MemoryError) as error:
            raise AskalikeError(f"{path} is missing or damaged. Run `askalike rebuild`.") from error
        self.is_exact = not isinstance(self._index, faiss.IndexIVF)
        self.size = int(self._index.ntotal)

    def nearest(
        self, vector: Vectors, size: int, rows: range, allowed: Mask | None = None
    ) -> list[tuple[float, int]]:
        """The cosines and rows of the nearest vectors among the allowed rows, best first."""
        if allowed is not None:
            rows = range(rows.start, min(rows.stop, len(allowed)))
        if not rows:
            return []
        span = faiss.IDSelectorRange(rows.start, rows.stop, not self.is_exact)
        if allowed is None:
            return self._search(vector, min(size, len(rows)), span, len(rows))
        if len(rows) <= _SHORT_RANGE:
            return [hit for hit in self._search(vector, len(rows), span) if allowed[hit[1]]][:size]
        wanted = allowed[: rows.stop].copy()
        wanted[: rows.start] = False
        if not (count := int(np.count_nonzero(wanted))):
            return []
        bits, size = np.packbits(wanted, bitorder="little"), min(size, count)
        selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        # A filter may keep a topic that lies far from the query, in lists that it would not probe.
        if (
            count > LARGEST_EXACT
            and len(hits := self._search(vector, size, selector, count)) == size
        ):
            return hits
        return self._search(vector, size, selector)

    def _search(
        self, vector: Vectors, size: int, selector: Any, among: int = 1
    ) -> list[tuple[float, int]]:
        if self.is_exact:
            settings = faiss.SearchParameters(sel=selector)
        else:
            # With fewer rows to choose from, the nearest ones lie in more lists.
            lists = min(self._index.nlist, self._index.nprobe * self._index.ntotal // among)
            settings = faiss.SearchParametersIVF(sel=selector, nprobe=lists)
        # One query is no work to share, and OpenMP's idle threads would spin on the other cores.
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            scores, found = self._index.search(vector[None], size, params=settings)
        finally:
            faiss.omp_set_num_threads(threads)
        hits = zip(scores[0].tolist(), found[0].tolist(), strict=True)
        return [hit for hit in hits if hit[1] >= 0]
