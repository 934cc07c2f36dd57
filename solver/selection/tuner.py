"""The order in which candidates are tried. Given the same scores, it asks for the same trials."""

import math
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from solver.methods.stiffness import StiffnessLimits
from solver.problems.problem import Problem
from solver.selection.fold import Candidate
from solver.selection.folds import Scheme
from solver.selection.search import NextStage, Rung, Search, Trial, first_steps
from solver.selection.study import Study
from solver.shared import SharedEffects

# The variance of all scaled features together, where the intercept's 1 has 1.
_FIRST_VARIANCE = 1.0
_LARGER_VARIANCES, _SMALLER_VARIANCES = (4.0, 16.0, 64.0), (0.25,)
# The ridge, relative to the curvature that a node's rows give a slope.
_FIRST_RIDGE, _LARGER_RIDGES = 0.05, (0.4, 3.0)
# Beside shared effects, more local slopes than this take long and add nothing.
_MOST_SLOPES_PER_ROW = 64
# From this many edges times features, trials of slopes take minutes, so the labels must first call for them.
_COSTLY_SLOPES = 4_000_000


class Tuner:
    """Scales come from the study's first fold, whose shared effects are `shared`."""

    def __init__(
        self,
        study: Study,
        shared: SharedEffects | None,
        *,
        may_drop_shared: bool,
        tune_ridge: bool,
        tune_slope_scale: bool,
    ) -> None:
        self._study, self._shared, self._may_drop_shared = study, shared, may_drop_shared
        problem = study.problem
        # Under l1, group or bounds, scaling the slopes would change what the caller asked for.
        self._tune_ridge, self._tune_slope_scale = tune_ridge, tune_slope_scale and not problem.has_kinks
        self._ridge, rows = problem.ridge, problem.rows
        self._n_features = rows.n_features
        self._variance = 1.0 if rows.features is None else float(rows.features.var(axis=0).sum()) or 1.0
        n_slopes = rows.n_features * len(np.unique(rows.node))
        is_costly = len(problem.graph.weight) * rows.n_features >= _COSTLY_SLOPES
        self._skips_slopes = shared is not None and (
            n_slopes > _MOST_SLOPES_PER_ROW * len(rows.node)
            or (is_costly and self._tune_slope_scale and not study.folds[0].shows_local_slopes(shared))
        )
        # Forecasts ask for these many times over.
        self._first_lambda, self._curvature = cache(self._find_first_lambda), cache(self._find_curvature)
        self._tunes_slopes = bool(self._n_features) and self._tune_slope_scale

    def tune(self, search: Search) -> Candidate:
        """Tune each penalty with and perhaps without shared effects, and refine the best."""
        for_new_nodes = self._study.scheme is Scheme.new_nodes
        flats = [
            Candidate(penalty, 0.0, self._ridge, uses_shared)
            for penalty in self._study.penalties
            for uses_shared in ((True, False) if self._may_drop_shared else (True,))
        ]
        winners: list[Candidate] = []

        def next_stage(winner: Candidate) -> list[Trial]:
            if waiting := flats[len(winners) + 1 :]:
                return first_steps(*self._first_trial(waiting[0]))
            return search.refinements(self._best_of(search, [*winners, winner]), for_new_nodes)

        tune_one = self._tune_with_slopes if self._tunes_slopes else self._tune_at_fixed_scale
        for flat in flats:
            winners.append(tune_one(search, flat, next_stage))
        best = self._best_of(search, winners)
        search.refine(best, for_new_nodes)
        return best

    def _best_of(self, search: Search, winners: list[Candidate]) -> Candidate:
        if self._may_drop_shared:
            pairs = zip(winners[::2], winners[1::2], strict=True)
            winners = [shared if search.is_better(shared, plain) else plain for shared, plain in pairs]
        return min(winners, key=search.best_score)

    def _first_trial(self, flat: Candidate) -> Trial:
        """Intercepts alone come first, since they solve far sooner and give the scale of lambda."""
        first = flat if self._tunes_slopes else self._scaled(flat, 1.0)
        return first, self._first_lambda(first)

    def _tune_at_fixed_scale(self, search: Search, flat: Candidate, then: NextStage) -> Candidate:
        first, lam = self._first_trial(flat)
        ridges = self._ridge_ladder(flat, first)
        search.walk(first, lam, lambda best: [*search.first_rung(best, ridges), *then(best)])
        return search.climb(first, ridges, then)

    def _tune_with_slopes(self, search: Search, flat: Candidate, then: NextStage) -> Candidate:
        if self._skips_slopes:
            search.walk(*self._first_trial(flat), then)
            return flat
        [(first, _)] = self._scale_ladder(flat, [_FIRST_VARIANCE])
        larger, smaller = map(partial(self._scale_ladder, flat), (_LARGER_VARIANCES, _SMALLER_VARIANCES))

        def slopes_lambda() -> float:
            return min(search.best_lambda(flat), self._first_lambda(flat)) * math.sqrt(1 + _FIRST_VARIANCE)

        def winner(best: Candidate) -> Candidate:
            return best if search.is_better(best, flat) else flat

        def after_ridges(best: Candidate) -> list[Trial]:
            return then(winner(best))

        def after_scales(best: Candidate) -> list[Trial]:
            return [*search.first_rung(best, self._ridge_ladder(flat, best)), *after_ridges(best)]

        def after_larger(best: Candidate) -> list[Trial]:
            return [*search.first_rung(best, smaller if best == first else []), *after_scales(best)]

        search.walk(*self._first_trial(flat), lambda _: first_steps(first, slopes_lambda()))
        search.walk(
            first, slopes_lambda(), lambda _: [*search.first_rung(first, larger), *after_larger(first)]
        )
        best = search.climb(first, larger, after_larger)
        if best == first:
            best = search.climb(first, smaller, after_scales)
        return winner(search.climb(best, self._ridge_ladder(flat, best), after_ridges))

    def _scale_ladder(self, flat: Candidate, variances: Sequence[float]) -> list[Rung]:
        # The force that a row exerts grows with its length, and lambda with it.
        return [
            Rung(
                self._scaled(flat, math.sqrt(variance / self._variance)),
                math.sqrt((1 + variance) / (1 + _FIRST_VARIANCE)),
            )
            for variance in variances
        ]

    def _ridge_ladder(self, flat: Candidate, foot: Candidate) -> list[Rung]:
        ridges = _LARGER_RIDGES if self._tune_ridge and self._n_features else ()
        return [Rung(self._scaled(flat, foot.slope_scale, ridge)) for ridge in ridges]

    def _scaled(self, flat: Candidate, slope_scale: float, ridge: float = _FIRST_RIDGE) -> Candidate:
        scaled = flat._replace(slope_scale=_short(slope_scale))
        if not (self._tune_ridge and self._n_features):
            return scaled
        curvature = self._curvature(flat) * slope_scale**2 * self._variance
        return scaled._replace(ridge=_short(ridge * curvature / 2 / self._n_features))

    def _find_curvature(self, flat: Candidate) -> float:
        cost = self._fold_problem(flat).cost
        return float(cost.curvature()[cost.labeled].mean())

    def _find_first_lambda(self, candidate: Candidate) -> float:
        """Where the edges together can pull about as hard as the labels do."""
        problem = self._fold_problem(candidate)
        limits, weight = StiffnessLimits.of(problem), float(problem.graph.weight.sum()) or 1.0
        return limits.most_flow / (2 * weight * limits.flow_per_capacity)

    def _fold_problem(self, candidate: Candidate) -> Problem:
        return self._study.folds[0].problem(candidate, self._shared if candidate.uses_shared else None)


def _short(value: float) -> float:
    return float(f"{value:.2g}")
