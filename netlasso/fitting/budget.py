"""One time limit and one measure of progress for all of a fit's calls of the solver."""

import math
import time
from collections.abc import Callable
from typing import Literal

import solver
from netlasso.errors import Cancelled
from netlasso.report import Progress, finite
from netlasso.spec import Spec

# Gets the progress many times a second, from any thread. Returning true cancels the fit.
Callback = Callable[[Progress], bool | None]

# Where solving starts, as a fraction of the fit.
_LOADED = 0.05
# The solver takes only a positive limit. With this one it returns its start.
_NO_TIME = 1e-9


class Budget:
    def __init__(self, spec: Spec, threads: int, callback: Callback | None) -> None:
        self._spec, self.threads, self._callback = spec, threads, callback
        self._progress, self._reached = Progress(fraction=0.0, phase="loading"), _LOADED
        self._deadline, self._is_cancelled = math.inf, False

    def start_clock(self) -> None:
        self._deadline = time.monotonic() + self._spec.time_limit

    def stage(
        self, phase: Literal["tuning", "solving"], share: float = 1.0, time_share: float = 1.0
    ) -> solver.Settings:
        """The settings of a call that takes these shares of the progress and the time that remain."""
        start, span = self._reached, share * (1 - self._reached)
        self._reached += span

        def report(progress: solver.Progress) -> bool:
            fraction = start + span * progress.fraction
            self._progress = Progress(fraction=fraction, phase=phase, gap=finite(progress.gap))
            return self.is_cancelled()

        self._progress = Progress(fraction=start, phase=phase)
        self.check()
        return solver.Settings(
            method=self._spec.method,
            tolerance=self._spec.tolerance,
            time_limit=max(self._deadline - time.monotonic(), _NO_TIME) * time_share,
            threads=self.threads,
            callback=report,
        )

    def is_cancelled(self) -> bool:
        if self._callback is not None and self._callback(self._progress):
            self._is_cancelled = True
        return self._is_cancelled

    def is_over(self) -> bool:
        return self.is_cancelled() or time.monotonic() >= self._deadline

    def check(self) -> None:
        if self.is_cancelled():
            raise Cancelled("The fit was cancelled.")
