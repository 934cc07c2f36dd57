"""Three ways to find the nearest of distinct vectors by Euclidean distance, and the choice among them."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from solver.arrays import Floats, Longs
from solver.cancellation import Check

Bytes = NDArray[np.uint8]

# In more dimensions than this, a tree can come to visit most of its leaves.
TREE_DIMENSIONS = 8
# Up to this many vectors, comparing all pairs is about as fast as building an approximate index.
EXACT_VECTORS = 10_000

_BLOCK_CELLS = 2**21
_ADDED_AT_ONCE = 2**12
_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 24, 100, 96


class Search(Protocol):
    # Per vector.
    link_bytes: int

    def nearest(self, queries: Floats, k: int, threads: int) -> tuple[Longs, Floats]:
        """Each query's `k` nearest vectors and their distances, nearest first."""

    def order(self) -> Longs:
        """An order of the vectors in which querying them all is fast."""

    def saved(self) -> Bytes:
        """What would be slow to build again."""


def build_search(vectors: Floats, threads: int, check: Check) -> Search:
    if vectors.shape[1] <= TREE_DIMENSIONS or len(vectors) <= EXACT_VECTORS:
        return _exact(vectors)
    search = _SmallWorld(vectors, None)
    search.fill(threads, check)
    return search


def restore_search(vectors: Floats, saved: Bytes) -> Search:
    return _SmallWorld(vectors, saved) if len(saved) else _exact(vectors)


def _exact(vectors: Floats) -> Search:
    return _Tree(vectors) if vectors.shape[1] <= TREE_DIMENSIONS else _Scan(vectors)


class _Tree:
    link_bytes = 32

    def __init__(self, vectors: Floats) -> None:
        self._tree = KDTree(vectors, leafsize=16)

    def nearest(self, queries: Floats, k: int, threads: int) -> tuple[Longs, Floats]:
        distances, found = self._tree.query(queries, k, workers=threads)
        return np.asarray(found).reshape(-1, k), np.asarray(distances).reshape(-1, k)

    def order(self) -> Longs:
        return np.asarray(self._tree.indices, np.int64)

    def saved(self) -> Bytes:
        return np.empty(0, np.uint8)


class _Shortlist:
    """Picks candidates by rounded distances, and ranks them by exact ones."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors = vectors
        # An offset would drown the differences in rounding, and an outlier would drag a mean away.
        self._center = np.median(vectors[:: 1 + len(vectors) // 1000], axis=0)

    def nearest(self, queries: Floats, k: int, threads: int) -> tuple[Longs, Floats]:
        n_candidates = min(k + 4, len(self._vectors))
        found, distances = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
        size = max(1, _BLOCK_CELLS // (n_candidates * queries.shape[1]))
        for at in blocks(len(queries), size):
            candidates = np.sort(self._candidates(queries[at], n_candidates, threads), axis=1)
            steps = self._vectors[candidates] - queries[at, None]
            squares = np.einsum("ijk,ijk->ij", steps, steps)
            best = np.argsort(squares, axis=1, kind="stable")[:, :k]
            found[at] = np.take_along_axis(candidates, best, axis=1)
            distances[at] = np.sqrt(np.take_along_axis(squares, best, axis=1))
        return found, distances

    def order(self) -> Longs:
        return np.arange(len(self._vectors))

    def _candidates(self, queries: Floats, k: int, threads: int) -> Longs:
        raise NotImplementedError


class _Scan(_Shortlist):
    """Compares a block of queries with every vector."""

    link_bytes = 24

    def __init__(self, vectors: Floats) -> None:
        super().__init__(vectors)
        self._centered = vectors - self._center
        self._half_squares = np.einsum("ij,ij->i", self._centered, self._centered) / 2

    def saved(self) -> Bytes:
        return np.empty(0, np.uint8)

    def _candidates(self, queries: Floats, k: int, threads: int) -> Longs:
        found = np.empty((len(queries), k), np.int64)
        for at in blocks(len(queries), max(1, _BLOCK_CELLS // len(self._centered))):
            farness = (self._center - queries[at]) @ self._centered.T
            farness += self._half_squares
            found[at] = np.argpartition(farness, k - 1, axis=1)[:, :k]
        return found


class _SmallWorld(_Shortlist):
    """Faiss's HNSW index, in single precision. It comes out the same on any number of threads."""

    link_bytes = 32 + 8 * _LINKS

    def __init__(self, vectors: Floats, saved: Bytes | None) -> None:
        # Most processes never need it, and it brings its own OpenMP and BLAS.
        import faiss

        super().__init__(vectors)
        self._faiss: Any = faiss
        self._unit = np.median(np.abs(vectors[:: 1 + len(vectors) // 1000] - self._center).max(axis=1)) or 1.0
        self._index: Any = (
            faiss.IndexHNSWFlat(vectors.shape[1], _LINKS) if saved is None else faiss.deserialize_index(saved)
        )

    def fill(self, threads: int, check: Check) -> None:
        self._faiss.omp_set_num_threads(threads)
        self._index.hnsw.efConstruction = _BUILD_BREADTH
        for at in blocks(len(self._vectors), _ADDED_AT_ONCE):
            check()
            self._index.add(self._single(self._vectors[at]))

    def saved(self) -> Bytes:
        return np.asarray(self._faiss.serialize_index(self._index))

    def _candidates(self, queries: Floats, k: int, threads: int) -> Longs:
        self._faiss.omp_set_num_threads(threads)
        breadth = self._faiss.SearchParametersHNSW(efSearch=max(_SEARCH_BREADTH, 2 * k))
        singles = self._single(queries)
        found: Longs = self._index.search(singles, k, params=breadth)[1]
        # A walk can end in a pocket of fewer than k vectors.
        if (short := np.flatnonzero(found[:, -1] < 0)).size:
            found[short] = self._index.storage.search(singles[short], k)[1]
        return found

    def _single(self, vectors: Floats) -> NDArray[np.float32]:
        """Clipped so that sums of squares stay finite."""
        return np.asarray(((vectors - self._center) / self._unit).clip(-1e15, 1e15), np.float32)


def blocks(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]
