"""A proven bound on how far an answer is from the optimum.

For any flow `y` within the capacities, with outflow `g = D'y`,

    F(x) - F*  <=  SUM [f_i(x_i) + f_i*(-g_i) + g_i . x_i]  +  SUM [c_e |d_e| - y_e . d_e].

Where `f_i` is flat, as on an unlabeled node, the first term is infinite unless `g_i` is exactly right.
So the flow is repaired first, along the spanning forest with the most spare capacity. If that overfills
edge `e` by `o_e`, the flow is feasible for larger capacities, whose optimum is at most `SUM o_e |d*_e|`
higher; bounds on the optimal differences `d*` turn that into a number.
"""

import math
from dataclasses import dataclass

from solver.arrays import Flags, Floats
from solver.graphs import forest
from solver.graphs.layout import Layout
from solver.methods.level import Level
from solver.problems.problem import Problem

# The gap's divisor is at least this share of the consensus objective.
_OBJECTIVE_FLOOR = 1e-9
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Certificate:
    objective: float
    # A proven bound on the objective less the optimum.
    excess: float
    least_divisor: float

    @property
    def gap(self) -> float:
        if not math.isfinite(self.objective):
            return math.inf
        return self.excess / max(self.objective, self.least_divisor) if self.objective > 0 else 0.0

    def for_objective(self, objective: float) -> "Certificate":
        """The same proof, applied to another answer."""
        excess = max(self.excess + (objective - self.objective), 0.0) + _ROUNDING * objective
        return Certificate(objective, min(excess, objective), self.least_divisor)


@dataclass
class _Repair:
    level: Level
    flow: Floats
    layout: Layout

    def drain(self, excess: Floats, sinks: Flags) -> None:
        if not sinks.all():
            network, (edges, _) = self.level.network, forest.by_falling_slack(self.level.slack)
            forest.drain(network, forest.spanning_forest(network, edges, sinks), sinks, excess, self.flow)


def certify(problem: Problem, level: Level, x: Floats, flow: Floats) -> Certificate:
    """The objective of `x` on the full graph `level`, and its relative gap. Repairs `flow` in place."""
    repair = _Repair(level, flow, problem.layout)
    nodes = level.cost.duality_gap(x, level.network.outflow(flow), repair)
    edges = problem.penalty.evaluate(level.network, x, flow)
    objective = level.cost.value(x) + edges.value
    gap = nodes.gap + edges.gap
    if edges.overflow > 0 or nodes.leftover > 0:
        spread = level.cost.spread(x, objective)
        # The optimum's edge term, SUM c_e |d*_e|, is at most the objective.
        by_objective = _pay(gap + edges.worst_overflow * objective, nodes.leftover, *spread)
        gap = min(by_objective, _pay(gap, nodes.leftover + edges.overflow, *spread))
    # F* is not negative, which also bounds a gap that came out as NaN.
    excess = gap if gap < objective else objective
    if excess > objective / 2 and objective <= level.cost.value(x * (1 + _ROUNDING)) - objective < math.inf:
        # An exact fit: moving the parameters in their last digits more than doubles the objective.
        excess = 0.0
    return Certificate(objective, excess, least_divisor(problem)).for_objective(objective)


def least_divisor(problem: Problem) -> float:
    return _OBJECTIVE_FLOOR * problem.consensus_objective


def _pay(gap: float, imbalance: float, diameter: float, growth: float) -> float:
    """The largest `G <= gap + imbalance (diameter + growth sqrt(G))`, a quadratic in `sqrt(G)`."""
    if imbalance == 0:
        return gap
    half = imbalance * growth / 2
    root = half + math.sqrt(half * half + max(gap + imbalance * diameter, 0.0))
    return root * root
