"""One time limit and one measure of progress for all of a job's calls of the solver."""

import time
from typing import Any, Literal

import solver
from app.jobs.schemas import ResolvedSpec
from app.jobs.status import Progress
from worker.lease import Lease
from worker.machine import threads_per_job
from worker.trail import finite

# The solver takes only a positive limit. With this one it returns its start.
_NO_TIME = 1e-9


class Budget:
    """Its clock starts when it is made, and its stretches lead from one fraction of the job to another."""

    def __init__(self, lease: Lease, spec: ResolvedSpec, first: float, last: float) -> None:
        self._lease, self._spec, self.job_id = lease, spec, lease.claim.job_id
        self._reached, self._last = first, last
        self._deadline = time.monotonic() + spec.time_limit

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def stretch(self, phase: Literal["tuning", "solving"], share: float = 1.0) -> dict[str, Any]:
        """The options of a call that takes `share` of the progress that remains."""
        lease, start = self._lease, self._reached
        span = share * (self._last - start)
        self._reached += span

        def report(progress: solver.Progress) -> bool:
            fraction = start + span * progress.fraction
            lease.progress = Progress(fraction=fraction, phase=phase, gap=finite(progress.gap))
            return lease.lost

        lease.check()
        lease.progress = Progress(fraction=start, phase=phase)
        return {
            "method": self._spec.method,
            "tolerance": self._spec.tolerance,
            "time_limit": max(self.seconds_left, _NO_TIME),
            "threads": threads_per_job(),
            "callback": report,
        }

    def check(self) -> None:
        """Raise if the job is no longer this worker's."""
        self._lease.check()

    def is_lost(self) -> bool:
        return self._lease.lost

    def is_over(self) -> bool:
        return self._lease.lost or self.seconds_left <= 0
