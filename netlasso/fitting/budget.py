"""One time limit and one measure of progress for all the steps of a fit."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import solver
from netlasso.errors import Cancelled, OutOfTime
from netlasso.report import Progress, finite
from netlasso.spec import Spec

if TYPE_CHECKING:
    from distributed import Client

# Gets the progress many times a second, from any thread. Returning true cancels the fit.
Callback = Callable[[Progress], bool | None]
Phase = Literal["loading", "tuning", "solving"]

# Each look at the clock in a step of unknown length counts for this share of what remains of it.
_CREEP = 0.02
# Past the time limit, for a step without which there is no answer.
_GRACE_SECONDS = 1.0
# The solver takes only a positive limit. With this one it returns its start.
_NO_TIME = 1e-9


class Budget:
    def __init__(
        self,
        spec: Spec,
        threads: int,
        callback: Callback | None,
        elapsed: float,
        client: Client | None = None,
    ) -> None:
        self.client = client if spec.is_sharded else None
        self._spec, self.threads, self._callback = spec, threads, callback
        self._progress, self._reached = Progress(fraction=0.0, phase="loading"), 0.0
        self._deadline, self._is_cancelled = time.monotonic() + spec.time_limit - elapsed, False
        # Whether the time limit has ended a step other than a solve.
        self.cut_short = False

    def needed_step(self, name: str, share: float, phase: Phase = "loading") -> Callable[[], None]:
        """A check for a step that has no answer until its end, and so raises."""
        advance, check_time = self._step(phase, share), self._time_check(name)

        def check() -> None:
            advance()
            self.check()
            check_time()

        return check

    def _time_check(self, name: str) -> Callable[[], None]:
        deadline = max(self._deadline, time.monotonic()) + _GRACE_SECONDS

        def check() -> None:
            if time.monotonic() >= deadline:
                limit = f"{self._spec.time_limit:g} s"
                raise OutOfTime(f"The time limit of {limit} passed while {name}. Raise `time_limit`.")

        return check

    def step(self, phase: Phase, share: float, *, has_grace: bool = False) -> Callable[[], bool]:
        """A `should_stop` for a step that takes this share of the remaining progress."""
        advance = self._step(phase, share)
        deadline = max(self._deadline, time.monotonic()) + _GRACE_SECONDS / 2 if has_grace else self._deadline

        def should_stop() -> bool:
            advance()
            is_late = time.monotonic() >= deadline
            self.cut_short |= is_late
            self.check()
            return is_late

        return should_stop

    def _step(self, phase: Phase, share: float) -> Callable[[], None]:
        fraction = self._reached
        end = self._reached = fraction + share * (1 - fraction)

        def advance() -> None:
            nonlocal fraction
            fraction += _CREEP * (end - fraction)
            self._progress = Progress(fraction=fraction, phase=phase, gap=self._progress.gap)

        return advance

    def stage(self, phase: Phase, share: float = 1.0, time_share: float = 1.0) -> solver.Settings:
        """The settings of a call that takes these shares of the progress and the time that remain.

        A search that is slow to stop is ended by `OutOfTime`.
        """
        check_time = self._time_check("lambda was tuned")
        start, span = self._reached, share * (1 - self._reached)
        self._reached += span

        def report(progress: solver.Progress) -> None:
            fraction = start + span * progress.fraction
            self._progress = Progress(fraction=fraction, phase=phase, gap=finite(progress.gap))
            if phase == "tuning":
                check_time()
            # Told only to stop, the solver would still take time to put an answer together.
            self.check()

        self._progress = Progress(fraction=start, phase=phase)
        self.check()
        return solver.Settings(
            method=self._spec.method,
            tolerance=self._spec.tolerance,
            time_limit=max(self._deadline - time.monotonic(), _NO_TIME) * time_share,
            threads=self.threads,
            callback=report,
            client=self.client,
            shards=self._spec.shards if self.client else None,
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
