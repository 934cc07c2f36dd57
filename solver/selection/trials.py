"""Scores candidate on all folds, and gives idle threads and helpers what is likely to be asked next."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from solver.arrays import Floats
from solver.selection.fold import Candidate
from solver.selection.search import Search
from solver.selection.study import Study, effects_from
from solver.solving.executor import Executor, Output, Subtask

Trial = tuple[Candidate, float]

# About how many scores a search takes, for its progress.
_USUAL_TRIALS = 16
_MOST_GUESSES = 4
# What a trial may turn out to score, relative to the best so far. More often it is no better.
_OUTCOMES = (1.05, 0.95)


class Trials:
    def __init__(self, study: Study, executor: Executor, interactions: bool | None) -> None:
        """Fits the folds' shared effects, which no setting changes."""
        self._study, self._executor, self._may_interact = study, executor, interactions is not False
        self.target = study.problem.rows.target[np.concatenate([fold.held for fold in study.folds])]
        self.predictions: dict[Trial, Floats] = {}
        self._scores: dict[Trial, float] = {}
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

    def score(self, trial: Trial, tune: Callable[[Search], object] | None = None) -> float:
        """`tune` is the search that asks. The global model predicts rows out of the labels' reach."""
        progress = 1 - math.exp(-2 * (len(self.predictions) + 1) / _USUAL_TRIALS)
        self._study.run.set_goal(progress, searching=True)
        guesses = cache(lambda: [] if tune is None else list(_guess(tune, self._scores, trial)))

        def likely() -> list[Subtask]:
            ahead = [subtask for each in guesses() for subtask in self._study.trials(*each, self._effects)]
            return [*self._later, *ahead]

        prediction = _stacked(self._executor.gather(self._study.trials(*trial, self._effects), likely))
        if (unreachable := np.isnan(prediction)).any():
            prediction = np.where(unreachable, self.predict_globally(), prediction)
        self.predictions[trial], self._scores[trial] = prediction, float(self.errors(prediction).mean())
        return self._scores[trial]

    def _once(self, subtasks: list[Subtask]) -> list[Output]:
        if new := [subtask for subtask in subtasks if subtask not in self._outputs]:
            self._later = [subtask for subtask in self._later if subtask not in new]
            self._outputs.update(zip(new, self._executor.gather(new, lambda: self._later), strict=True))
        return [self._outputs[subtask] for subtask in subtasks]


class _UntriedError(Exception):
    def __init__(self, trial: Trial) -> None:
        self.trial = trial


def _guess(tune: Callable[[Search], object], scores: dict[Trial, float], pending: Trial) -> Iterator[Trial]:
    """The trials that `tune` would ask for next, were the pending one worse or better, and so on."""
    futures, n_guesses = deque([(scores, pending)]), 0
    while futures and n_guesses < _MOST_GUESSES:
        known, pending = futures.popleft()
        alike = [score for (candidate, _), score in known.items() if candidate == pending[0]]
        for outcome in _OUTCOMES:
            supposed = known | {pending: outcome * min(alike or known.values(), default=1.0)}
            if (following := _first_untried(tune, supposed)) is not None:
                futures.append((supposed, following))
                n_guesses += 1
                yield following


def _first_untried(tune: Callable[[Search], object], scores: dict[Trial, float]) -> Trial | None:
    def look_up(candidate: Candidate, lam: float) -> float:
        if (candidate, lam) not in scores:
            raise _UntriedError((candidate, lam))
        return scores[candidate, lam]

    try:
        tune(Search(look_up, lambda: False))
    except _UntriedError as untried:
        return untried.trial
    return None


def _stacked(outputs: Sequence[Output]) -> Floats:
    return np.vstack([output["prediction"] for output in outputs])
