"""Scores candidates on all folds, while idle workers precompute likely next trials."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from solver.arrays import Floats, Longs
from solver.selection.fold import Candidate
from solver.selection.interval import HeldOut
from solver.selection.search import Forecast, Trial
from solver.selection.study import Learned, Study, effects_from
from solver.solving.executor import Executor, Output, Subtask

# About how many scores a search takes, for its progress.
_USUAL_TRIALS = 22
_SEARCH_SHARE = 0.7


class Trials:
    def __init__(self, study: Study, executor: Executor, interactions: bool | None) -> None:
        """Fits the folds' shared effects, which no setting changes."""
        self._study, self._executor, self._may_interact = study, executor, interactions is not False
        self._searched = range(len(study.folds))
        self._held, rows = np.concatenate([fold.held for fold in study.folds]), study.problem.rows
        self.target, weight = rows.target[self._held], rows.weight[self._held]
        self._weight = weight / (weight / study.exposure[self._held]).mean()
        self.predictions: dict[Trial, Floats] = {}
        self._outputs: dict[Subtask, Output] = {}
        self._later: list[Subtask] = []
        study.run.set_goal(1 / _USUAL_TRIALS)
        self._texts = self._shared(self._searched, self._may_interact)
        self.effects = [
            each for text in self._texts if (shared := effects_from(text)) for each in shared.effects
        ]
        found_pairs = any(len(effect.columns) > 1 for effect in self.effects)
        self.interactions = found_pairs if interactions is None else interactions

    def expect_report(self) -> None:
        """What it needs whatever is chosen, for idle workers."""
        study = self._study
        self._later = [*self._global_fits(study.columns is not None), *study.neighbor_means()]
        if self.effects:
            self._later += study.shared_fits([None, *study.folding.probes], self.interactions)

    def offsets(self, candidate: Candidate) -> Floats | None:
        """What the first fold's effects add to each row."""
        return self._study.offsets(self._learned(candidate)[0])

    def predict_globally(self, candidate: Candidate, *, uses_shared: bool = True) -> Floats:
        return _stacked(self._once(self._global_fits(uses_shared, candidate)))

    def neighbor_mean(self) -> Floats:
        return _stacked(self._once(self._study.neighbor_means()))

    def whole_effects(self) -> str | None:
        return self._shared([None], self.interactions)[0]

    def out_of_fold(self, trial: Trial, numbers: Sequence[int]) -> list[tuple[Floats, Floats | None]]:
        """For each of these folds, the held-out linear predictions, and what its effects add to every row."""
        learned = self._finally_learned(trial[0], numbers)
        outputs = self._once(self._study.trials(*trial, learned))
        return [(each["scores"], self._study.offsets(at)) for each, at in zip(outputs, learned, strict=True)]

    def held_out(
        self, trial: Trial, prediction: Floats, corrected: Mapping[int, Floats] | None
    ) -> tuple[HeldOut, list[HeldOut]]:
        """The folds' rows with this `prediction`, and each probe's rows as the trial predicts them."""
        study, numbers = self._study, self._study.folding.probes
        around = self._once(study.circumstances(self._learned(trial[0])))
        probes = []
        for learned in self._finally_learned(trial[0], numbers):
            own, others = self._once([*study.trials(*trial, [learned]), *study.circumstances([learned])])
            predicted = (
                study.problem.loss.response(own["scores"]) if corrected is None else corrected[learned.fold]
            )
            rows = self._in_counts(predicted, study.fold(learned.fold).held, others["prediction"])
            probes.append(HeldOut(*(each[~np.isnan(predicted[:, 0])] for each in rows)))
        return self._in_counts(prediction, self._held, _stacked(around)), probes

    def _in_counts(self, prediction: Floats, rows: Longs, circumstances: Floats) -> HeldOut:
        exposure = self._study.exposure[rows, None]
        return HeldOut(prediction * exposure, self._study.problem.rows.target[rows] * exposure, circumstances)

    def prediction(self, trial: Trial) -> Floats:
        if trial not in self.predictions:
            self.score(trial)
        return self.predictions[trial]

    def errors(self, prediction: Floats) -> Floats:
        return np.asarray(self._weight * self._study.problem.loss.error(prediction, self.target))

    def score(self, trial: Trial, forecast: Forecast = list) -> float:
        """The global model predicts rows out of the labels' reach."""
        progress = 1 - math.exp(-2 * (len(self.predictions) + 1) / _USUAL_TRIALS)
        self._study.run.set_goal(_SEARCH_SHARE * progress, searching=True)
        next_trials = cache(forecast)

        def subtasks(trial: Trial) -> list[Subtask]:
            return self._study.trials(*trial, self._learned(trial[0]))

        def likely() -> list[Subtask]:
            return [*self._later, *(subtask for each in next_trials() for subtask in subtasks(each))]

        scores = _stacked(self._executor.gather(subtasks(trial), likely), "scores")
        prediction = self._study.problem.loss.response(scores)
        if (unreachable := np.isnan(prediction)).any():
            prediction = np.where(unreachable, self.predict_globally(trial[0]), prediction)
        self.predictions[trial] = prediction
        return float(self.errors(prediction).mean())

    def _learned(self, candidate: Candidate) -> list[Learned]:
        return [
            Learned(number, text if candidate.uses_shared else None, candidate.smoothed_ridge)
            for number, text in enumerate(self._texts)
        ]

    def _finally_learned(self, candidate: Candidate, numbers: Sequence[int]) -> list[Learned]:
        """With or without interactions, as the fit on all labels is."""
        texts = self._shared(numbers, self.interactions) if candidate.uses_shared else [None] * len(numbers)
        return [Learned(*each, candidate.smoothed_ridge) for each in zip(numbers, texts, strict=True)]

    def _global_fits(self, uses_shared: bool, candidate: Candidate | None = None) -> list[Subtask]:
        plain = [Learned(number, None, 0.0) for number in self._searched]
        learned = self._learned(candidate) if candidate and candidate.smoothed_ridge else plain
        return self._study.global_fits(
            uses_shared and self._study.columns is not None, self._may_interact, learned
        )

    def _shared(self, numbers: Sequence[int | None], interactions: bool) -> Sequence[str | None]:
        if self._study.columns is None:
            return [None] * len(numbers)
        return [str(each["effects"]) for each in self._once(self._study.shared_fits(numbers, interactions))]

    def _once(self, subtasks: list[Subtask]) -> list[Output]:
        if new := [subtask for subtask in subtasks if subtask not in self._outputs]:
            self._later = [subtask for subtask in self._later if subtask not in new]
            self._outputs.update(zip(new, self._executor.gather(new, lambda: self._later), strict=True))
        return [self._outputs[subtask] for subtask in subtasks]


def _stacked(outputs: Sequence[Output], name: str = "prediction") -> Floats:
    return np.vstack([output[name] for output in outputs])
