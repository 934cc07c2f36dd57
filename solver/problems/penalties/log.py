import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solver import checks
from solver.arrays import Floats, Ints
from solver.graphs.network import Network
from solver.kernels.jit import inline
from solver.kernels.pointers import Pointer
from solver.problems.penalties.base import EdgeTerms, Penalty, Projection, slack_of
from solver.problems.penalties.weber import Neighborhoods

_PLACING_ROUNDS = 100


@dataclass(frozen=True)
class Log(Penalty):
    """`log(1 + |d|_2 / epsilon)`, not convex: clusters hardly pull on each other (Hallac et al.)."""

    epsilon: float

    is_convex = False

    def __post_init__(self) -> None:
        checks.positive("epsilon", self.epsilon)

    def evaluate(self, network: Network, x: Floats, flow: Floats) -> EdgeTerms:
        return EdgeTerms(float(network.capacity @ np.log1p(network.lengths(x) / self.epsilon)), math.inf)

    def project(self) -> Callable[..., None]:
        return _meet_or_part

    def projection(self) -> Projection:
        return super().projection()._replace(constant=float(self.epsilon))

    def flow_per_capacity(self, distance: float) -> float:
        return 1 / (self.epsilon + distance)

    def tangent_capacity(self, network: Network, x: Floats) -> Floats:
        """The capacities of the `l2` penalty that touches this one from above at `x`."""
        return network.capacity / (self.epsilon + network.lengths(x))

    def place(
        self, x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike
    ) -> tuple[Floats, Ints]:
        """A local minimum, by reweighting from the Weber point.

        The global one is mostly the model of a single close neighbor, which predicts worse.
        """
        around = Neighborhoods.of(x, indptr, neighbors, weights)
        placed = around.medians()
        owner = np.repeat(np.arange(len(placed)), np.diff(around.starts))
        is_moving = np.ones(len(placed), np.bool_)
        for _ in range(_PLACING_ROUNDS):
            lengths = np.linalg.norm(around.points - placed[owner], axis=1)
            tangent = around.weights * is_moving[owner] / (1 + lengths / self.epsilon)
            moved = around._replace(weights=tangent).medians()
            is_moving = np.linalg.norm(moved - placed, axis=1) > 1e-9 * self.epsilon
            if not is_moving.any():
                break
            placed[is_moving] = moved[is_moving]
        return around.matched(placed)


def _meet_or_part(
    count: int,
    _width: int,
    epsilon: float,
    _trial: Pointer,
    factor: Pointer,
    capacity: Pointer,
    stiffness: Pointer,
    slack: Pointer,
    wants_slack: bool,
) -> None:
    for k in range(count):
        share = _approach(2 * np.sqrt(factor[k]) / stiffness[k], capacity[k] / stiffness[k], epsilon)
        factor[k] = 2 * share
        if wants_slack:
            slack[k] = slack_of(capacity[k] * (share == 0.5), capacity[k])


@inline
def _approach(apart: float, capacity: float, epsilon: float) -> float:
    """The paper's edge step: the share `t` of their distance by which an edge's two copies each move."""
    discriminant = (apart + epsilon) ** 2 - 8 * capacity
    if discriminant < 0 or apart == 0:
        return 0.5
    share = min(2 * capacity / (apart * (apart + epsilon + math.sqrt(discriminant))), 0.5)
    cost = capacity * math.log1p(apart * (1 - 2 * share) / epsilon) + (apart * share) ** 2
    return share if cost < apart * apart / 4 else 0.5
