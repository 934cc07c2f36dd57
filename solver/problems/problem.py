"""What is to be minimized."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from solver import checks
from solver.arrays import Floats, pad
from solver.errors import ProblemError
from solver.graphs.graph import Graph
from solver.graphs.layout import Layout, lay_out
from solver.problems.costs.base import NodeCost
from solver.problems.losses import Loss, Squared
from solver.problems.penalties import L2, Penalty
from solver.problems.rows import Rows


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything in the objective but lambda:

        F(x) = loss_weight * SUM over rows            weight * loss(row, x_node)
             +               SUM over labeled nodes   ridge |slopes|_2^2 + l1 |slopes|_1 + group |x_node|_2
             + lambda      * SUM over edges           weight * penalty(x_source - x_target)

    with every parameter within `bounds`. It keeps what does not depend on lambda, so solving it again
    is cheaper. Leave its arrays unchanged.
    """

    graph: Graph
    rows: Rows
    loss: Loss = field(default_factory=Squared)
    penalty: Penalty = field(default_factory=L2)
    ridge: float = 0.0
    loss_weight: float = 1.0
    l1: float = 0.0
    group: float = 0.0
    bounds: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        checks.node_indices("node", self.rows.node, self.graph.n_nodes)
        for name in ("ridge", "l1", "group"):
            checks.non_negative(name, getattr(self, name))
        checks.positive("loss_weight", self.loss_weight)
        if self.bounds is not None:
            checks.interval("bounds", self.bounds)
        self.loss.check(self)
        offset, n_outputs = self.rows.offset, self.loss.encode(self.rows.target[:1]).shape[1]
        if offset is not None and offset.shape[1] != n_outputs:
            raise ProblemError(
                f"offset has {offset.shape[1]} columns, but this loss has {n_outputs} outputs."
            )

    @property
    def has_kinks(self) -> bool:
        """Whether a node term other than the ridge is at work."""
        return bool(self.group or self.bounds is not None or (self.l1 and self.rows.n_features))

    def with_penalty(self, penalty: Penalty) -> Problem:
        """The same problem under another penalty, sharing all that has been prepared."""
        other = copy(self)
        vars(other)["penalty"] = penalty
        return other

    def on_same_nodes(self, **changes: Any) -> Problem:
        """Like `replace`, for changes that keep the graph and the rows' nodes, and so the layout."""
        other = replace(self, **changes)
        vars(other)["layout"] = self.layout
        return other

    def node_value(self, x: Floats) -> float:
        """The objective's rows and node terms, for parameters like `Solution.x`."""
        return self.cost.value(self.laid_out(x))

    def edge_value(self, x: Floats) -> float:
        """The objective's edge term without lambda, for parameters like `Solution.x`."""
        network, rows = self.layout.renumbering.coarse, self.laid_out(x)
        return self.penalty.evaluate(network, rows, np.zeros((len(network.source), rows.shape[1]))).value

    def laid_out(self, x: Floats) -> Floats:
        """Parameters as the methods take them. Where they are NaN, consensus stands in."""
        position, rows = self.layout.renumbering.group, pad(self.consensus)
        known = (position >= 0) & ~np.isnan(x[:, 0])
        rows[position[known], : len(self.origin)] = x[known] - self.origin
        return rows

    def as_returned(self, x: Floats) -> Floats:
        """Laid-out parameters less the digits that are lost when the origin is added back."""
        if not self.origin.any():
            return x
        origin = pad(self.origin[None])
        return (x + origin) - origin

    @cached_property
    def origin(self) -> Floats:
        return self.loss.origin(self)

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.graph, self.rows.node)

    @cached_property
    def cost(self) -> NodeCost:
        renumbering = self.layout.renumbering
        return self.loss.node_cost(self, renumbering.group[self.rows.node], renumbering.coarse.n_nodes)

    @cached_property
    def consensus(self) -> Floats:
        """The best parameters that are the same throughout each component, in the layout's order."""
        component, count = self.layout.component, self.layout.n_components
        # Over several shards it is only a start: the mean of each one's best.
        pooled = self.cost.contract(component, count)
        x = self.layout.components.means(pooled.minimizer(), pooled.curvature()).take(component, axis=0)
        self.cost.respect_kinks(x, x, component, count)
        return x

    @cached_property
    def objective_at_zero(self) -> float:
        """A measure of the labels' size, and so of their rounding."""
        return float(
            self.layout.halo.sum(self.cost.value(np.zeros_like(self.consensus) - pad(self.origin[None])))
        )

    @cached_property
    def consensus_objective(self) -> float:
        objective = float(self.layout.halo.sum(self.cost.value(self.consensus)))
        if not np.isfinite(objective):
            raise ProblemError("The objective is infinite: the data is too large, or constraints conflict.")
        return objective
