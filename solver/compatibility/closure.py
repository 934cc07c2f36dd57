"""The set of nodes whose excess is hardest to carry away: one minimum cut."""

import numpy as np

from solver.arrays import Flags, Floats, Longs
from solver.graphs.network import Network
from solver.kernels.jit import kernel
from solver.methods.maxflow import Arcs, Nodes, build_arcs, minimum_cut, new_nodes, new_scratch


def most_overloaded(network: Network, excess: Floats) -> Flags:
    """A set that maximizes its nodes' excess less the capacity of the edges that leave it."""
    nodes = new_nodes(excess.copy())
    _cut(build_arcs(network, np.zeros(len(network.source))), nodes, np.zeros(1, np.int64))
    return nodes.is_above


@kernel
def _cut(arcs: Arcs, nodes: Nodes, stop: Longs) -> None:
    minimum_cut(arcs, nodes, 0, len(nodes.excess), new_scratch(len(nodes.excess)), stop)
