"""What the two passes of a sweep share."""

from typing import NamedTuple

from solver.arrays import Floats, Longs, Singles
from solver.graphs.network import Network
from solver.methods.stiffness import StiffnessLimits
from solver.problems.penalties.base import Projection


class Parts(NamedTuple):
    """Part `k` owns the nodes from `nodes[k]` and the edges from `edges[k]`.

    It has private rows for the nodes from `low[k]` to `high[k]`, which include its own and the ends of its
    edges, and adds its edges' pull on node `i` to row `offset[k] + i`.
    """

    nodes: Longs
    edges: Longs
    low: Longs
    high: Longs
    offset: Longs


class Sweep(NamedTuple):
    network: Network
    parts: Parts
    projection: Projection
    stiffness: Floats
    firmness: Floats
    # A row (a, b, c) per step. The last step writes over the start.
    blend: Floats
    x_start: Floats
    x: Floats
    flow_start: Floats
    flow: Floats
    pull: Floats
    slack: Singles
    # The last step tunes the stiffness within these limits.
    limits: StiffnessLimits
