"""Single points of the path: the critical lambda, and a given number of clusters."""

import math
from typing import Unpack

from solver import checks
from solver.errors import ProblemError
from solver.paths.extrapolation import extrapolate
from solver.paths.path import path
from solver.paths.range import Range
from solver.problems.problem import Problem
from solver.problems.solution import Solution
from solver.solving.run import Run
from solver.solving.settings import Overrides, Settings, overridden

# Clusters that merge within this ratio of lambda count as merging at once.
_NARROWEST_BRACKET = 1 + 1e-4
# How far below the path's start to look for more clusters, as steps of ten.
_DESCENTS = 4


def critical_lambda(
    problem: Problem, *, settings: Settings | None = None, **overrides: Unpack[Overrides]
) -> float:
    """The least lambda at which every component is one cluster. Raises `TimeoutError` if interrupted."""
    if not (problem.penalty.fuses and problem.penalty.is_convex):
        raise ProblemError("Only the penalties l2, l1 and elastic have a critical lambda.")
    ends = path(problem, n_points=2, settings=settings, **overrides)
    *_, last = ends
    if ends.lambda_critical is None:
        raise TimeoutError(f"The search for the critical lambda was stopped: {last.stop_reason}.")
    return ends.lambda_critical


def solve_for_clusters(
    problem: Problem, n_clusters: int, *, settings: Settings | None = None, **overrides: Unpack[Overrides]
) -> Solution:
    """The solution whose number of clusters is nearest to `n_clusters`; of two as near, the one with fewer.

    Clusters can split as lambda grows, so the search keeps a lambda with too many and one with too few,
    and narrows that bracket. After an interruption, the nearest so far carries the `stop_reason`.
    """
    checks.positive("n_clusters", n_clusters)
    if not problem.penalty.fuses:
        raise ProblemError("The penalty laplacian forms no clusters; give lambda, or choose another penalty.")
    run = Run(problem, overridden(settings, overrides))
    run.set_goal(1.0, searching=True)
    search = _ClusterSearch(run, n_clusters)
    search.narrow()
    nearest = run.outcome(search.nearest)
    run.finish(nearest)
    return nearest


class _ClusterSearch:
    def __init__(self, run: Run, wanted: int) -> None:
        self._run, self._wanted = run, wanted
        self.nearest = run.solve(0.0)

    @property
    def _is_over(self) -> bool:
        return self.nearest.n_clusters == self._wanted or self._run.interruption is not None

    def narrow(self) -> None:
        if self._is_over or (bracket := self._bracket()) is None:
            return
        low, high = bracket
        while not self._is_over and high.lam > _NARROWEST_BRACKET * low.lam:
            # Counts are roughly a power of lambda. The limits keep a bad guess from stalling the search.
            share = math.log(low.n_clusters / self._wanted) / math.log(low.n_clusters / high.n_clusters)
            lam = low.lam * (high.lam / low.lam) ** min(max(share, 0.3), 0.7)
            middle = self._note(self._run.solve(lam, extrapolate(lam, [high, low])))
            low, high = (middle, high) if middle.n_clusters > self._wanted else (low, middle)

    def _bracket(self) -> tuple[Solution, Solution] | None:
        """Solutions with too many and too few clusters, unless the count lies beyond the path's ends."""
        run, local = self._run, self.nearest
        span = Range(run, local)
        if span.is_empty:
            self._note(run.solve(1.0))
            return None
        if self._wanted <= span.consensus.n_clusters:
            self._note(span.end(*span.rough_end()))
            return None
        high = None
        low = self._note(run.solve(span.start(), local))
        for _ in range(_DESCENTS):
            if low.n_clusters < self._wanted and not self._is_over:
                low, high = self._note(run.solve(low.lam / 10, local)), low
        if low.n_clusters < self._wanted or self._is_over:
            return None
        return low, high or self._note(span.end(*span.rough_end()))

    def _note(self, solution: Solution) -> Solution:
        # The clusters of an interrupted solve mean little.
        if not self._run.interruption:
            self.nearest = min(
                self.nearest, solution, key=lambda s: (abs(s.n_clusters - self._wanted), s.n_clusters)
            )
        return solution
