"""A coarse-to-fine search, one setting at a time. It sees a model only as its held-out score.

With each trial it names those that it will probably ask for next, so that idle workers can precompute them.
These forecasts change only the speed.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from solver.selection.fold import Candidate

Trial = tuple[Candidate, float]
# Trials that may come next, the likeliest first. Called only if a worker is idle.
Forecast = Callable[[], list[Trial]]
Score = Callable[[Trial, Forecast], float]
# The first trials after a stage, given the candidate that wins it.
NextStage = Callable[[Candidate], list[Trial]]

_COARSE, _FINE = 3.0, math.sqrt(3.0)
_MOST_STEPS, _PLATEAU_STEPS = 10, 8
# A smaller relative gain is not worth another solve, or a more flexible model.
_LEAST_GAIN = 3e-3
_TIE = 1e-3
# Where a coarse step changes the score less than this, a fine one has nothing to find.
_FLAT = 0.02
_MOST_FORECAST = 4
# After a step that gains this much, the next one usually gains too.
_STEEP = 0.01


class Rung(NamedTuple):
    """A candidate to try at `factor` times the best lambda of the ladder's foot."""

    candidate: Candidate
    factor: float = 1.0


class Search:
    def __init__(self, score: Score, is_interrupted: Callable[[], bool]) -> None:
        self.scores: dict[Trial, float] = {}
        self._score, self.is_interrupted = score, is_interrupted

    def at(self, trial: Trial, expected: Forecast, otherwise: Forecast = list) -> float:
        """The trial's score. `expected` follows its likelier outcome, and `otherwise` the other one."""
        if known := _match(trial, self.scores):
            return self.scores[known]
        if self.scores and self.is_interrupted():
            return math.inf
        key = _rounded(trial)
        score = self._score(key, partial(self._forecast, key, expected, otherwise))
        score = math.inf if math.isnan(score) else score
        if not self.scores or not self.is_interrupted():
            self.scores[key] = score
        return self.scores.get(key, math.inf)

    def _forecast(self, pending: Trial, expected: Forecast, otherwise: Forecast) -> list[Trial]:
        likely, unlikely = self._untried(expected(), pending), self._untried(otherwise(), pending)
        return self._untried([*likely[:1], *unlikely[:1], *likely[1:], *unlikely[1:]], pending)[
            :_MOST_FORECAST
        ]

    def _untried(self, trials: Iterable[Trial], pending: Trial) -> list[Trial]:
        untried: list[Trial] = []
        for trial in trials:
            if not _match(trial, [*self.scores, pending, *untried]):
                untried.append(_rounded(trial))
        return untried

    def curve(self, candidate: Candidate) -> list[tuple[float, float]]:
        return sorted((lam, score) for (known, lam), score in self.scores.items() if known == candidate)

    def best_lambda(self, candidate: Candidate) -> float:
        return self._best(candidate)[0]

    def best_score(self, candidate: Candidate) -> float:
        return self._best(candidate)[1]

    def _best(self, candidate: Candidate) -> tuple[float, float]:
        """Of scores that are as good as equal, the largest lambda, which has the fewest clusters."""
        curve = self.curve(candidate)
        good = min((score for _, score in curve), default=0.0) * (1 + _TIE * candidate.penalty.fuses)
        return max((point for point in curve if point[1] <= good), default=(1.0, math.inf))

    def is_better(self, candidate: Candidate, other: Candidate) -> bool:
        return self.best_score(candidate) < (1 - _LEAST_GAIN) * self.best_score(other)

    def walk(self, candidate: Candidate, lam: float, then: NextStage) -> None:
        """Step from `lam` each way while the score falls. Downward, a level stretch may be consensus."""
        start = self.at((candidate, lam), partial(first_steps, candidate, lam))

        def after_stopping(has_gained: bool) -> list[Trial]:
            return [*([] if has_gained else first_steps(candidate, lam)), *then(candidate)]

        for step in (1 / _COARSE, _COARSE):
            last, reached, is_steep = start, lam, False
            for _ in range(_MOST_STEPS):
                reached *= step
                stop = partial(after_stopping, last < (1 - _LEAST_GAIN) * start)
                go_on: Forecast = partial(list, [(candidate, reached * step)])
                score = self.at((candidate, reached), *((go_on, stop) if is_steep else (stop, go_on)))
                is_stuck_in_consensus = step < 1 and math.isclose(score, start, rel_tol=1e-6)
                if score >= (1 - _LEAST_GAIN) * last and not is_stuck_in_consensus:
                    break
                last, is_steep = score, score < (1 - _STEEP) * last
            if last < (1 - _LEAST_GAIN) * start:
                return

    def climb(self, best: Candidate, ladder: Sequence[Rung], then: NextStage) -> Candidate:
        """Go along `ladder` while each rung is better."""
        trials = self._ladder_trials(best, ladder)
        for number, (candidate, lam) in enumerate(trials):
            # More often than not, a rung is no better.
            self.at((candidate, lam), partial(then, best), partial(list, trials[number + 1 :][:1]))
            if not self.is_better(candidate, best):
                break
            best = candidate
        return best

    def first_rung(self, foot: Candidate, ladder: Sequence[Rung]) -> list[Trial]:
        """What `climb` would start with."""
        return self._ladder_trials(foot, ladder[:1])

    def _ladder_trials(self, foot: Candidate, ladder: Sequence[Rung]) -> list[Trial]:
        lam = self.best_lambda(foot)
        return [(candidate, lam * factor) for candidate, factor in ladder]

    def refine(self, candidate: Candidate, for_new_nodes: bool) -> None:
        remaining = partial(self._after_walk, for_new_nodes=for_new_nodes)
        self.walk(candidate, self.best_lambda(candidate), remaining)
        for trial in self._far_below(candidate, for_new_nodes):
            self.at(trial, partial(remaining, candidate))
        fine_steps = self._fine_steps(candidate, for_new_nodes)
        for trial in fine_steps:
            self.at(trial, lambda: [*fine_steps, local_baseline(candidate)])

    def look_toward_local(self, candidate: Candidate, local_score: float) -> None:
        """If lambda 0 scores better than the best, a second dip lies beyond a plateau on the way there."""
        if local_score < self.best_score(candidate):
            self.walk(candidate, self.best_lambda(candidate) / _COARSE**_PLATEAU_STEPS, lambda _: [])

    def refinements(self, candidate: Candidate, for_new_nodes: bool) -> list[Trial]:
        """What `refine` would ask for, if the best lambda stayed."""
        steps = first_steps(candidate, self.best_lambda(candidate))
        return [*steps, *self._after_walk(candidate, for_new_nodes)]

    def _after_walk(self, candidate: Candidate, for_new_nodes: bool) -> list[Trial]:
        far_below = self._far_below(candidate, for_new_nodes)
        return [*far_below, *self._fine_steps(candidate, for_new_nodes), local_baseline(candidate)]

    def _far_below(self, candidate: Candidate, for_new_nodes: bool) -> list[Trial]:
        """A new node averages its neighbors anyway, so the score can dip again at almost no fusion."""
        return [(candidate, self.best_lambda(candidate) / _COARSE**4)] if for_new_nodes else []

    def _fine_steps(self, candidate: Candidate, for_new_nodes: bool) -> list[Trial]:
        lam, best = self._best(candidate)
        beside = [score for other, score in self.curve(candidate) if 0.3 < other / lam < 3.3]
        if for_new_nodes or max(beside, default=best) > (1 + _FLAT) * best:
            return [(candidate, lam * factor) for factor in (1 / _FINE, _FINE)]
        return []


def first_steps(candidate: Candidate, lam: float) -> list[Trial]:
    """The start of a walk, and a step each way."""
    return [(candidate, lam * step) for step in (1.0, 1 / _COARSE, _COARSE)]


def local_baseline(candidate: Candidate) -> Trial:
    """The report scores this after the search."""
    return candidate, 0.0


def _rounded(trial: Trial) -> Trial:
    """So that a lambda reached by two routes is solved once, and reads well."""
    candidate, lam = trial
    return candidate, float(f"{lam:.3g}")


def _match(trial: Trial, others: Iterable[Trial]) -> Trial | None:
    """The first of `others` that is as good as the same trial."""
    candidate, lam = trial
    for other, other_lam in others:
        if other == candidate and (other_lam == lam or (lam > 0 and abs(other_lam / lam - 1) < 0.02)):
            return other, other_lam
    return None
