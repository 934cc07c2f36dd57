"""A coarse-to-fine search, one setting at a time. It sees a model only as its held-out score."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from solver.selection.fold import Candidate

Score = Callable[[Candidate, float], float]

_COARSE, _FINE = 3.0, math.sqrt(3.0)
_MOST_STEPS = 10
# A smaller relative gain is not worth another solve, or a more flexible model.
_LEAST_GAIN = 3e-3
_TIE = 1e-3
# Where a coarse step changes the score less than this, a fine one has nothing to find.
_FLAT = 0.02


class Search:
    def __init__(self, score: Score, is_interrupted: Callable[[], bool]) -> None:
        self.scores: dict[tuple[Candidate, float], float] = {}
        self._score, self._is_interrupted = score, is_interrupted

    def at(self, candidate: Candidate, lam: float) -> float:
        # Rounded, so that a lambda reached by two routes is solved once, and reads well.
        key = candidate, float(f"{lam:.3g}")
        for known, known_lam in self.scores:
            if known == candidate and abs(known_lam / lam - 1) < 0.02:
                return self.scores[known, known_lam]
        if self.scores and self._is_interrupted():
            return math.inf
        score = self._score(*key)
        score = math.inf if math.isnan(score) else score
        if not self.scores or not self._is_interrupted():
            self.scores[key] = score
        return self.scores.get(key, math.inf)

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

    def walk(self, candidate: Candidate, lam: float) -> None:
        """Step from `lam` each way while the score falls. Downward, a level stretch may be consensus."""
        start = self.at(candidate, lam)
        for step in (1 / _COARSE, _COARSE):
            last, trial = start, lam
            for _ in range(_MOST_STEPS):
                trial *= step
                score = self.at(candidate, trial)
                is_stuck_in_consensus = step < 1 and math.isclose(score, start, rel_tol=1e-6)
                if score >= (1 - _LEAST_GAIN) * last and not is_stuck_in_consensus:
                    break
                last = score
            if last < (1 - _LEAST_GAIN) * start:
                return

    def refine(self, candidate: Candidate, for_new_nodes: bool) -> None:
        self.walk(candidate, self.best_lambda(candidate))
        if for_new_nodes:
            # A new node averages its neighbors anyway, so the score can dip again at almost no fusion.
            self.at(candidate, self.best_lambda(candidate) / _COARSE**4)
        lam, best = self._best(candidate)
        beside = [score for other, score in self.curve(candidate) if 0.3 < other / lam < 3.3]
        if for_new_nodes or max(beside, default=best) > (1 + _FLAT) * best:
            for factor in (1 / _FINE, _FINE):
                self.at(candidate, lam * factor)

    def climb(
        self, best: Candidate, ladder: Sequence[Candidate], lambdas: Sequence[float] | None = None
    ) -> Candidate:
        """Go along `ladder` while each rung is better, with lambda in proportion to `lambdas`."""
        lam = self.best_lambda(best)
        for rung, factor in zip(ladder, lambdas or np.ones(len(ladder)), strict=True):
            self.at(rung, lam * factor)
            if not self.is_better(rung, best):
                break
            best = rung
        return best
