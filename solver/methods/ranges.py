"""The range of equally optimal values of each node, for one value per node.

Given an optimal flow, each labeled node has a range of its own, which is one value unless its loss is straight
there. The optima are exactly the `x` within those that do not fall along any arc with room. So a node's least
value is the highest lower end that reaches it through such arcs, and its greatest the lowest upper end that it
reaches. Neither depends on which optimal flow was found.
"""

import numpy as np

from solver.arrays import Flags, Floats, Indices, Longs
from solver.graphs.network import Network
from solver.kernels.jit import kernel
from solver.methods.maxflow import CAN_RECEIVE, CAN_SEND, NODE, Arcs, open_flags
from solver.methods.piece_value import Slopes, own_ranges, resolution

# An arc that is full to within rounding counts as full.
_FULL = 1 - 1e-10


def optimal_ranges(
    network: Network, arcs: Arcs, slopes: Slopes, x: Floats, labeled: Flags, least_change: float
) -> tuple[Floats, Floats]:
    rising = _rising(x, labeled)
    _join_ties(x, rising, max(least_change, resolution(slopes, x)))
    low, high = own_ranges(slopes, x)
    pinned = labeled & (low == high)
    if pinned.all():
        return x, x
    _reopen(network, arcs)
    by_low, by_high = (rising if end is x else _rising(end, labeled) for end in (low, high))
    return _flood(arcs, low, pinned, by_low[::-1].copy(), CAN_SEND), _flood(
        arcs, high, pinned, by_high, CAN_RECEIVE
    )


def _rising(values: Floats, included: Flags) -> Longs:
    nodes = np.flatnonzero(included)
    return nodes[np.argsort(values[nodes])]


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
def _flood(arcs: Arcs, x: Floats, pinned: Flags, sources: Longs, direction: int) -> Floats:
    """Give each node that is not pinned the value of the first source that reaches it."""
    values, is_reached = x.copy(), pinned.copy()
    queue: Indices = np.empty(len(x) + 1, np.uint32)
    for source in sources:
        if is_reached[source] and not pinned[source]:
            continue
        queue[0], is_reached[source], done, n_queued = source, True, 0, 1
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
