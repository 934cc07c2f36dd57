"""What a penalty provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from numba import types
from numpy.typing import ArrayLike

from solver.arrays import Floats, Ints
from solver.graphs.network import Network
from solver.kernels.jit import address_of, inline
from solver.kernels.pointers import DOUBLES, SINGLES

# project(count, width, constant, trial, factor, capacity, stiffness, slack, wants_slack); see `Penalty`.
_PROJECT = types.void(
    types.intp, types.intp, types.float64, DOUBLES, DOUBLES, DOUBLES, DOUBLES, SINGLES, types.boolean
)
_LEAST_SLACK = 1e-37


class EdgeTerms(NamedTuple):
    """The edge side of the objective and of its duality gap."""

    value: float
    gap: float
    # By how much the flow exceeds the capacities: in all, and at worst relative to one.
    overflow: float = 0.0
    worst_overflow: float = 0.0


class Projection(NamedTuple):
    address: int
    constant: float


class Penalty(ABC):
    # Whether it makes neighbors exactly equal.
    fuses: ClassVar[bool] = True
    is_convex: ClassVar[bool] = True
    # Whether it is a sum over the parameters.
    is_separable: ClassVar[bool] = False
    # Whether `|d|_2^2` is a term of it, so that an edge pulls harder the further its ends are apart.
    has_square: ClassVar[bool] = False

    @abstractmethod
    def evaluate(self, network: Network, x: Floats, flow: Floats) -> EdgeTerms: ...

    @abstractmethod
    def project(self) -> Callable[..., None]:
        """A Numba-compilable routine that takes the dual step on `count` edges.

        It gets their rows of `trial`, the flow plus half the stiffness times the difference, and their
        squared lengths in `factor`. The new flow is `factor` times `trial` as it leaves them. If asked, it
        writes `slack`.
        """

    @abstractmethod
    def place(
        self, x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike
    ) -> tuple[Floats, Ints]:
        """Like `weber`, the point with the least weighted penalty to each new node's neighbors."""

    def projection(self) -> Projection:
        return Projection(address_of(self.project(), _PROJECT), 0.0)

    def flow_per_capacity(self, distance: float) -> float:
        """What an edge of capacity 1 carries when its ends are `distance` apart."""
        return 1.0


@inline
def slack_of(spare: float, capacity: float) -> float:
    return max(spare, _LEAST_SLACK) if spare > 0 else -capacity
