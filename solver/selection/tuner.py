"""The order in which candidate are tried. Given the same scores, it asks for the same trials."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from solver.methods.stiffness import StiffnessLimits
from solver.problems.penalties import Penalty
from solver.problems.problem import Problem
from solver.selection.fold import Candidate
from solver.selection.folds import Scheme
from solver.selection.search import Search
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
        # Looking ahead runs the search many times over.
        self._first_lambda, self._curvature = cache(self._find_first_lambda), cache(self._find_curvature)

    def tune(self, search: Search) -> Candidate:
        tuned = (self._tune_penalty(search, penalty) for penalty in self._study.penalties)
        best = min(tuned, key=search.best_score)
        search.refine(best, self._study.scheme is Scheme.new_nodes)
        return best

    def _tune_penalty(self, search: Search, penalty: Penalty) -> Candidate:
        flat = Candidate(penalty, 0.0, self._ridge)
        best = self._tune_slopes(search, flat)
        if not self._may_drop_shared:
            return best
        plain = self._tune_slopes(search, flat._replace(uses_shared=False))
        return best if search.is_better(best, plain) else plain

    def _tune_slopes(self, search: Search, flat: Candidate) -> Candidate:
        """Intercepts alone come first, since they solve far sooner and give the scale of lambda."""
        if not self._n_features or not self._tune_slope_scale:
            best = self._scaled(flat, 1.0)
            search.walk(best, self._first_lambda(best))
            return self._with_best_ridge(search, flat, best) if self._n_features else best
        search.walk(flat, self._first_lambda(flat))
        if self._skips_slopes:
            return flat

        def rungs(variances: Sequence[float]) -> tuple[list[Candidate], list[float]]:
            # The force that a row exerts grows with its length.
            pulls = [math.sqrt((1 + variance) / (1 + _FIRST_VARIANCE)) for variance in variances]
            return [self._scaled(flat, math.sqrt(each / self._variance)) for each in variances], pulls

        [first], _ = rungs([_FIRST_VARIANCE])
        search.walk(
            first, min(search.best_lambda(flat), self._first_lambda(flat)) * math.sqrt(1 + _FIRST_VARIANCE)
        )
        best = search.climb(first, *rungs(_LARGER_VARIANCES))
        if best == first:
            best = search.climb(first, *rungs(_SMALLER_VARIANCES))
        best = self._with_best_ridge(search, flat, best)
        return best if search.is_better(best, flat) else flat

    def _scaled(self, flat: Candidate, slope_scale: float, ridge: float = _FIRST_RIDGE) -> Candidate:
        scaled = flat._replace(slope_scale=_short(slope_scale))
        if not (self._tune_ridge and self._n_features):
            return scaled
        curvature = self._curvature(flat) * slope_scale**2 * self._variance
        return scaled._replace(ridge=_short(ridge * curvature / 2 / self._n_features))

    def _with_best_ridge(self, search: Search, flat: Candidate, best: Candidate) -> Candidate:
        ladder = [self._scaled(flat, best.slope_scale, ridge) for ridge in _LARGER_RIDGES]
        return search.climb(best, ladder) if self._tune_ridge else best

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
