"""A proven bound on how far an answer is from the optimum.

For any flow `y` within the capacities, with outflow `g = D'y`,

    F(x) - F*  <=  SUM [f_i(x_i) + f_i*(-g_i) + g_i . x_i]  +  SUM [c_e |d_e| - y_e . d_e].

Where `f_i` is flat, as on an unlabeled node, the first term is infinite unless `g_i` is exactly right.
So the flow is repaired first, along the spanning forest with the most spare capacity. If that overfills
edge `e` by `o_e`, the flow is feasible for larger capacities, whose optimum is at most `SUM o_e |d*_e|`
higher; bounds on the optimal differences `d*` turn that into a number.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from solver.arrays import Flags, Floats, pad
from solver.graphs.layout import Layout
from solver.methods.level import Level
from solver.problems.problem import Problem

# A gap that stays below this is put down to floating point.
ROUNDING_GAP = 1e-9
_ROUNDING = 1e-14
# An objective below this share of that at zero may be nothing but rounding.
_SUSPECT = 1e-9


@dataclass(frozen=True)
class Certificate:
    objective: float
    # A proven bound on the objective less the optimum.
    excess: float
    # The part of the excess that comes from adding the origin back, which no further step removes.
    lost: float = 0.0

    @property
    def gap(self) -> float:
        if not math.isfinite(self.objective):
            return math.inf
        return self.excess / self.objective if self.objective > 0 else 0.0

    def is_out_of_digits(self, tolerance: float) -> bool:
        """Whether the answer is proven, but the numbers that are returned are too coarse to hold it."""
        return self.excess - self.lost <= tolerance * self.objective < self.lost

    def for_objective(self, objective: float) -> Certificate:
        """The same proof, applied to another answer."""
        excess = max(self.excess + (objective - self.objective), 0.0) + _ROUNDING * objective
        return Certificate(objective, min(excess, objective))


@dataclass
class _Repair:
    level: Level
    flow: Floats
    layout: Layout

    def drain(self, excess: Floats, sinks: Flags) -> None:
        self.level.halo.drain(self.level.network, self.level.slack, sinks, excess, self.flow)


def certify(problem: Problem, level: Level, x: Floats, flow: Floats) -> Certificate:
    """The objective of `x` on the full graph `level`, and its relative gap. Repairs `flow` in place."""
    halo = level.halo
    nodes = level.cost.duality_gap(
        x, halo.cleared(level.network.outflow(flow)), _Repair(level, flow, problem.layout)
    )
    network, own_flow = halo.counted(level.network, flow)
    edges = problem.penalty.evaluate(network, x, own_flow)
    here = (
        level.cost.value(x) + edges.value,
        nodes.gap + edges.gap,
        edges.value,
        edges.overflow,
        nodes.leftover,
    )
    objective, gap, edge_value, overflow, leftover = halo.sum(here).tolist()
    if overflow > 0 or leftover > 0:
        spread = level.cost.spread(x, objective, halo)
        # The optimum's edge term, SUM c_e |d*_e|, is at most the objective.
        by_objective = _pay(gap + float(halo.max(edges.worst_overflow)) * objective, leftover, *spread)
        gap = min(by_objective, _pay(gap, leftover + overflow, *spread))
    # F* is not negative, which also bounds a gap that came out as NaN.
    excess = gap if gap < objective else objective
    returned = objective_of(problem, level, x) if problem.origin.any() else objective
    certificate = Certificate(objective, excess).for_objective(returned)
    if returned < _SUSPECT * problem.objective_at_zero and _is_exact_fit(problem, x, returned, edge_value):
        return Certificate(returned, 0.0)
    return replace(certificate, lost=returned - objective)


def objective_of(problem: Problem, level: Level, x: Floats) -> float:
    """The objective of the numbers that the caller gets for `x`."""
    x, (network, flow) = problem.as_returned(x), level.halo.counted(level.network, level.flow)
    return float(level.halo.sum(level.cost.value(x) + problem.penalty.evaluate(network, x, flow).value))


def _is_exact_fit(problem: Problem, x: Floats, objective: float, edge_value: float) -> bool:
    """Whether the objective is 0 but for the parameters' last digits.

    Each node is judged at its own scale, or the rounding of one huge label would excuse all the others.
    """
    cost, halo = problem.cost, problem.layout.halo
    nudge = _ROUNDING * np.abs(x) + np.spacing(np.abs(pad(problem.origin[None])))
    values = cost.node_values(x)
    # A nudge that breaks a constraint tells nothing.
    up, down = (np.nan_to_num(cost.node_values(x + move), posinf=0.0) for move in (nudge, -nudge))
    noise = np.maximum(np.maximum(up, down) - values, 0.0)
    if objective > (all_noise := float(halo.sum(noise.sum()))):
        return False
    # Edges, and nodes whose labels are 0, have no scale of their own. They get the finest of the others.
    at_zero = np.nan_to_num(cost.node_values(np.zeros_like(x)), posinf=0.0)
    scales = np.maximum(noise, _ROUNDING**2 * at_zero)[at_zero > 0]
    finest = -float(halo.max(-scales.min(initial=np.inf)))
    allowance = halo.n_nodes(len(x)) * finest if finest < np.inf else all_noise
    return bool(edge_value + halo.sum(np.maximum(values - noise, 0.0).sum()) <= allowance)


def _pay(gap: float, imbalance: float, diameter: float, growth: float) -> float:
    """The largest `G <= gap + imbalance (diameter + growth sqrt(G))`, a quadratic in `sqrt(G)`."""
    if imbalance == 0:
        return gap
    half = imbalance * growth / 2
    root = half + math.sqrt(half * half + max(gap + imbalance * diameter, 0.0))
    return root * root
