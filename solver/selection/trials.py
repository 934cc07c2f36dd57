"""Scores candidates on all folds, while idle workers precompute likely next trials."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from solver.arrays import Floats
from solver.selection.search import Forecast, Trial
from solver.selection.study import Study, effects_from
from solver.solving.executor import Executor, Output, Subtask

# About how many scores a search takes, for its progress.
_USUAL_TRIALS = 16


class Trials:
    def __init__(self, study: Study, executor: Executor, interactions: bool | None) -> None:
        """Fits the folds' shared effects, which no setting changes."""
        self._study, self._executor, self._may_interact = study, executor, interactions is not False
        self.target = study.problem.rows.target[np.concatenate([fold.held for fold in study.folds])]
        self.predictions: dict[Trial, Floats] = {}
        self._outputs: dict[Subtask, Output] = {}
        self._global_fits = study.global_fits(study.columns is not None, self._may_interact)
        # The report needs these, whatever is chosen.
        self._later = [*self._global_fits, *study.neighbor_means()]
        self._effects: Sequence[str | None] = [None] * len(study.folds)
        if study.columns is not None:
            self._effects = [
                str(each["effects"]) for each in self._once(study.shared_fits(self._may_interact))
            ]
        self.shared = [effects_from(text) for text in self._effects]
        self.effects = [effect for shared in self.shared if shared for effect in shared.effects]
        found_pairs = any(len(effect.columns) > 1 for effect in self.effects)
        self.interactions = found_pairs if interactions is None else interactions
        self._whole_fit = study.whole_shared_fit(self.interactions)
        if self.effects:
            self._later.insert(0, self._whole_fit)

    def predict_globally(self, *, uses_shared: bool = True) -> Floats:
        subtasks = self._global_fits if uses_shared else self._study.global_fits(False, self._may_interact)
        return _stacked(self._once(subtasks))

    def neighbor_mean(self) -> Floats:
        return _stacked(self._once(self._study.neighbor_means()))

    def whole_effects(self) -> str:
        return str(self._once([self._whole_fit])[0]["effects"])

    def errors(self, prediction: Floats) -> Floats:
        return self._study.problem.loss.error(prediction, self.target)

    def score(self, trial: Trial, forecast: Forecast = list) -> float:
        """The global model predicts rows out of the labels' reach."""
        progress = 1 - math.exp(-2 * (len(self.predictions) + 1) / _USUAL_TRIALS)
        self._study.run.set_goal(progress, searching=True)
        next_trials = cache(forecast)

        def likely() -> list[Subtask]:
            ahead = [
                subtask for each in next_trials() for subtask in self._study.trials(*each, self._effects)
            ]
            return [*self._later, *ahead]

        prediction = _stacked(self._executor.gather(self._study.trials(*trial, self._effects), likely))
        if (unreachable := np.isnan(prediction)).any():
            prediction = np.where(unreachable, self.predict_globally(), prediction)
        self.predictions[trial] = prediction
        return float(self.errors(prediction).mean())

    def _once(self, subtasks: list[Subtask]) -> list[Output]:
        if new := [subtask for subtask in subtasks if subtask not in self._outputs]:
            self._later = [subtask for subtask in self._later if subtask not in new]
            self._outputs.update(zip(new, self._executor.gather(new, lambda: self._later), strict=True))
        return [self._outputs[subtask] for subtask in subtasks]


def _stacked(outputs: Sequence[Output]) -> Floats:
    return np.vstack([output["prediction"] for output in outputs])
