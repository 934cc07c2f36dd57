"""What is kept of a job's solutions until the transaction that stores them."""

import bisect
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Self

import polars as pl

import solver
from app.db import chunks
from app.results import store
from app.results.points import Point


@dataclass(frozen=True, eq=False)
class Step:
    lambda_: float
    objective: float | None
    gap: float | None
    n_clusters: int
    score: float | None
    iterations: int
    method: str
    # None for a step that need not reach the job's tolerance.
    stop_reason: solver.StopReason | None

    @classmethod
    def of(cls, solution: solver.Solution, score: float | None, *, must_converge: bool) -> Self:
        return cls(
            lambda_=solution.lam,
            objective=finite(solution.objective),
            gap=finite(solution.gap),
            n_clusters=solution.n_clusters,
            score=finite(score),
            iterations=solution.iterations,
            method=solution.method,
            stop_reason=solution.stop_reason if must_converge else None,
        )

    @property
    def fell_short(self) -> bool:
        return self.stop_reason not in (None, solver.StopReason.converged)


class Trail:
    """Holds the point of the step to be shown. Others wait in `spool`, so no transaction spans the solve."""

    shown: Step
    point: Point

    def __init__(self, spool: IO[bytes]) -> None:
        self.steps: list[Step] = []
        self.search_stop_reason = solver.StopReason.converged
        self.seconds_spooling = 0.0
        self._spool = spool
        # Each chunk's step, part, position and length.
        self._index: list[tuple[Step, str, int, int]] = []

    def add(self, solution: solver.Solution, score: float | None = None) -> None:
        """A last step, which is now the one shown."""
        if self.steps:
            self._put_away(self.shown, self.point)
        self.shown, self.point = Step.of(solution, score, must_converge=True), Point.of(solution)
        self.steps.append(self.shown)

    def add_beside(self, solution: solver.Solution, score: float) -> None:
        """A step in the order of lambda, which is neither shown nor held to the job's tolerance."""
        step = Step.of(solution, score, must_converge=False)
        self._put_away(step, Point.of(solution))
        bisect.insort(self.steps, step, key=lambda step: step.lambda_)

    @property
    def stop_reason(self) -> solver.StopReason:
        """That of the last step that fell short, if any did, else that of the search."""
        reasons = (step.stop_reason for step in reversed(self.steps) if step.fell_short)
        return next(reasons, None) or self.search_stop_reason

    def other_chunks(self) -> Iterator[tuple[int, chunks.Chunk]]:
        numbers = {step: number for number, step in enumerate(self.steps)}
        self._spool.seek(0)
        for step, part, position, length in self._index:
            yield numbers[step], chunks.Chunk(part, position, self._spool.read(length))

    def tabulate(self, *, fuses: bool) -> pl.DataFrame:
        columns = store.steps.c["step", "lambda", "objective", "gap", "n_clusters", "score"]
        rows = [
            (number, step.lambda_, step.objective, step.gap, step.n_clusters if fuses else None, step.score)
            for number, step in enumerate(self.steps)
        ]
        return pl.DataFrame(rows, {column.name: store.dtype_of(column) for column in columns}, orient="row")

    def _put_away(self, step: Step, point: Point) -> None:
        started = time.perf_counter()
        for part, position, content in chunks.split(point.to_frames()):
            self._index.append((step, part, position, self._spool.write(content)))
        self.seconds_spooling += time.perf_counter() - started


def finite(value: float | None) -> float | None:
    """JSON has no infinity."""
    return value if value is not None and math.isfinite(value) else None
