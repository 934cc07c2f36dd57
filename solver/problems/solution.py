"""What a solve reports."""

from dataclasses import dataclass, field
from enum import StrEnum

from solver.arrays import Floats, Ints
from solver.problems.costs.base import NodeCost


class StopReason(StrEnum):
    converged = "converged"
    time_limit = "time_limit"
    cancelled = "cancelled"
    # Floating point or bad scaling keeps the gap above the tolerance.
    stalled = "stalled"


@dataclass(frozen=True)
class Progress:
    fraction: float
    gap: float | None
    iterations: int


@dataclass(frozen=True, eq=False)
class Memory:
    """What a method learned beside its answer. It helps warm starts where the problem's cost is `origin`."""

    origin: NodeCost
    cost: NodeCost
    stiffness: Floats


@dataclass(frozen=True, eq=False)
class Start:
    """A point to start from, in the form of a `Solution`'s. Rows of `x` that are NaN are not known."""

    x: Floats
    flow: Floats | None = None
    memory: Memory | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """`x` has a row per node: slopes then intercept, or one value per target column.

    A node with no label in its component has NaN parameters and cluster -1. Clusters are numbered by
    falling size, then by their first node. `gap` is a proven bound on `(objective - optimum) / objective`,
    whatever the `stop_reason`, and None if the penalty is not convex. `flow` is the dual variable of each
    edge, from source to target; after a solve on shards it has no rows.
    """

    x: Floats = field(repr=False)
    clusters: Ints = field(repr=False)
    flow: Floats = field(repr=False)
    lam: float
    n_clusters: int
    objective: float
    gap: float | None
    iterations: int
    method: str
    stop_reason: StopReason
    low: Floats | None = field(default=None, repr=False)
    high: Floats | None = field(default=None, repr=False)
    memory: Memory | None = field(default=None, repr=False)

    @property
    def converged(self) -> bool:
        return self.stop_reason is StopReason.converged
