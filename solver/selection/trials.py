"""Scores candidates on all folds, while idle workers precompute likely next trials."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from solver.arrays import Floats
from solver.selection.interval import HeldOut
from solver.selection.search import Forecast, Trial
from solver.selection.study import Study, effects_from
from solver.solving.executor import Executor, Output, Subtask

# About how many scores a search takes, for its progress.
_USUAL_TRIALS = 22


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
        self._probe_fits: list[Subtask] = []
        if study.columns is not None:
            study.run.set_goal(1 / _USUAL_TRIALS)
            fits = study.shared_fits(self._may_interact)
            self._probe_fits = fits[len(study.folds) :]
            self._later += self._probe_fits
            self._effects = self._texts(fits[: len(study.folds)])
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
        return self._texts([self._whole_fit])[0]

    def held_out(self, trial: Trial, prediction: Floats) -> tuple[HeldOut, list[HeldOut]]:
        """The folds' rows with this `prediction`, and each probe's rows as the trial predicts them."""
        study, n_folds = self._study, len(self._study.folds)
        effects: Sequence[str | None] = [None] * (n_folds + len(study.probes))
        if trial[0].uses_shared and study.columns is not None:
            effects = [*self._effects, *self._texts(self._probe_fits)]
        outputs = self._once([*study.trials(*trial, effects)[n_folds:], *study.circumstances(effects)])
        predictions, around = outputs[: len(study.probes)], outputs[len(study.probes) :]
        probes = []
        for probe, predicted, others in zip(study.probes, predictions, around[n_folds:], strict=True):
            rows = predicted["prediction"], study.problem.rows.target[probe.held], others["prediction"]
            probes.append(HeldOut(*(each[~np.isnan(rows[0][:, 0])] for each in rows)))
        return HeldOut(prediction, self.target, _stacked(around[:n_folds])), probes

    def prediction(self, trial: Trial) -> Floats:
        if trial not in self.predictions:
            self.score(trial)
        return self.predictions[trial]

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

    def _texts(self, shared_fits: list[Subtask]) -> list[str]:
        return [str(each["effects"]) for each in self._once(shared_fits)]

    def _once(self, subtasks: list[Subtask]) -> list[Output]:
        if new := [subtask for subtask in subtasks if subtask not in self._outputs]:
            self._later = [subtask for subtask in self._later if subtask not in new]
            self._outputs.update(zip(new, self._executor.gather(new, lambda: self._later), strict=True))
        return [self._outputs[subtask] for subtask in subtasks]


def _stacked(outputs: Sequence[Output]) -> Floats:
    return np.vstack([output["prediction"] for output in outputs])
