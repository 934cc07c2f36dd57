"""Distances along a graph's edges, where a light edge is a long one."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from solver.arrays import Floats, Ints
from solver.graphs.graph import Graph


class Ruler(NamedTuple):
    """An edge of weight `w` is `unit / w ** (1 / decay) - offset` long, and a typical one about 1."""

    unit: float
    offset: float
    decay: float = 1.0

    @classmethod
    def of(cls, graph: Graph, decay: float | None) -> Ruler:
        """A graph that was built from places has a `decay`."""
        if decay is not None:
            # The inverse of `closeness`, but that no edge is quite without length.
            return cls(1.0, 0.999, decay)
        weights = graph.weight[graph.weight > 0]
        return cls(float(np.median(weights)) if len(weights) else 1.0, 0.0)

    def lengths(self, weights: Floats) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            return np.asarray(self.unit / weights ** (1 / self.decay) - self.offset)


class Distances:
    def __init__(self, graph: Graph, ruler: Ruler) -> None:
        lengths = ruler.lengths(graph.weight)
        kept = np.isfinite(lengths)
        ends = graph.source[kept], graph.target[kept]
        self._lengths = sparse.csr_array((lengths[kept], ends), shape=(graph.n_nodes, graph.n_nodes))

    def to_nearest(self, sources: Ints) -> tuple[Floats, Ints]:
        """Each node's distance to the nearest of `sources`, and which that is. Negative where none is."""
        distance, _, source = csgraph.dijkstra(
            self._lengths, False, np.unique(sources), return_predecessors=True, min_only=True
        )
        return distance, source
