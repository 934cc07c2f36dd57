"""Means over a node's rows and over its neighbors, as sparse matrices."""

import numpy as np
from scipy import sparse

from solver.arrays import Floats, Ints, Longs, group_sums
from solver.graphs.graph import Graph


def over_rows(node: Ints | Longs, n_nodes: int) -> sparse.csr_array:
    return _shares(node, np.arange(len(node)), np.ones(len(node)), (n_nodes, len(node)))


def over_neighbors(graph: Graph) -> sparse.csr_array:
    """By the edges' weights."""
    tails, heads = np.append(graph.source, graph.target), np.append(graph.target, graph.source)
    return _shares(tails, heads, np.tile(graph.weight, 2), (graph.n_nodes, graph.n_nodes))


def _shares(
    rows: Ints | Longs, columns: Ints | Longs, weights: Floats, shape: tuple[int, int]
) -> sparse.csr_array:
    """A row without any weight stays 0."""
    total = group_sums(weights, rows, shape[0])[rows]
    return sparse.csr_array((weights / np.where(total > 0, total, 1.0), (rows, columns)), shape=shape)
