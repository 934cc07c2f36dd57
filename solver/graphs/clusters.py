"""Clusters: connected sets of nodes with identical parameters."""

import numpy as np

from solver.arrays import Flags, Floats, Ints
from solver.graphs import forest
from solver.graphs.network import Network
from solver.kernels.jit import kernel


def equal_sets(network: Network, x: Floats) -> tuple[Ints, int]:
    return forest.connected_sets(network, close_edges(network, x, 0.0))


@kernel
def close_edges(network: Network, x: Floats, distance: float) -> Flags:
    """The edges whose ends differ by at most `distance` in every parameter."""
    close = np.ones(len(network.source), np.bool_)
    for e in range(len(close)):
        for j in range(x.shape[1]):
            close[e] &= abs(x[network.source[e], j] - x[network.target[e], j]) <= distance
    return close


@kernel
def number_by_size(cluster: Ints, n_clusters: int) -> Ints:
    """Renumber from 0 by falling size, ties by first node. Nodes at -1 stay there."""
    size = np.zeros(n_clusters, np.uint32)
    for own in cluster:
        if own >= 0:
            size[own] += 1
    n_larger = np.zeros(len(cluster) + 1, np.int32)
    for own_size in size:
        n_larger[own_size - 1] += 1
    for k in range(len(cluster) - 1, -1, -1):
        n_larger[k] += n_larger[k + 1]
    rank = np.full(n_clusters, -1, np.int32)
    numbered = np.full(len(cluster), -1, np.int32)
    for node, own in enumerate(cluster):
        if own >= 0:
            if rank[own] < 0:
                rank[own] = n_larger[size[own]]
                n_larger[size[own]] += 1
            numbered[node] = rank[own]
    return numbered
