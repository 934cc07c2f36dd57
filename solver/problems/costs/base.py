"""What a method needs from the node side of the objective."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol, Self

from solver.arrays import Flags, Floats, Ints
from solver.graphs.halo import WHOLE, Halo
from solver.graphs.layout import Layout
from solver.kernels.jit import generic, kernel
from solver.kernels.simd import ONE, Shape

# A node without edges still needs a proximal weight; this share of its curvature hardly holds it back.
LEAST_WEIGHT = 1e-9


class Repair(Protocol):
    """The certificate's means of making a flow feasible."""

    @property
    def layout(self) -> Layout: ...

    def drain(self, excess: Floats, sinks: Flags) -> None:
        """Reroute the flow so that all `excess` of outflow moves, in place, to the `sinks`."""


class NodeGap(NamedTuple):
    """The node side of the duality gap is at most `gap`, plus `leftover` times the optimum's diameter."""

    gap: float
    leftover: float = 0.0


class NodeCost(ABC):
    """Convex, non-negative functions `f_i`, one per node, of padded parameter rows."""

    # Whether `minimizer` is exact, or only a good start.
    has_closed_form = True
    constant = 0.0

    @property
    @abstractmethod
    def labeled(self) -> Flags: ...

    @abstractmethod
    def contract(self, group: Ints, n_groups: int) -> NodeCost:
        """The sums over groups of nodes, up to a constant."""

    @abstractmethod
    def node_values(self, x: Floats) -> Floats:
        """Each `f_i(x_i)`, without its share of the `constant`."""

    @abstractmethod
    def residual(self, x: Floats, outflow: Floats) -> Floats:
        """A subgradient plus `outflow`: zero at an optimum. May overwrite `outflow`."""

    @abstractmethod
    def minimizer(self) -> Floats:
        """Each node's own fit; zero without labels."""

    @abstractmethod
    def curvature(self) -> Floats:
        """The scale of each node's second derivative."""

    @abstractmethod
    def proximal(self, weight: Floats) -> Any:
        """A NamedTuple with a static `prox` method; see `prox` below."""

    @abstractmethod
    def duality_gap(self, x: Floats, outflow: Floats, repair: Repair) -> NodeGap:
        """A bound on `sum of f_i(x_i) + f_i*(-g_i) + g_i . x_i`, with `g` the outflow after repair."""

    @abstractmethod
    def spread(self, x: Floats, objective: float, halo: Halo = WHOLE) -> tuple[float, float]:
        """`(a, b)` such that an optimum has diameter at most `a + b * sqrt(F(x) - F*)`."""

    def value(self, x: Floats) -> float:
        return float(self.node_values(x).sum()) + self.constant

    @property
    def work(self) -> int:
        """What a proximal step costs beyond a pass over the parameters, in numbers updated."""
        return 0

    def least_weight(self) -> Floats:
        """The least proximal weight at which each node's step is reliable."""
        return LEAST_WEIGHT * self.curvature()

    def coarse_model(self, x: Floats, group: Ints, n_groups: int) -> NodeCost:
        """Like `contract`, or a cheaper cost that agrees with it near `x`."""
        return self.contract(group, n_groups)

    def follow(self, x: Floats) -> None:
        """Bring the working state up to date after a `coarse_model` has moved `x`."""
        return

    def fork(self, x: Floats | None = None) -> Self:
        """A cost whose working state is its own: a copy of this one's, or fitted to `x`."""
        return self

    def respect_kinks(self, averaged: Floats, x: Floats, cluster: Ints, n_clusters: int) -> None:
        """Correct the clusters' means of `x` where averaging lost an exact zero or broke a constraint."""
        return


@generic
def prox(data: Any, shape: Shape, width: int, begin: int, end: int, rows: Floats) -> None:
    """Replace each row `r` from `begin` to `end` by `argmin f_i(x) + weight_i |x|^2 / 2 - r . x`."""


@kernel
def apply_prox(data: Any, rows: Floats) -> None:
    prox(data, ONE, rows.shape[1], 0, len(rows), rows)
