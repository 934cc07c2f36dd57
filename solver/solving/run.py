"""A series of solves under one time limit and one measure of progress."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from solver.problems.problem import Problem
from solver.problems.solution import Progress, Solution, StopReason
from solver.solving.engine import solve
from solver.solving.settings import Settings

# Of the way to the goal, for each look at the clock between solves.
_CREEP = 0.005


class Run:
    """The clock starts with the first solve. After an interruption, each solve stops as soon as it can."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings = problem, settings
        self.interruption: StopReason | None = None
        self._started: float | None = None
        self._fraction, self._reported, self._iterations = 0.0, 0.0, 0
        # Solves may run side by side; the callback still gets one call at a time, and never a step back.
        self._reporting = threading.Lock()
        self.set_goal(1.0)

    def set_goal(self, fraction: float, *, searching: bool = False) -> None:
        """The progress after the next solve. A search, whose length is unknown, only approaches it."""
        self._goal, self._share = max(fraction, self._fraction), 0.25 if searching else 1.0

    def solve(
        self,
        lam: float,
        warm_start: Solution | None = None,
        *,
        tolerance: float | None = None,
        problem: Problem | None = None,
        is_abandoned: Callable[[], bool] = lambda: False,
    ) -> Solution:
        """`is_abandoned` stops this solve and no other."""
        span = self._share * (self._goal - self._fraction)

        def report(progress: Progress) -> bool:
            fraction = min(self._fraction + span * progress.fraction, self._goal)
            so_far = Progress(fraction, progress.gap, self._iterations + progress.iterations)
            return is_abandoned() or self._should_stop(so_far)

        if self._started is None:
            self._started = time.monotonic()
        # `report` enforces the time limit of the whole run.
        settings = replace(
            self.settings, tolerance=tolerance or self.settings.tolerance, time_limit=None, callback=report
        )
        solution = solve(problem or self.problem, lam, settings=settings, warm_start=warm_start)
        report(Progress(1.0, solution.gap, solution.iterations))
        self._fraction = min(self._fraction + span, self._goal)
        self._iterations += solution.iterations
        return solution

    def outcome(self, solution: Solution, *, is_complete: bool = False) -> Solution:
        """`solution`, marked with the interruption unless that came too late to cut anything short."""
        if self.interruption is None or (is_complete and solution.stop_reason is not StopReason.cancelled):
            return solution
        return replace(solution, stop_reason=self.interruption)

    def finish(self, solution: Solution) -> None:
        """Report the end of a search. It is too late to cancel."""
        if self.settings.callback is not None and self.interruption is None:
            self.settings.callback(Progress(1.0, solution.gap, self._iterations))

    def should_stop(self) -> bool:
        """For work between solves."""
        self._started = self._started or time.monotonic()
        self._fraction += _CREEP * (self._goal - self._fraction)
        return self._should_stop(Progress(self._fraction, None, self._iterations))

    def _should_stop(self, progress: Progress) -> bool:
        assert self._started is not None
        with self._reporting:
            if self.interruption is StopReason.cancelled:
                return True
            self._reported = max(self._reported, progress.fraction)
            progress = replace(progress, fraction=self._reported)
            callback, time_limit = self.settings.callback, self.settings.time_limit
            if callback is not None and callback(progress):
                self.interruption = StopReason.cancelled
            elif time_limit is not None and time.monotonic() - self._started >= time_limit:
                self.interruption = StopReason.time_limit
        return self.interruption is not None
