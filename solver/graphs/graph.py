"""The caller's graph."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from solver import checks
from solver.arrays import Ints
from solver.errors import ProblemError


class Graph:
    """An undirected graph on nodes `0 .. n_nodes - 1`. A larger weight means more alike.

    Each listed edge counts once in the objective, so a repeated pair adds up. Self-loops and zero
    weights have no effect.
    """

    def __init__(self, n_nodes: int, source: ArrayLike, target: ArrayLike, weight: ArrayLike | None = None):
        self.n_nodes = int(n_nodes)
        self.source = checks.node_indices("source", source, self.n_nodes)
        self.target = checks.node_indices("target", target, self.n_nodes)
        if len(self.source) != len(self.target):
            raise ProblemError(f"source has {len(self.source)} entries and target has {len(self.target)}.")
        self.weight = checks.weights(
            "weight", np.ones(self.n_edges) if weight is None else weight, self.n_edges
        )

    @classmethod
    def from_adjacency(cls, adjacency: Any) -> Graph:
        """From a square SciPy sparse or dense matrix. Of entries (i, j) and (j, i), the larger counts."""
        matrix = sparse.csr_array(adjacency, dtype=np.float64)
        if matrix.shape[0] != matrix.shape[-1] or matrix.ndim != 2:
            raise ProblemError(f"The adjacency matrix has shape {matrix.shape}; it must be square.")
        checks.weights("adjacency.data", matrix.data, len(matrix.data))
        upper = sparse.triu(matrix.maximum(matrix.T), k=1, format="coo")
        return cls(matrix.shape[0], upper.row, upper.col, upper.data)

    def components(self) -> Ints:
        """A number from 0 for each node, which those that listed edges connect share."""
        edges = np.ones(self.n_edges, np.bool_), (self.source, self.target)
        found: Ints = csgraph.connected_components(sparse.coo_array(edges, (self.n_nodes,) * 2), False)[1]
        return found

    @property
    def n_edges(self) -> int:
        return len(self.source)
