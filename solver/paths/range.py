"""The range of lambda in which the solution changes, for any loss, from values of the objective alone.

Write `N` for the node terms, `E` for the edge terms without lambda, and `c` for consensus. Any `x` beats
consensus while lambda is below `(N(c) - N(x)) / E(x)`, and the critical lambda is the largest such ratio.
Solving at the best ratio so far gives a better one: Dinkelbach's method, which converges like Newton's.

A squared term has no pull at consensus. So beside a norm, the end is sought under that norm alone.
"""

import math
from dataclasses import replace

import numpy as np

from solver.graphs.graph import Graph
from solver.methods.dispatch import choose_method
from solver.problems.penalties import L2
from solver.problems.problem import Problem
from solver.problems.solution import Solution
from solver.solving.run import Run

_BEYOND_ANY_PULL = 1e30
# The paper starts where an edge pulls with this share of the force that would fuse its ends.
_FIRST_PULL = 0.01
_SAMPLED_EDGES = 4096
# A penalty that never fuses ends this close to the consensus objective.
_NEAR_CONSENSUS = 1e-3
# The rough search overlooks this share of the objective's rise from lambda 0 to consensus.
_ROUGH_SHARE = 1e-3
_ROUGH_PRECISION = 0.05
_PRECISION = 1e-5
_JUST_BELOW = 0.99
_ROUNDING = 1e-14


class Range:
    """What follows from the two ends: `local`, the solution at lambda 0, and `consensus`."""

    def __init__(self, run: Run, local: Solution) -> None:
        problem = run.problem
        self._run, self._problem, self._local = run, problem, local
        self.has_critical = problem.penalty.fuses and problem.penalty.is_convex
        fusing = (
            problem if self.has_critical and not problem.penalty.has_square else problem.with_penalty(L2())
        )
        # The problem on which the end is sought, and its lambda for each of ours.
        self._sought, self._scale = problem, 1.0
        if self.has_critical:
            self._sought, self._scale = fusing, problem.penalty.flow_per_capacity(0.0)
        self.consensus = run.solve(
            _BEYOND_ANY_PULL / (problem.graph.weight.max(initial=0) or 1), problem=fusing
        )
        self._floor = _floor(problem, self.consensus, run.settings.tolerance)
        self._first_ratio = self._ratio(local, math.inf, problem)

    @property
    def is_empty(self) -> bool:
        """Whether consensus is optimal even at lambda 0."""
        return self._first_ratio == 0

    def start(self) -> float:
        """The paper's rule; but no later than where the objective has made 1% of its rise."""
        return _FIRST_PULL * min(_fusing_pull(self._problem, self._local), self._first_ratio)

    def rough_end(self) -> tuple[float, Solution]:
        """A lambda beyond which little changes, and a rough solution near it. Not above the critical one."""
        if not self._problem.penalty.fuses:
            return self._near_consensus()
        run, lam, solution = self._run, self._ratio(self._local, math.inf), self._local
        tolerance = max(run.settings.tolerance, _ROUGH_SHARE * (1 - self._local.objective / self._floor))
        while True:
            solution = run.solve(lam, solution, tolerance=tolerance, problem=self._sought)
            ratio = self._ratio(solution, _ROUGH_PRECISION)
            if ratio <= (1 + _ROUGH_PRECISION) * lam or run.interruption:
                return max(lam, ratio) / self._scale, solution
            lam = ratio

    def end(self, lam: float, solution: Solution) -> Solution:
        """The path's last point, from `rough_end` and a solution below it."""
        run = self._run
        if not self._problem.penalty.fuses:
            return run.solve(lam, solution)
        last = self._first_consensus(lam * self._scale, solution)
        if self._sought is self._problem:
            return last
        lam = last.lam / self._scale
        if last.n_clusters > self.consensus.n_clusters:
            return run.solve(lam, last)
        # The squared term adds nothing to consensus and raises the optimum, so the proof carries over.
        return replace(
            last, lam=lam, method=choose_method(run.settings.method, self._problem), low=None, high=None
        )

    def _first_consensus(self, lam: float, solution: Solution) -> Solution:
        run = self._run
        if self.has_critical:
            # Any closer, and the last split would gain too little to show.
            solution = run.solve(_JUST_BELOW * lam, solution, problem=self._sought)
        lam, margin = max(lam, self._ratio(solution, _PRECISION)), _PRECISION
        while True:
            # At the critical lambda itself, consensus may be only one of many optima.
            lam *= 1 + margin
            solution = run.solve(lam, solution, problem=self._sought)
            if run.interruption:
                return solution
            if solution.n_clusters == self.consensus.n_clusters:
                if solution.converged or not self.consensus.converged or margin > _PRECISION:
                    return solution
                # The flow that proves consensus has almost no room here; give it some.
                margin = 1 - _JUST_BELOW
            elif (ratio := self._ratio(solution, _PRECISION)) > lam:
                lam = ratio
            elif consensus := self._consensus_in_place_of(solution):
                return consensus
            else:
                margin *= 10

    def _near_consensus(self) -> tuple[float, Solution]:
        """The shortfall from consensus falls no faster than 1 / lambda, so no step overshoots by much."""
        lam, solution = self._first_ratio, self._local
        while True:
            solution = self._run.solve(lam, solution, tolerance=_NEAR_CONSENSUS / 20)
            shortfall = (1 - solution.objective / self._floor) / _NEAR_CONSENSUS
            if shortfall <= 0.95 or self._run.interruption:
                return lam, solution
            lam *= 1.3 * shortfall

    def _consensus_in_place_of(self, solution: Solution) -> Solution | None:
        """Consensus, unless it would lose the proof that `solution` has."""
        if solution.gap is None:
            return replace(self.consensus, lam=solution.lam, gap=None, method=solution.method)
        bound = solution.objective * (1 - solution.gap)
        gap = max(1 - bound / self.consensus.objective, 0.0) + _ROUNDING
        if solution.converged and gap > self._run.settings.tolerance:
            return None
        return replace(
            self.consensus,
            lam=solution.lam,
            flow=solution.flow,
            gap=gap,
            iterations=solution.iterations,
            stop_reason=solution.stop_reason,
        )

    def _ratio(self, solution: Solution, precision: float, problem: Problem | None = None) -> float:
        """The best ratio on the line from `solution` to consensus. It improves until rounding takes over."""
        problem, center = problem or self._sought, self.consensus.x
        edge_value = problem.edge_value(solution.x)
        if solution.n_clusters == self.consensus.n_clusters or edge_value == 0:
            return 0.0
        best = (self._floor - problem.node_value(solution.x)) / edge_value
        # Only a norm shrinks in proportion along the line.
        if self.has_critical and precision < math.inf:
            direction, step = solution.x - center, 0.1
            least_step = 1e-11 * np.nanmax(np.abs(center)) / np.nanmax(np.abs(direction))
            while step > max(least_step, precision / 10):
                ratio = (self._floor - problem.node_value(center + step * direction)) / (step * edge_value)
                if ratio <= best:
                    break
                best, step = ratio, step / 10
        return max(best, 0.0)


def _floor(problem: Problem, consensus: Solution, tolerance: float) -> float:
    """No consensus has node terms below this, so that ratios taken from it are true lower bounds."""
    value = problem.node_value(consensus.x)
    # An exact fit leaves nothing but rounding. The nudge may also break a constraint, and then tells nothing.
    noise = abs(problem.node_value(consensus.x * (1 - _ROUNDING)) - value)
    # Without a ridge the proof can fail for a good fit, and its gap would swallow the whole range.
    gap = min(consensus.gap or 0, tolerance)
    return value * (1 - gap - _ROUNDING) - (noise if noise < math.inf else 0)


def _fusing_pull(problem: Problem, local: Solution) -> float:
    """The paper's `(|grad f_u| + |grad f_v|) / (2 w)` at an edge's midpoint, averaged over sampled edges.

    No two of the edges share a node, so one difference of the node terms gives all their slopes at once.
    """
    graph, x = problem.graph, local.x
    labeled = np.zeros(graph.n_nodes, np.bool_)
    labeled[problem.rows.node] = True
    split = local.clusters[graph.source] != local.clusters[graph.target]
    edges = np.flatnonzero(split & labeled[graph.source] & labeled[graph.target] & (graph.weight > 0))
    edges = np.random.default_rng(0).choice(edges, min(len(edges), _SAMPLED_EDGES), replace=False)
    is_first = np.zeros(2 * len(edges), np.bool_)
    is_first[np.unique(np.c_[graph.source[edges], graph.target[edges]], return_index=True)[1]] = True
    edges = edges[is_first.reshape(-1, 2).all(axis=1)]
    if not len(edges):
        return math.inf
    source, target = graph.source[edges], graph.target[edges]
    to_midpoint = np.zeros_like(x)
    to_midpoint[source] = (x[target] - x[source]) / 2
    to_midpoint[target] = -to_midpoint[source]
    slope = (problem.node_value(x + 1.05 * to_midpoint) - problem.node_value(x + 0.95 * to_midpoint)) / 0.1
    sampled = replace(problem, graph=Graph(graph.n_nodes, source, target, graph.weight[edges]))
    return slope / sampled.edge_value(x) if slope > 0 else math.inf
