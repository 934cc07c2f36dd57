from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solver import checks
from solver.arrays import Floats, Ints
from solver.graphs.network import Network
from solver.kernels.jit import kernel
from solver.kernels.pointers import Pointer
from solver.problems.penalties.base import EdgeTerms, Penalty, Projection, slack_of
from solver.problems.penalties.weber import Neighborhoods


@dataclass(frozen=True)
class Elastic(Penalty):
    """`|d|_2^2 + fusion |d|_2`: parameters vary smoothly, and neighbors that are nearly equal fuse."""

    fusion: float = 1.0

    has_square = True

    def __post_init__(self) -> None:
        checks.positive("fusion", self.fusion)

    def evaluate(self, network: Network, x: Floats, flow: Floats) -> EdgeTerms:
        return EdgeTerms(*_evaluate(network, x, flow, float(self.fusion)))

    def project(self) -> Callable[..., None]:
        return _damp_beyond_balls

    def projection(self) -> Projection:
        return super().projection()._replace(constant=float(self.fusion))

    def place(
        self, x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike
    ) -> tuple[Floats, Ints]:
        """Between the weighted mean and the Weber point."""
        around = Neighborhoods.of(x, indptr, neighbors, weights)
        return around.matched(around.medians(spring=2 / self.fusion))

    def flow_per_capacity(self, distance: float) -> float:
        return 2 * distance + self.fusion


def _damp_beyond_balls(
    count: int,
    _width: int,
    fusion: float,
    _trial: Pointer,
    factor: Pointer,
    capacity: Pointer,
    stiffness: Pointer,
    slack: Pointer,
    wants_slack: bool,
) -> None:
    for k in range(count if wants_slack else 0):
        slack[k] = slack_of(fusion * capacity[k] - np.sqrt(factor[k]), capacity[k])
    for k in range(count):
        inside, quarter = fusion * capacity[k] / np.sqrt(factor[k]), 0.25 * stiffness[k]
        damped = (capacity[k] + inside * quarter) / (capacity[k] + quarter)
        factor[k] = damped if inside < 1.0 else 1.0


@kernel
def _evaluate(network: Network, x: Floats, flow: Floats, fusion: float) -> tuple[float, float]:
    value = gap = 0.0
    for e in range(len(flow)):
        u, v, capacity = network.source[e], network.target[e], network.capacity[e]
        squares = work = strength = 0.0
        for j in range(x.shape[1]):
            difference = x[u, j] - x[v, j]
            squares += difference * difference
            work += difference * flow[e, j]
            strength += flow[e, j] * flow[e, j]
        cost = capacity * (squares + fusion * np.sqrt(squares))
        beyond = max(np.sqrt(strength) - fusion * capacity, 0.0)
        value += cost
        gap += cost + beyond * beyond / (4 * capacity) - work
    return value, gap
