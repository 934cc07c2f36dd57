from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solver.arrays import Floats, Ints
from solver.graphs.network import Network
from solver.kernels.jit import kernel
from solver.kernels.pointers import Pointer
from solver.problems.penalties.base import EdgeTerms, Penalty, slack_of
from solver.problems.penalties.weber import Neighborhoods


@dataclass(frozen=True)
class L1(Penalty):
    """`|d|_1`: each parameter fuses on its own."""

    is_separable = True

    def evaluate(self, network: Network, x: Floats, flow: Floats) -> EdgeTerms:
        return EdgeTerms(*_evaluate(network, x, flow))

    def project(self) -> Callable[..., None]:
        return _onto_boxes

    def place(
        self, x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike
    ) -> tuple[Floats, Ints]:
        """The weighted median of each parameter."""
        around = Neighborhoods.of(x, indptr, neighbors, weights)
        columns = (around._replace(points=column[:, None].copy()).medians() for column in around.points.T)
        return around.matched(np.hstack(list(columns)))


def _onto_boxes(
    count: int,
    width: int,
    _constant: float,
    trial: Pointer,
    factor: Pointer,
    capacity: Pointer,
    _stiffness: Pointer,
    slack: Pointer,
    wants_slack: bool,
) -> None:
    for k in range(count):
        most, largest = capacity[k], 0.0
        if factor[k] >= most * most or wants_slack:
            for here in range(k * width, (k + 1) * width):
                largest = max(largest, abs(trial[here]))
                trial[here] = min(max(trial[here], -most), most)
        factor[k] = 1.0
        if wants_slack:
            slack[k] = slack_of(most - largest, most)


@kernel
def _evaluate(network: Network, x: Floats, flow: Floats) -> tuple[float, float, float, float]:
    value = gap = overflow = worst = 0.0
    for e in range(len(flow)):
        u, v, capacity = network.source[e], network.target[e], network.capacity[e]
        for j in range(x.shape[1]):
            difference, excess = x[u, j] - x[v, j], abs(flow[e, j]) - capacity
            value += capacity * abs(difference)
            gap += capacity * abs(difference) - difference * flow[e, j]
            if excess > 1e-14 * capacity:
                overflow += excess
                worst = max(worst, excess / capacity)
    return value, gap, overflow, worst
