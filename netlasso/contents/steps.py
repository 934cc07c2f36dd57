"""What is kept of a fit's solutions."""

import bisect
from dataclasses import dataclass

import solver
from netlasso.contents.contents import parts_of_step
from netlasso.contents.local_models import NO_CLUSTER, LocalModels
from netlasso.contents.parts import Part, Spool
from netlasso.report import PathStep, finite
from solver.arrays import Flags


@dataclass(frozen=True, eq=False)
class Step:
    point: PathStep
    iterations: int
    method: str
    # None for a step that need not reach the fit's tolerance.
    stop_reason: solver.StopReason | None
    parts: dict[str, Part]

    @property
    def fell_short(self) -> bool:
        return self.stop_reason not in (None, solver.StopReason.converged)


class SolvedPath:
    # The step that results show by default, and its nodes without a model.
    shown: Step
    unreachable: Flags

    def __init__(self, *, fuses: bool) -> None:
        self._fuses = fuses
        self.steps: list[Step] = []
        self.search_stop_reason = solver.StopReason.converged
        self.lambda_critical: float | None = None
        self._spool = Spool()

    def add(self, solution: solver.Solution, score: float | None = None) -> None:
        """A last step, which is now the one shown."""
        self.shown = self._step(solution, score, solution.stop_reason)
        self.unreachable = solution.clusters == NO_CLUSTER
        self.steps.append(self.shown)

    def add_beside(self, solution: solver.Solution, score: float) -> None:
        """A step in the order of lambda, which is neither shown nor held to the fit's tolerance."""
        bisect.insort(self.steps, self._step(solution, score, None), key=lambda step: step.point.lambda_)

    @property
    def stop_reason(self) -> solver.StopReason:
        """That of the last step that fell short, if any did, else that of the search."""
        reasons = (step.stop_reason for step in reversed(self.steps) if step.fell_short)
        return next(reasons, None) or self.search_stop_reason

    def describe(self) -> list[PathStep]:
        return [step.point.model_copy(update={"step": number}) for number, step in enumerate(self.steps)]

    def parts(self) -> dict[str, Part]:
        named = (parts_of_step(number, step.parts) for number, step in enumerate(self.steps))
        return {name: part for parts in named for name, part in parts.items()}

    def _step(
        self, solution: solver.Solution, score: float | None, stop_reason: solver.StopReason | None
    ) -> Step:
        point = PathStep(
            step=0,
            lambda_=solution.lam,
            objective=finite(solution.objective),
            gap=finite(solution.gap),
            n_clusters=solution.n_clusters if self._fuses else None,
            score=finite(score),
        )
        parts = {name: self._spool.put(frame) for name, frame in LocalModels.of(solution).to_frames().items()}
        return Step(point, solution.iterations, solution.method, stop_reason, parts)
