"""The k-nearest-neighbor graph of a set of points, with weights that adapt to their scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from solver import checks
from solver.arrays import Flags, Floats, Ints, Longs
from solver.cancellation import Check, go_on
from solver.errors import ProblemError
from solver.graphs.graph import Graph
from solver.neighbors.bridges import shortest_links
from solver.neighbors.falloff import Falloff
from solver.neighbors.index import NOBODY, NeighborIndex

# New nodes' neighbors as `weber` takes them: indptr, neighbors, weights.
Around = tuple[Longs, Ints, Floats]

# If more new nodes than this share have too few spares, the neighbors are searched anew.
_SHORT_SHARE = 0.02
_USUAL = Falloff()


@dataclass(frozen=True)
class Neighbors:
    """Row `i` of `indices` and `distances` holds point `i`'s nearest others: `k` of them, then the spares."""

    indices: Ints
    distances: Floats
    k: int
    # The median of the positive distances among the `k` nearest, or without any, between places.
    scale: float
    index: NeighborIndex
    # Further edges, which join the pieces of the graph.
    bridges: Graph | None = None
    falloff: Falloff = _USUAL

    @classmethod
    def of(
        cls, index: NeighborIndex, k: int, spare: int = 0, *, threads: int = 1, check: Check = go_on
    ) -> Self:
        if k < 1 or spare < 0:
            raise ProblemError(f"k is {k} and spare is {spare}; they must be at least 1 and 0.")
        indices, distances = index.among_themselves(k + spare, threads=threads, check=check)
        return cls(indices, distances, k, 1.0, index).with_k(k)

    def with_k(self, k: int) -> Self:
        """The others that it holds become spares."""
        nearest = self.distances[:, :k]
        apart = nearest[(nearest > 0) & (nearest < np.inf)]
        scale = float(np.median(apart, overwrite_input=True)) if len(apart) else self.index.spacing()
        return replace(self, k=k, scale=scale)

    def joined(self, check: Check = go_on) -> Self:
        """With the shortest links that make its graph one piece."""

        def nearest(askers: Longs, among: Flags) -> tuple[Ints, Floats]:
            found, apart = self.index.only(among).query(self.index.points[askers], 1)
            return found[:, 0], apart[:, 0]

        source, target, lengths = shortest_links(self.graph(), self.index.is_placed, nearest, check)
        return replace(
            self, bridges=Graph(len(self.indices), source, target, self.weights(lengths[:, None]).ravel())
        )

    def sites(self) -> Ints:
        """A number for each point, which those at the same place share."""
        points = self.index.points
        is_alone = ~(self.distances[:, :1] == 0).any(axis=1)
        site = np.arange(len(points), dtype=np.int32)
        site[~is_alone] = len(points) + np.unique(points[~is_alone], axis=0, return_inverse=True)[1]
        return site

    def weights(self, distances: Floats, counts: Flags | None = None) -> Floats:
        return self.falloff.weights(distances, self.scale, counts)

    def graph(self, keep: ArrayLike | None = None) -> Graph:
        """The union of the edges to each point's `k` nearest: each pair once, in order, lower end first.

        With the mask `keep`, the graph that the kept points alone would give, as far as the spares reach.
        """
        n_points = len(self.indices)
        kept = self._mask(keep)
        nodes = np.flatnonzero(kept)
        indptr, others, weights = self.around(nodes, kept)
        own = nodes.repeat(np.diff(indptr))
        if (bridges := self.bridges) is not None:
            stay = kept[bridges.source] & kept[bridges.target]
            own, others = np.append(own, bridges.source[stay]), np.append(others, bridges.target[stay])
            weights = np.append(weights, bridges.weight[stay])
        pairs = np.minimum(own, others) * n_points + np.maximum(own, others)
        order = np.argsort(pairs)
        starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
        source, target = np.divmod(pairs[order[starts]], n_points)
        # Two points may rank each other differently.
        return Graph(n_points, source, target, np.maximum.reduceat(weights[order], starts))

    def around(self, nodes: ArrayLike, keep: ArrayLike | None = None) -> Around:
        """The `k` nearest kept neighbors of each node."""
        rows = checks.node_indices("nodes", nodes, len(self.indices))
        others = self.indices[rows]
        counts = self._mask(keep)[others] & (others != NOBODY)
        counts &= counts.cumsum(axis=1, dtype=np.int32) <= self.k
        indptr = np.concatenate([[0], counts.sum(axis=1).cumsum()])
        return indptr, others[counts], self.weights(self.distances[rows], counts)[counts]

    def without(self, gone: Flags, new: Ints) -> tuple[Graph, Around]:
        """The graph of the other points, and the neighbors that the nodes `new` would find in it."""
        around, is_placed = self.around(new, ~gone), self.index.is_placed
        k = min(self.k, int(np.count_nonzero(is_placed & ~gone)))
        if np.mean((np.diff(around[0]) < k) & is_placed[new]) <= _SHORT_SHARE:
            return self.graph(~gone), around
        rest = replace(
            self.of(self.index.only(~gone), self.k),
            scale=self.scale,
            bridges=self.bridges,
            falloff=self.falloff,
        )
        nearest, distances = rest.index.query(self.index.points[new], k)
        found = nearest != NOBODY
        indptr = np.concatenate([[0], found.sum(axis=1).cumsum()])
        return rest.graph(~gone), (indptr, nearest[found], self.weights(distances)[found])

    def _mask(self, keep: ArrayLike | None) -> Flags:
        mask = np.ones(len(self.indices), np.bool_) if keep is None else np.asarray(keep)
        if mask.dtype != np.bool_ or mask.shape != (len(self.indices),):
            raise ProblemError(f"keep must be {len(self.indices)} booleans, one for each point.")
        return mask
