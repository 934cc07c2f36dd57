from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solver.arrays import Floats, Ints
from solver.graphs.network import Network
from solver.kernels.jit import kernel
from solver.kernels.pointers import Pointer
from solver.problems.penalties.base import EdgeTerms, Penalty, slack_of
from solver.problems.penalties.weber import weber


@dataclass(frozen=True)
class L2(Penalty):
    """`|d|_2`, the Network Lasso of Hallac, Leskovec and Boyd; total variation for scalars."""

    def evaluate(self, network: Network, x: Floats, flow: Floats) -> EdgeTerms:
        return EdgeTerms(*_evaluate(network, x, flow))

    def project(self) -> Callable[..., None]:
        return _onto_balls

    def place(
        self, x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike
    ) -> tuple[Floats, Ints]:
        return weber(x, indptr, neighbors, weights)


def _onto_balls(
    count: int,
    _width: int,
    _constant: float,
    _trial: Pointer,
    factor: Pointer,
    capacity: Pointer,
    _stiffness: Pointer,
    slack: Pointer,
    wants_slack: bool,
) -> None:
    for k in range(count if wants_slack else 0):
        slack[k] = slack_of(capacity[k] - np.sqrt(factor[k]), capacity[k])
    for k in range(count):
        ratio = capacity[k] / np.sqrt(factor[k])
        factor[k] = ratio if ratio < 1.0 else 1.0


@kernel
def _evaluate(network: Network, x: Floats, flow: Floats) -> tuple[float, float, float, float]:
    value = gap = overflow = worst = 0.0
    for e in range(len(flow)):
        u, v, capacity = network.source[e], network.target[e], network.capacity[e]
        distance = work = strength = 0.0
        for j in range(x.shape[1]):
            difference = x[u, j] - x[v, j]
            distance += difference * difference
            work += difference * flow[e, j]
            strength += flow[e, j] * flow[e, j]
        cost = capacity * np.sqrt(distance)
        value += cost
        gap += cost - work
        if strength > capacity * capacity * (1 + 1e-14):
            excess = np.sqrt(strength) - capacity
            overflow += excess
            worst = max(worst, excess / capacity)
    return value, gap, overflow, worst
