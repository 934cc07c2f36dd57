"""A graph divided into clusters, as the flow test sees it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from solver.arrays import Flags, Floats, Ints, Longs
from solver.graphs import forest
from solver.graphs.network import Network, contract


@dataclass(frozen=True, eq=False)
class Partition:
    """`inner` has the edges inside clusters. `pull` is each node's weight of edges to other clusters."""

    inner: Network
    pull: Floats
    cluster: Ints
    n_clusters: int
    labeled: Flags

    @classmethod
    def of(cls, network: Network, cluster: Ints, labeled: Flags) -> Partition:
        """Nodes at cluster -1 are left out, with their edges."""
        kept = cluster >= 0
        network, cluster = induced(network, kept), cluster[kept]
        crossing = cluster[network.source] != cluster[network.target]
        inner, boundary = only_edges(network, ~crossing), only_edges(network, crossing)
        return cls(inner, degrees(boundary), cluster, int(cluster.max()) + 1, labeled[kept])

    @cached_property
    def pieces(self) -> tuple[Ints, int]:
        """The connected parts of all clusters, and their number."""
        return components(self.inner)

    def count(self, nodes: Flags | slice = slice(None)) -> Longs:
        """How many of these nodes each cluster has."""
        return np.bincount(self.cluster[nodes], minlength=self.n_clusters)


def components(network: Network) -> tuple[Ints, int]:
    return forest.connected_sets(network, np.ones(len(network.source), np.bool_))


def only_edges(network: Network, edges: Flags) -> Network:
    return Network(network.n_nodes, network.source[edges], network.target[edges], network.capacity[edges])


def induced(network: Network, nodes: Flags) -> Network:
    """The edges among `nodes`, which are numbered anew in their order."""
    number = np.where(nodes, np.cumsum(nodes) - 1, -1).astype(np.int32)
    return contract(network, number, int(nodes.sum())).coarse


def degrees(network: Network) -> Floats:
    total = np.zeros(network.n_nodes)
    for end in (network.source, network.target):
        total += np.bincount(end, network.capacity, network.n_nodes)
    return total


def ties_beyond(network: Network, nodes: Flags) -> Floats:
    """For each of `nodes`, the weight of its edges to nodes that are not among them."""
    return degrees(only_edges(network, nodes[network.source] != nodes[network.target]))[nodes]


def adjacency(network: Network) -> sparse.csr_array:
    ends = network.source.view(np.int32), network.target.view(np.int32)
    half = sparse.csr_array((network.capacity, ends), shape=(network.n_nodes, network.n_nodes))
    return half + half.T
