"""Finds the nearest of a set of points. Points that coincide are searched as one site."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from solver.arrays import AnyArray, Flags, Floats, Ints, Longs
from solver.cancellation import Check, go_on
from solver.errors import ProblemError
from solver.neighbors.metrics import METRICS, MetricName
from solver.neighbors.search import TREE_DIMENSIONS, Search, blocks, build_search, restore_search

NOBODY = -1

# Squares of larger numbers, and their sums, overflow.
_MAX_MAGNITUDE = 1e150
_BLOCK_CELLS = 2**19


class NeighborIndex:
    """`metric` is "euclidean", "cosine" or "great_circle": kilometers between [latitude, longitude] degrees.

    The search is exact, except among over 10,000 distinct points in over 8 dimensions, and gives the same
    answer every time. A point with a NaN is nowhere: it has no neighbors, and is nobody's.
    `check` is called between blocks of long work, and can end it by raising.
    """

    def __init__(
        self, points: ArrayLike, metric: MetricName = "euclidean", *, threads: int = 1, check: Check = go_on
    ) -> None:
        if metric not in METRICS:
            raise ProblemError(f"metric is {metric!r}; it must be one of {', '.join(METRICS)}.")
        self.points = rows = _as_rows(points)
        placed = np.flatnonzero(~np.isnan(rows).any(axis=1))
        if not len(placed):
            raise ProblemError("points has no row without a NaN.")
        # Ties fall in no order of the caller's, in which a table sorted by its labels would leak them.
        placed = np.random.default_rng(0).permutation(placed)
        sites, members, starts = _group(METRICS[metric].embed(rows[placed]))
        search = build_search(sites, threads, check)
        self._adopt(metric, rows.shape, sites, placed[members].astype(np.int32), starts, search)

    def _adopt(
        self,
        metric: MetricName,
        shape: tuple[int, ...],
        sites: Floats,
        members: Ints,
        starts: Longs,
        search: Search,
    ) -> None:
        self.metric = metric
        self.n_points, self.n_dimensions = shape
        self._sites, self._members, self._starts, self._counts = sites, members, starts, np.diff(starts)
        self._search = search

    @property
    def is_placed(self) -> Flags:
        return np.asarray(~np.isnan(self.points).any(axis=1))

    def spacing(self) -> float:
        """The median distance from a site to the nearest other, or 1 if there is none."""
        if len(self._sites) < 2:
            return 1.0
        chords = self._sites_around(np.arange(len(self._sites)), 2, 1)[1][:, 1]
        return float(np.median(METRICS[self.metric].distance(chords))) or 1.0

    def only(self, kept: Flags) -> NeighborIndex:
        """In which the other points are nowhere. An index that was restored from arrays lacks `points`."""
        return NeighborIndex(np.where(kept[:, None], self.points, np.nan), self.metric)

    @property
    def nbytes(self) -> int:
        """About how much memory it holds: a search may copy the vectors, and adds its links."""
        return 2 * self._sites.nbytes + self._members.nbytes + self._search.link_bytes * len(self._sites)

    def to_arrays(self) -> dict[str, AnyArray]:
        """Flat arrays from which `from_arrays` quickly makes an index that gives the same answers."""
        return {
            "shape": np.array([self.n_points, self.n_dimensions]),
            "sites": self._sites.ravel(),
            "members": self._members,
            "starts": self._starts,
            "search": self._search.saved(),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, AnyArray], metric: MetricName) -> Self:
        index, starts = cls.__new__(cls), arrays["starts"]
        sites = arrays["sites"].reshape(len(starts) - 1, -1)
        search = restore_search(sites, arrays["search"])
        index._adopt(metric, arrays["shape"].tolist(), sites, arrays["members"], starts, search)
        return index

    def query(self, points: ArrayLike, k: int, *, threads: int = 1) -> tuple[Ints, Floats]:
        """A row for each point: its `k` nearest, or all if there are fewer, and their rising distances.

        The row of a point with a NaN holds -1 and infinity.
        """
        rows, k = _as_rows(points), min(_at_least_one(k), len(self._members))
        if rows.shape[1] != self.n_dimensions:
            raise ProblemError(f"points has {rows.shape[1]} columns, but the index has {self.n_dimensions}.")
        if len(rows) * k <= _BLOCK_CELLS and not np.count_nonzero(np.isnan(rows)):
            return self._query(rows, k, threads)
        found, distances = _nobody(len(rows), k)
        for block in _split(np.flatnonzero(~np.isnan(rows).any(axis=1)), k):
            found[block], distances[block] = self._query(rows[block], k, threads)
        return found, distances

    def among_themselves(self, k: int, *, threads: int = 1, check: Check = go_on) -> tuple[Ints, Floats]:
        """Like `query` for the index's own points, none of which is its own neighbor."""
        k = min(_at_least_one(k), len(self._members) - 1)
        found, distances = _nobody(self.n_points, k)
        # A search takes longer in more dimensions, and `check` must not wait for long.
        effort = max(1, min(self.n_dimensions, 2 * TREE_DIMENSIONS) ** 2 // 4)
        for block in _split(self._search.order(), (k + 1) * effort):
            check()
            near, chords = self._sites_around(block, min(k + 1, len(self._sites)), threads)
            site = np.repeat(np.arange(len(block)), self._counts[block])
            for part in _split(np.arange(len(site)), k + 1):
                rank = part - np.searchsorted(site, site[part])
                points = self._members[self._starts[block[site[part]]] + rank]
                # Each member of a site takes those that follow it in a ring, so a crowd has no hub.
                others, lengths = self._members_of(near[site[part]], chords[site[part]], k + 1, rank)
                found[points], distances[points] = others[:, 1:], lengths[:, 1:]
        return found, distances

    def _query(self, rows: Floats, k: int, threads: int) -> tuple[Ints, Floats]:
        vectors = METRICS[self.metric].embed(rows)
        return self._members_of(*self._search.nearest(vectors, min(k, len(self._sites)), threads), k)

    def _sites_around(self, sites: Longs, k: int, threads: int) -> tuple[Longs, Floats]:
        """The nearest sites to each, with itself first even where the search missed it or met a tie."""
        near, chords = self._search.nearest(self._sites[sites], k, threads)
        for row in np.flatnonzero(near[:, 0] != sites):
            others = np.flatnonzero(near[row] != sites[row])[: k - 1]
            near[row], chords[row] = [sites[row], *near[row, others]], [0.0, *chords[row, others]]
        return near, chords

    def _members_of(
        self, sites: Longs, chords: Floats, k: int, rank: Longs | None = None
    ) -> tuple[Ints, Floats]:
        """The first `k` points of each row of sites, going round each site from its member `rank`."""
        distances = METRICS[self.metric].distance(chords)
        if len(self._sites) == len(self._members):
            return self._members[sites], distances
        counts = self._counts[sites]
        before = counts.cumsum(axis=1) - counts
        taken = np.minimum(np.maximum(k - before, 0), counts).ravel()
        cell = np.arange(len(taken)).repeat(taken).reshape(-1, k)
        turn = np.arange(k) - before.take(cell)
        if rank is not None:
            turn = (turn + rank[:, None]) % counts.take(cell)
        return self._members[self._starts[sites.take(cell)] + turn], distances.take(cell)


def _as_rows(points: ArrayLike) -> Floats:
    rows = np.asarray(points, np.float64)
    if rows.ndim != 2 or not rows.shape[1]:
        raise ProblemError(f"points has shape {rows.shape}; it must have a row for each point.")
    if np.count_nonzero(huge := np.abs(rows) > _MAX_MAGNITUDE):
        at = np.argwhere(huge)[0]
        raise ProblemError(f"points{at.tolist()} is {rows[tuple(at)]}; it must be within {_MAX_MAGNITUDE:g}.")
    return rows


def _at_least_one(k: int) -> int:
    if k < 1:
        raise ProblemError(f"k is {k}; it must be 1 or more.")
    return k


def _nobody(n_rows: int, k: int) -> tuple[Ints, Floats]:
    return np.full((n_rows, k), NOBODY, np.int32), np.full((n_rows, k), np.inf)


def _split(rows: Longs, width: int) -> list[Longs]:
    return [rows[at] for at in blocks(len(rows), max(1, _BLOCK_CELLS // width))]


def _group(vectors: Floats) -> tuple[Floats, Longs, Longs]:
    """The distinct vectors; the rows, grouped by those; and where each group starts."""
    # Adding zero makes -0.0 into 0.0, so that equal vectors are equal bytes.
    rows = np.ascontiguousarray(vectors + 0.0)
    keys = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    members = np.argsort(keys, kind="stable")
    rows = rows[members]
    starts = np.flatnonzero(np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1), [True]]))
    return rows[starts[:-1]], members, starts
