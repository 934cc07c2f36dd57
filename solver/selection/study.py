"""The folds of a problem, and the subtasks that a search asks of them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from solver.arrays import Floats
from solver.boosting.terrain import Terrain
from solver.kernels.blas import one_blas_thread
from solver.kernels.team import usable_cores
from solver.neighbors.graph import Neighbors
from solver.problems.penalties import Elastic, Penalty
from solver.problems.problem import Problem
from solver.selection.fold import Candidate, Fold
from solver.selection.folds import Folding, Holdout
from solver.shared import Columns, SharedEffects, fit_shared
from solver.shared.smoothed import Smoothing
from solver.solving.executor import Output, Subtask
from solver.solving.run import Run
from solver.solving.settings import Overrides, Settings, overridden

# Enough to rank models by their held-out scores.
TRIAL_TOLERANCE = 1e-3


class Learned(NamedTuple):
    """A fold's shared effects as text, and the ridge of its smoothed columns, from which those follow."""

    fold: int
    shared: str | None
    smoothed_ridge: float


class Study:
    """Built from the same arguments in another process, it does the same subtasks with the same outputs.

    `columns` get shared effects, fitted anew in each fold. `neighbors` says that the graph was built from
    them, with `sqrt_weights` or not, so that held-out nodes are scored as new ones. `must_stop` ends the
    fits on all labels, which outlast the search's time limit. `smoothing` offers smoothed columns, and
    `terrain` is what trees may know. With `exposure`, each target is a count over that, and each weight
    includes it.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        columns: Columns | None = None,
        smoothing: Smoothing | None = None,
        terrain: Terrain | None = None,
        neighbors: Neighbors | None = None,
        exposure: Floats | None = None,
        sqrt_weights: bool = False,
        holdout: Holdout | None = None,
        penalties: Sequence[Penalty] | None = None,
        seed: int = 0,
        settings: Settings | None = None,
        must_stop: Callable[[], bool] = lambda: False,
        **overrides: Unpack[Overrides],
    ) -> None:
        self.problem, self.columns, self.penalties = problem, columns, list(penalties or [problem.penalty])
        self.smoothing, self.terrain, self._must_stop = smoothing, terrain, must_stop
        self.exposure = np.ones(len(problem.rows.node)) if exposure is None else exposure
        settings = overridden(settings, overrides)
        values = terrain.values[terrain.labeled] if terrain else columns.values if columns else None
        self.folding = Folding(
            problem, values, neighbors, holdout or Holdout(), sqrt_weights=sqrt_weights, seed=seed
        )
        self.scheme, n_folds = self.folding.scheme, self.folding.n_searched
        # Folds share no memory, so a thread each gains more than two threads on one.
        self.cores = settings.threads or usable_cores()
        self.subtasks_at_once = min(self.cores, n_folds)
        tolerance, threads = max(settings.tolerance, TRIAL_TOLERANCE), max(1, self.cores // n_folds)
        self.run = Run(problem, replace(settings, tolerance=tolerance, threads=threads))
        self.run.set_goal(0.0)
        # Cached methods would refer to the study, and keep it until the garbage collector came.
        self._folds: dict[int, Fold] = {}
        self._known_offsets: dict[Learned, Floats | None] = {}
        self.folds = [self.fold(number) for number in range(n_folds)]

    def shared_fits(self, numbers: Sequence[int | None], interactions: bool) -> list[Subtask]:
        """Of these folds. None stands for all labels."""
        return [Subtask("shared", (number, interactions)) for number in numbers]

    def global_fits(self, uses_shared: bool, interactions: bool, folds: Sequence[Learned]) -> list[Subtask]:
        return [Subtask("global", (*learned, uses_shared, interactions)) for learned in folds]

    def neighbor_means(self) -> list[Subtask]:
        return [Subtask("neighbor_mean", (number, None, 0.0)) for number in range(len(self.folds))]

    def trials(self, candidate: Candidate, lam: float, folds: Sequence[Learned]) -> list[Subtask]:
        penalty = candidate.penalty
        named = (
            (None, penalty.fusion) if isinstance(penalty, Elastic) else (self.penalties.index(penalty), None)
        )
        return [
            Subtask("trial", (*learned, *named, candidate.slope_scale, candidate.ridge, lam))
            for learned in folds
        ]

    def circumstances(self, folds: Sequence[Learned]) -> list[Subtask]:
        return [Subtask("circumstances", tuple(learned)) for learned in folds]

    @one_blas_thread()
    def work(self, subtask: Subtask, is_abandoned: Callable[[], bool]) -> Output:
        """A shared fit gives `effects`, as text. The others give held-out `scores` or a `prediction`."""
        arguments: Sequence[Any] = subtask.arguments
        number = arguments[0]

        def should_stop() -> bool:
            if is_abandoned() or (number is None and self._must_stop()):
                return True
            # The fit on all labels is the answer's own, so the search's time limit does not cut it short.
            return self.run.should_stop() and (number is not None or self.run.interruption == "cancelled")

        if subtask.name == "shared":
            problem, columns = self.problem, self.columns
            assert columns is not None
            if number is not None:
                problem, columns = self.fold(number).plain, columns.take(self.fold(number).kept)
            effects = fit_shared(problem, columns, interactions=arguments[1], should_stop=should_stop)
            return {"effects": np.array(json.dumps(effects.to_plain()))}
        fold, learned, arguments = self.fold(number), Learned(*arguments[:3]), arguments[3:]
        offsets = self.offsets(learned)
        if subtask.name == "global":
            shared = self.offsets(learned._replace(smoothed_ridge=0.0))
            smoothed = offsets if offsets is None or shared is None else offsets - shared
            return {"prediction": fold.predict_globally(arguments[0], arguments[1], smoothed, should_stop)}
        if subtask.name == "neighbor_mean":
            return {"prediction": fold.neighbor_mean()}
        if subtask.name == "circumstances":
            return {"prediction": fold.circumstances(offsets, self.folding.ruler)}
        place, fusion, slope_scale, ridge, lam = arguments
        candidate = Candidate(Elastic(fusion) if place is None else self.penalties[place], slope_scale, ridge)
        return {"scores": fold.predict(candidate, offsets, lam, is_abandoned)}

    def fold(self, number: int) -> Fold:
        if number not in self._folds:
            self.run.should_stop()
            self._folds[number] = Fold(self.problem, self.folding.split(number), self.columns, self.run)
        return self._folds[number]

    def offsets(self, learned: Learned) -> Floats | None:
        """What a fold's effects add to each row."""
        if learned not in self._known_offsets:
            self._known_offsets[learned] = self._offsets(learned)
        return self._known_offsets[learned]

    def _offsets(self, learned: Learned) -> Floats | None:
        if not (learned.smoothed_ridge and self.smoothing):
            effects = effects_from(learned.shared)
            return None if effects is None or self.columns is None else effects.offset(self.columns.values)
        fold, shared = self.fold(learned.fold), self.offsets(learned._replace(smoothed_ridge=0.0))
        kept = fold.plain.rows
        labels = fold.kept, kept.target, fold.offset(shared, fold.kept), kept.relative_weight
        slopes = self.smoothing.fit(self.problem.loss, *labels, learned.smoothed_ridge, self.run.should_stop)
        return self.smoothing.offsets(slopes) + (0.0 if shared is None else shared)


def effects_from(text: str | None) -> SharedEffects | None:
    return None if text is None else SharedEffects.from_plain(json.loads(text))
