"""The folds of a problem, and the subtasks that a search asks of them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Unpack

import numpy as np

from solver.kernels.blas import one_blas_thread
from solver.kernels.team import usable_cores
from solver.neighbors.graph import Neighbors
from solver.problems.penalties import Elastic, Penalty
from solver.problems.problem import Problem
from solver.selection.fold import Candidate, Fold
from solver.selection.folds import Folding, Holdout
from solver.shared import Columns, SharedEffects, fit_shared
from solver.solving.executor import Output, Subtask
from solver.solving.run import Run
from solver.solving.settings import Overrides, Settings, overridden

# Enough to rank models by their held-out scores.
TRIAL_TOLERANCE = 1e-3


class Study:
    """Built from the same arguments in another process, it does the same subtasks with the same outputs.

    `columns` get shared effects, fitted anew in each fold. `neighbors` says that the graph was built from
    them, with `sqrt_weights` or not, so that held-out nodes are scored as new ones. `must_stop` ends the
    fits on all labels, which outlast the search's time limit.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        columns: Columns | None = None,
        neighbors: Neighbors | None = None,
        sqrt_weights: bool = False,
        holdout: Holdout | None = None,
        penalties: Sequence[Penalty] | None = None,
        seed: int = 0,
        settings: Settings | None = None,
        must_stop: Callable[[], bool] = lambda: False,
        **overrides: Unpack[Overrides],
    ) -> None:
        self.problem, self.columns, self.penalties = problem, columns, list(penalties or [problem.penalty])
        self._must_stop = must_stop
        settings = overridden(settings, overrides)
        self.run = Run(problem, replace(settings, tolerance=max(settings.tolerance, TRIAL_TOLERANCE)))
        self.run.set_goal(0.0)
        self.folding = Folding(
            problem,
            columns,
            neighbors,
            holdout or Holdout(),
            sqrt_weights=sqrt_weights,
            seed=seed,
            check=self.run.should_stop,
        )
        self.scheme, parts = self.folding.scheme, self.folding.splits
        # Folds share no memory, so a thread each gains more than two threads on one.
        cores = settings.threads or usable_cores()
        self.subtasks_at_once = min(cores, len(parts))
        self.run.settings = replace(self.run.settings, threads=max(1, cores // len(parts)))
        self.folds = [Fold(problem, split, columns, self.run) for split in parts]
        # They are numbered after the folds, and serve only the interval.
        self.probes = [Fold(problem, split, columns, self.run) for split in self.folding.probes]
        self._effects = lru_cache(len(parts))(effects_from)

    def shared_fits(self, interactions: bool) -> list[Subtask]:
        """Of the folds, then of the probes."""
        return [Subtask("shared", (fold, interactions)) for fold in range(len(self.folds + self.probes))]

    def whole_shared_fit(self, interactions: bool) -> Subtask:
        return Subtask("shared", (None, interactions))

    def global_fits(self, uses_shared: bool, interactions: bool) -> list[Subtask]:
        return [Subtask("global", (fold, uses_shared, interactions)) for fold in range(len(self.folds))]

    def neighbor_means(self) -> list[Subtask]:
        return [Subtask("neighbor_mean", (fold,)) for fold in range(len(self.folds))]

    def trials(self, candidate: Candidate, lam: float, effects: Sequence[str | None]) -> list[Subtask]:
        """`effects` are the folds' own, as text, and perhaps then the probes'."""
        penalty = candidate.penalty
        named = (
            (None, penalty.fusion) if isinstance(penalty, Elastic) else (self.penalties.index(penalty), None)
        )
        plain = *named, candidate.slope_scale, candidate.ridge, lam
        return [
            Subtask("trial", (fold, *plain, text if candidate.uses_shared else None))
            for fold, text in enumerate(effects)
        ]

    def circumstances(self, effects: Sequence[str | None]) -> list[Subtask]:
        return [Subtask("circumstances", each) for each in enumerate(effects)]

    @one_blas_thread()
    def work(self, subtask: Subtask, is_abandoned: Callable[[], bool]) -> Output:
        """A shared fit gives `effects`, as text. The others give a fold's held-out `prediction`."""

        arguments: Sequence[Any] = subtask.arguments
        number, *arguments = arguments

        def should_stop() -> bool:
            if is_abandoned() or (number is None and self._must_stop()):
                return True
            # The fit on all labels is the answer's own, so the search's time limit does not cut it short.
            return self.run.should_stop() and (number is not None or self.run.interruption == "cancelled")

        if subtask.name == "shared":
            fold = None if number is None else [*self.folds, *self.probes][number]
            problem, columns = (fold.plain, fold.columns) if fold else (self.problem, self.columns)
            assert columns is not None
            effects = fit_shared(problem, columns, interactions=arguments[0], should_stop=should_stop)
            return {"effects": np.array(json.dumps(effects.to_plain()))}
        fold = [*self.folds, *self.probes][number]
        if subtask.name == "global":
            uses_shared, interactions = arguments
            return {"prediction": fold.predict_globally(uses_shared, interactions, should_stop)}
        if subtask.name == "neighbor_mean":
            return {"prediction": fold.neighbor_mean()}
        if subtask.name == "circumstances":
            return {"prediction": fold.circumstances(self._effects(arguments[0]), self.folding.ruler)}
        place, fusion, slope_scale, ridge, lam, text = arguments
        candidate = Candidate(Elastic(fusion) if place is None else self.penalties[place], slope_scale, ridge)
        return {"prediction": fold.predict(candidate, self._effects(text), lam, is_abandoned)}


def effects_from(text: str | None) -> SharedEffects | None:
    return None if text is None else SharedEffects.from_plain(json.loads(text))
