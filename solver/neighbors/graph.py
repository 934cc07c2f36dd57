"""The k-nearest-neighbor graph of a set of points, with weights that adapt to their scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from solver import checks
from solver.arrays import Flags, Floats, Ints, Longs
from solver.errors import ProblemError
from solver.graphs.graph import Graph
from solver.neighbors.bridges import shortest_links
from solver.neighbors.index import NOBODY, NeighborIndex
from solver.neighbors.search import Check, go_on

# New nodes' neighbors as `weber` takes them: indptr, neighbors, weights.
Around = tuple[Longs, Ints, Floats]

# If more new nodes than this share have too few spares, the neighbors are searched anew.
_SHORT_SHARE = 0.02


def closeness(distances: Floats, scale: float) -> Floats:
    """The weight of an edge: 1 at no distance, and a half at `scale`."""
    return scale / (scale + distances)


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

    @classmethod
    def of(
        cls, index: NeighborIndex, k: int, spare: int = 0, *, threads: int = 1, check: Check = go_on
    ) -> Self:
        if k < 1 or spare < 0:
            raise ProblemError(f"k is {k} and spare is {spare}; they must be at least 1 and 0.")
        indices, distances = index.among_themselves(k + spare, threads=threads, check=check)
        nearest = distances[:, :k]
        apart = nearest[(nearest > 0) & (nearest < np.inf)]
        scale = float(np.median(apart, overwrite_input=True)) if len(apart) else index.spacing()
        return cls(indices, distances, k, scale, index)

    def joined(self, check: Check = go_on) -> Self:
        """With the shortest links that make its graph one piece."""
        source, target, lengths = shortest_links(self.index, self.graph(), check)
        return replace(self, bridges=Graph(len(self.indices), source, target, self.weights(lengths)))

    def sites(self) -> Ints:
        """A number for each point, which those at the same place share."""
        points = self.index.points
        is_alone = ~(self.distances[:, :1] == 0).any(axis=1)
        site = np.arange(len(points), dtype=np.int32)
        site[~is_alone] = len(points) + np.unique(points[~is_alone], axis=0, return_inverse=True)[1]
        return site

    def weights(self, distances: Floats) -> Floats:
        return closeness(distances, self.scale)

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
        once = order[np.diff(pairs[order], prepend=-1) > 0]
        source, target = np.divmod(pairs[once], n_points)
        return Graph(n_points, source, target, weights[once])

    def around(self, nodes: ArrayLike, keep: ArrayLike | None = None) -> Around:
        """The `k` nearest kept neighbors of each node."""
        rows = checks.node_indices("nodes", nodes, len(self.indices))
        others = self.indices[rows]
        counts = self._mask(keep)[others] & (others != NOBODY)
        counts &= counts.cumsum(axis=1, dtype=np.int32) <= self.k
        indptr = np.concatenate([[0], counts.sum(axis=1).cumsum()])
        return indptr, others[counts], self.weights(self.distances[rows][counts])

    def without(self, gone: Flags, new: Ints) -> tuple[Graph, Around]:
        """The graph of the other points, and the neighbors that the nodes `new` would find in it."""
        around, is_placed = self.around(new, ~gone), self.index.is_placed
        k = min(self.k, int(np.count_nonzero(is_placed & ~gone)))
        if np.mean((np.diff(around[0]) < k) & is_placed[new]) <= _SHORT_SHARE:
            return self.graph(~gone), around
        rest = replace(self.of(self.index.only(~gone), self.k), scale=self.scale, bridges=self.bridges)
        nearest, distances = rest.index.query(self.index.points[new], k)
        found = nearest != NOBODY
        indptr = np.concatenate([[0], found.sum(axis=1).cumsum()])
        return rest.graph(~gone), (indptr, nearest[found], self.weights(distances[found]))

    def _mask(self, keep: ArrayLike | None) -> Flags:
        mask = np.ones(len(self.indices), np.bool_) if keep is None else np.asarray(keep)
        if mask.dtype != np.bool_ or mask.shape != (len(self.indices),):
            raise ProblemError(f"keep must be {len(self.indices)} booleans, one for each point.")
        return mask
