from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from solver.arrays import Floats, Ints
from solver.graphs.network import Network
from solver.kernels.jit import kernel
from solver.kernels.pointers import Pointer
from solver.problems.penalties.base import EdgeTerms, Penalty, slack_of
from solver.problems.penalties.weber import neighbor_mean


@dataclass(frozen=True)
class Laplacian(Penalty):
    """`|d|_2^2`: parameters vary smoothly, and there are no clusters."""

    fuses = False
    is_separable = True
    has_square = True

    def evaluate(self, network: Network, x: Floats, flow: Floats) -> EdgeTerms:
        return EdgeTerms(*_evaluate(network, x, flow))

    def project(self) -> Callable[..., None]:
        return _damp

    def place(
        self, x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike
    ) -> tuple[Floats, Ints]:
        """The weighted mean."""
        return neighbor_mean(x, indptr, neighbors, weights)

    def flow_per_capacity(self, distance: float) -> float:
        return 2 * distance


def _damp(
    count: int,
    _width: int,
    _constant: float,
    _trial: Pointer,
    factor: Pointer,
    capacity: Pointer,
    stiffness: Pointer,
    slack: Pointer,
    wants_slack: bool,
) -> None:
    for k in range(count):
        factor[k] = capacity[k] / (capacity[k] + 0.25 * stiffness[k])
    # No flow is too much, and the heaviest edges carry a change of it most cheaply.
    for k in range(count if wants_slack else 0):
        slack[k] = slack_of(capacity[k], capacity[k])


@kernel
def _evaluate(network: Network, x: Floats, flow: Floats) -> tuple[float, float]:
    value = gap = 0.0
    for e in range(len(flow)):
        u, v, capacity = network.source[e], network.target[e], network.capacity[e]
        squares = misfit = 0.0
        for j in range(x.shape[1]):
            difference = x[u, j] - x[v, j]
            squares += difference * difference
            misfit += (flow[e, j] - 2 * capacity * difference) ** 2
        value += capacity * squares
        gap += misfit / (4 * capacity)
    return value, gap
