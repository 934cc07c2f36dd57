"""Progress, cancellation and the time limit."""

import math
import time
from collections.abc import Callable

from solver.problems.solution import Progress, StopReason

Callback = Callable[[Progress], bool | None]
_SECONDS_BETWEEN_CALLS = 0.02


class Monitor:
    def __init__(self, tolerance: float, time_limit: float | None, callback: Callback | None) -> None:
        self.tolerance = tolerance
        self.iterations = 0
        self.interruption: StopReason | None = None
        self._gap: float | None = None
        self._fraction = 0.0
        self._whole: Monitor | None = None
        self._callback = callback
        self._next_call = time.monotonic()
        self._deadline = math.inf if time_limit is None else self._next_call + time_limit

    @property
    def progress(self) -> Progress:
        return Progress(self._fraction, self._gap, self.iterations)

    def report(self, *, gap: float | None = None, fraction: float = 0.0) -> None:
        if gap is not None:
            self._gap = gap
            # The gap falls about geometrically, so its digits are the measure of progress.
            fraction = 1.0 if gap <= self.tolerance else math.log(min(gap, 1.0)) / math.log(self.tolerance)
        self._fraction = max(self._fraction, fraction)

    def should_stop(self) -> bool:
        now = time.monotonic()
        if self.interruption is None and self._callback is not None and now >= self._next_call:
            self._next_call = now + _SECONDS_BETWEEN_CALLS
            if self._callback(self.progress):
                self.interruption = StopReason.cancelled
        if self.interruption is None and now >= self._deadline:
            self.interruption = StopReason.time_limit
        return self.interruption is not None

    def part(self, tolerance: float) -> Monitor:
        """For a solve within this one. It stops when this one does, but does not report its gap."""
        part = Monitor(tolerance, None, lambda _: self.should_stop())
        part._whole = self
        return part

    def count(self, iterations: int) -> None:
        self.iterations += iterations
        if self._whole:
            self._whole.count(iterations)
