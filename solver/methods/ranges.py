"""The range of equally optimal values of each node, for one value per node.

Labeled nodes have one optimal value. Given an optimal flow, the other optima are exactly the `x` that do not
fall along any arc with room. So a node's least value is the highest label that reaches it through such arcs,
and its greatest the lowest label that it reaches. Neither depends on which optimal flow was found.
"""

import numpy as np

from solver.arrays import Flags, Floats, Indices, Longs
from solver.graphs.network import Network
from solver.kernels.jit import kernel
from solver.methods.maxflow import CAN_RECEIVE, CAN_SEND, NODE, Arcs, open_flags

# An arc that is full to within rounding counts as full.
_FULL = 1 - 1e-10


def optimal_ranges(
    network: Network, arcs: Arcs, x: Floats, labeled: Flags, resolution: float
) -> tuple[Floats, Floats]:
    rising = np.flatnonzero(labeled)
    rising = rising[np.argsort(x[rising])]
    _join_ties(x, rising, resolution)
    if len(rising) == len(x):
        return x, x
    _reopen(network, arcs)
    return _flood(arcs, x, labeled, rising[::-1].copy(), CAN_SEND), _flood(
        arcs, x, labeled, rising, CAN_RECEIVE
    )


@kernel
def _join_ties(x: Floats, rising: Longs, resolution: float) -> None:
    """Values that only rounding tells apart would make the clusters depend on the order of the work."""
    first = x[rising[0]]
    for node in rising:
        if x[node] - first > resolution:
            first = x[node]
        x[node] = first


@kernel
def _reopen(network: Network, arcs: Arcs) -> None:
    for e in range(len(network.source)):
        arc, full = arcs.of_edge[e], _FULL * network.capacity[e]
        arcs.head[arc] = network.target[e] | open_flags(arcs.load[arc, 0], full)
        arcs.head[arcs.twin[arc]] = network.source[e] | open_flags(-arcs.load[arc, 0], full)


@kernel
def _flood(arcs: Arcs, x: Floats, labeled: Flags, sources: Longs, direction: int) -> Floats:
    """Give each unlabeled node the value of the first source that reaches it."""
    values, is_reached = x.copy(), labeled.copy()
    queue: Indices = np.empty(len(x) + 1, np.uint32)
    for source in sources:
        queue[0], done, n_queued = source, 0, 1
        while done < n_queued:
            node = queue[np.uint32(done)]
            done += 1
            values[node] = x[source]
            for arc in range(arcs.starts[node], arcs.starts[node + 1]):
                other = arcs.head[arc] & NODE
                is_new = ((arcs.head[arc] & direction) != 0) & (not is_reached[other])
                is_reached[other] |= is_new
                queue[np.uint32(n_queued)] = other
                n_queued += is_new
    return values
