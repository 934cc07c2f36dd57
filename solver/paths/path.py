"""The regularization path: solutions at many lambdas, each started from those before it."""

from collections import deque
from collections.abc import Iterator
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from solver import checks
from solver.errors import ProblemError
from solver.paths.extrapolation import extrapolate
from solver.paths.range import Range
from solver.problems.problem import Problem
from solver.problems.solution import Solution
from solver.solving.run import Run
from solver.solving.settings import Overrides, Settings, overridden

# The share of the progress that goes to finding the range of lambda.
_SEARCH = 0.1


class Path:
    """Iterate once; each point is solved when it is asked for. `len` is the most points that will come.

    Afterwards `lambda_critical` is the least lambda that gives consensus. It stays None for given lambdas,
    for `Laplacian` and `Log`, and after an interruption, which the last point's `stop_reason` names.
    """

    def __init__(self, run: Run, lambdas: list[float] | None, n_points: int) -> None:
        self.lambda_critical: float | None = None
        self._run, self._n_points = run, n_points
        self._recent: deque[Solution] = deque(maxlen=2)
        self._points = self._to_consensus() if lambdas is None else self._through(lambdas, 0.0, 1.0)

    def __len__(self) -> int:
        return self._n_points

    def __iter__(self) -> Iterator[Solution]:
        return self._points

    def _through(self, lambdas: list[float], first: float, last: float) -> Iterator[Solution]:
        """`first` and `last` are the progress before and after these points."""
        run = self._run
        for lam, fraction in zip(lambdas, np.linspace(first, last, len(lambdas) + 1)[1:], strict=True):
            run.set_goal(float(fraction))
            self._recent.append(run.solve(lam, extrapolate(lam, self._recent)))
            yield run.outcome(self._recent[-1], is_complete=fraction == 1)
            if run.interruption:
                return

    def _to_consensus(self) -> Iterator[Solution]:
        run = self._run
        yield from self._through([0.0], 0.0, _SEARCH / 4)
        if run.interruption:
            return
        run.set_goal(_SEARCH, searching=True)
        span = Range(run, self._recent[-1])
        if span.is_empty:
            yield from self._without_range(span)
            return
        end, _ = span.rough_end()
        lambdas = np.geomspace(span.start(), end, self._n_points - 1)[:-1].tolist()
        yield from self._through(lambdas, _SEARCH, 1 - (1 - _SEARCH) / self._n_points)
        if run.interruption and lambdas:
            return
        run.set_goal(1.0, searching=True)
        last = span.end(end, self._recent[-1])
        if span.has_critical and not run.interruption:
            self.lambda_critical = last.lam
        last = run.outcome(last)
        run.finish(last)
        yield last

    def _without_range(self, span: Range) -> Iterator[Solution]:
        """Every lambda above 0 gives consensus. At 0 itself, the nodes may have chosen other optima."""
        local = self._recent.pop()
        if self._run.interruption or local.n_clusters > span.consensus.n_clusters:
            yield from self._through([1.0], _SEARCH, 1.0)
        self._run.finish(local)
        if span.has_critical and not self._run.interruption:
            self.lambda_critical = 0.0


def path(
    problem: Problem,
    lambdas: ArrayLike | None = None,
    *,
    n_points: int = 30,
    settings: Settings | None = None,
    **overrides: Unpack[Overrides],
) -> Path:
    """The solutions at `lambdas`, in that order; or else at up to `n_points` lambdas from 0 to consensus."""
    run = Run(problem, overridden(settings, overrides))
    if lambdas is None:
        if n_points < 2:
            raise ProblemError(f"n_points is {n_points}; a path needs at least its two ends.")
        return Path(run, None, n_points)
    if not np.size(lambdas):
        raise ProblemError("lambdas is empty; give at least one, or None for the whole path.")
    given = checks.weights("lambdas", np.ravel(lambdas), np.size(lambdas)).tolist()
    return Path(run, given, len(given))
