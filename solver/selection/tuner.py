"""The order in which candidates are tried. Given the same scores, it asks for the same trials."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import takewhile

import numpy as np

from solver.arrays import Floats
from solver.methods.stiffness import StiffnessLimits
from solver.problems.penalties import L2, Elastic, Penalty
from solver.problems.problem import Problem
from solver.selection.fold import Candidate
from solver.selection.folds import Scheme
from solver.selection.search import NextStage, Rung, Search, Trial, first_steps
from solver.selection.study import Study

# The variance of all scaled features together, where the intercept's 1 has 1.
_FIRST_VARIANCE = 1.0
_ROUNDING = 1e-24
_LARGER_VARIANCES, _SMALLER_VARIANCES = (4.0, 16.0, 64.0), (0.25,)
# The ridge, relative to the curvature that a node's rows give a slope.
_FIRST_RIDGE, _LARGER_RIDGES = 0.05, (0.4, 3.0)
# Beside shared effects, more local slopes than this take long and add nothing.
_MOST_SLOPES_PER_ROW = 64
# With this many labels, a score test finds any slopes that matter, so they must first pass that.
_LABELS_TO_SCREEN = 1000
# From this many edges times features, smoothed slopes take ten times as long as all else. Their first trial
# must gain this share.
_SLOW_TO_SMOOTH, _PROMISING = 500_000, 0.01
_MANY_FEATURES = 8
# A penalty that starts with a score this much worse is not tried again.
_HOPELESS = 0.05
# The fusion to add to smoothing, in typical differences between neighbors: the first, then more or less.
_FIRST_FUSION, _MORE_FUSION, _LESS_FUSION = 0.05, (0.25, 1.0), (0.01, 0.001)
# Fusion that raises the score by less than this share, which is the trials' own noise, is free.
_FREE = 3e-4
# Smoothed columns make a model harder to read, so they must gain this share.
_SMOOTHED_GAIN = 0.02


class Tuner:
    """Scales come from the study's first fold, to whose rows a candidate's effects add `offsets`."""

    def __init__(
        self,
        study: Study,
        offsets: Callable[[Candidate], Floats | None],
        *,
        smoothed_ridges: Sequence[float],
        may_drop_smoothed: bool,
        may_drop_shared: bool,
        tune_ridge: bool,
        tune_slope_scale: bool,
    ) -> None:
        self._study, self._offsets, self._may_drop_shared = study, offsets, may_drop_shared
        self._smoothed_ridges, self._may_drop_smoothed = smoothed_ridges, may_drop_smoothed
        shared = offsets(Candidate(L2(), 0.0, 0.0))
        problem = study.problem
        # Under l1, group or bounds, scaling the slopes would change what the caller asked for.
        self._tune_ridge, self._tune_slope_scale = tune_ridge, tune_slope_scale and not problem.has_kinks
        self._ridge, rows = problem.ridge, problem.rows
        self._n_features = rows.n_features
        self._variance = 1.0
        # A constant has a variance of mere rounding, which scaling would blow up.
        if (
            rows.features is not None
            and (variance := rows.features.var(axis=0).sum()) > _ROUNDING * np.square(rows.features).mean()
        ):
            self._variance = float(variance)
        n_slopes = rows.n_features * len(np.unique(rows.node))
        is_screened = len(rows.node) >= _LABELS_TO_SCREEN and self._tune_slope_scale and rows.n_features > 0
        self._is_large = shared is not None and len(problem.graph.weight) * rows.n_features >= _SLOW_TO_SMOOTH
        self._skips_slopes = shared is not None and (
            n_slopes > _MOST_SLOPES_PER_ROW * len(rows.node)
            # Across whole patches, slopes converge slowly and carry little.
            or (self._is_large and study.folding.kind == "patches")
            # Trees find what many local slopes would, far sooner.
            or (self._is_large and study.terrain is not None and rows.n_features >= _MANY_FEATURES)
            or (is_screened and not study.folds[0].shows_local_slopes(shared))
        )
        # Forecasts ask for these many times over.
        self._first_lambda = cache(lambda each: typical_lambda(study.folds[0].problem(each, offsets(each))))
        self._curvature = cache(lambda each: _curvature(study.folds[0].problem(each, offsets(each))))
        self._tunes_slopes = bool(self._n_features) and self._tune_slope_scale

    def tune(self, search: Search) -> Candidate:
        """Tune the penalty that leads with intercepts alone, try the others at its settings, and refine."""
        for_new_nodes = self._study.scheme is Scheme.new_nodes
        lead, *others = self._ranked_penalties(search)
        usual = self._with_smoothed(search, Candidate(lead, 0.0, self._ridge))
        flats = [usual._replace(uses_shared=shared) for shared in (True, False)[: 1 + self._may_drop_shared]]
        winners: list[Candidate] = []

        def next_stage(winner: Candidate) -> list[Trial]:
            if waiting := flats[len(winners) + 1 :]:
                return first_steps(*self._first_trial(waiting[0]))
            if untried := [each for each in rivals_of(winner) if not search.curve(each)]:
                return first_steps(untried[0], self._like_lead(search, winner, untried[0]))
            return search.refinements(winner, for_new_nodes)

        def rivals_of(winner: Candidate) -> list[Candidate]:
            if self._is_large and winner.slope_scale:
                return []
            return [winner._replace(penalty=penalty) for penalty in others]

        def after_rival(leader: Candidate, rival: Candidate) -> list[Trial]:
            return search.refinements(min(leader, rival, key=search.best_score), for_new_nodes)

        tune_one = self._tune_with_slopes if self._tunes_slopes else self._tune_at_fixed_scale
        for flat in flats:
            winners.append(tune_one(search, flat, next_stage))
        best = winners[0] if search.is_better(winners[0], winners[-1]) else winners[-1]
        for rival in rivals_of(best):
            search.walk(rival, self._like_lead(search, best, rival), partial(after_rival, best))
            best = min(best, rival, key=search.best_score)
        search.refine(best, for_new_nodes)
        return best

    def add_fusion(self, search: Search, smooth: Candidate) -> Candidate:
        """As much as costs no score. The least of them costs next to none, and still gives clusters."""
        lam, score = search.best_lambda(smooth), search.best_score(smooth)
        difference = StiffnessLimits.of(self._fold_problem(smooth)).flow_per_capacity / 2
        # Strong smoothing leaves far smaller differences than the labels have.
        typical = min(difference, self._first_lambda(smooth._replace(penalty=L2())) / lam)

        def elastic(share: float) -> Candidate:
            return smooth._replace(penalty=Elastic(_short(share * typical) or share))

        def is_free(share: float) -> bool:
            return search.at((elastic(share), lam), list) <= (1 + _FREE) * score

        if is_free(_FIRST_FUSION):
            share = [_FIRST_FUSION, *takewhile(is_free, _MORE_FUSION)][-1]
        else:
            share = next(filter(is_free, _LESS_FUSION), _LESS_FUSION[-1])
        # The steps of the path.
        for trial in (steps := first_steps(elastic(share), lam)):
            search.at(trial, lambda: steps)
        # Interrupted, the search knows only the score without it.
        search.scores.setdefault((elastic(share), lam), score)
        return elastic(share)

    def _with_smoothed(self, search: Search, flat: Candidate) -> Candidate:
        """With the best ridge for the smoothed columns, if those gain enough."""
        if not self._smoothed_ridges:
            return flat
        plain, lam = self._start(search, flat)
        search.walk(plain, lam, lambda _: [])
        first, *others = (plain._replace(smoothed_ridge=ridge) for ridge in self._smoothed_ridges)
        search.at((first, search.best_lambda(plain)), list)
        best = search.climb(
            first, [Rung(each) for each in others if each.smoothed_ridge < first.smoothed_ridge], lambda _: []
        )
        if best == first:
            best = search.climb(
                first,
                [Rung(each) for each in others if each.smoothed_ridge > first.smoothed_ridge],
                lambda _: [],
            )
        if search.best_score(best) < search.best_score(plain):
            search.walk(best, search.best_lambda(best), lambda _: [])
        gains = search.best_score(best) < (1 - _SMOOTHED_GAIN) * search.best_score(plain)
        return (
            flat._replace(smoothed_ridge=best.smoothed_ridge)
            if gains or not self._may_drop_smoothed
            else flat
        )

    def _ranked_penalties(self, search: Search) -> list[Penalty]:
        if len(self._study.penalties) == 1:
            return self._study.penalties
        firsts = [self._first_trial(Candidate(each, 0.0, self._ridge)) for each in self._study.penalties]
        for number, trial in enumerate(firsts):
            search.walk(*trial, partial(self._after_ranking, search, firsts[number + 1 :]))
        ranked = sorted((first for first, _ in firsts), key=search.best_score)
        return [
            each.penalty
            for each in ranked
            if not search.best_score(each) > (1 + _HOPELESS) * search.best_score(ranked[0])
        ]

    def _after_ranking(self, search: Search, waiting: list[Trial], last: Candidate) -> list[Trial]:
        """The other penalties' walks, or else most likely the slopes of the best one."""
        if waiting or not self._tunes_slopes or self._skips_slopes:
            return [step for trial in waiting for step in first_steps(*trial)]
        lead = min((last._replace(penalty=each) for each in self._study.penalties), key=search.best_score)
        [(first, _)] = self._scale_ladder(lead, [_FIRST_VARIANCE])
        return first_steps(first, self._slopes_lambda(search, lead))

    def _slopes_lambda(self, search: Search, flat: Candidate) -> float:
        return min(search.best_lambda(flat), self._first_lambda(flat)) * math.sqrt(1 + _FIRST_VARIANCE)

    def _like_lead(self, search: Search, lead: Candidate, rival: Candidate) -> float:
        """The lambda at which the rival's edges pull as hard as the lead's."""
        if search.curve(rival):
            return search.best_lambda(rival)
        return search.best_lambda(lead) * self._first_lambda(rival) / self._first_lambda(lead)

    def _first_trial(self, flat: Candidate) -> Trial:
        """Intercepts alone come first, since they solve far sooner and give the scale of lambda."""
        first = flat if self._tunes_slopes else self._scaled(flat, 1.0)
        return first, self._first_lambda(first)

    def _start(self, search: Search, flat: Candidate) -> Trial:
        """Where an earlier walk has ended, if there was one."""
        first, lam = self._first_trial(flat)
        return first, search.best_lambda(first) if search.curve(first) else lam

    def _tune_at_fixed_scale(self, search: Search, flat: Candidate, then: NextStage) -> Candidate:
        first, lam = self._start(search, flat)
        ridges = self._ridge_ladder(flat, first)
        search.walk(first, lam, lambda best: [*search.first_rung(best, ridges), *then(best)])
        return search.climb(first, ridges, then)

    def _tune_with_slopes(self, search: Search, flat: Candidate, then: NextStage) -> Candidate:
        if self._skips_slopes:
            search.walk(*self._start(search, flat), then)
            return flat
        [(first, _)] = self._scale_ladder(flat, [_FIRST_VARIANCE])
        larger, smaller = map(partial(self._scale_ladder, flat), (_LARGER_VARIANCES, _SMALLER_VARIANCES))

        slopes_lambda = partial(self._slopes_lambda, search, flat)

        def winner(best: Candidate) -> Candidate:
            return best if search.is_better(best, flat) else flat

        def after_ridges(best: Candidate) -> list[Trial]:
            return then(winner(best))

        def after_scales(best: Candidate) -> list[Trial]:
            return [*search.first_rung(best, self._ridge_ladder(flat, best)), *after_ridges(best)]

        def after_larger(best: Candidate) -> list[Trial]:
            return [*search.first_rung(best, smaller if best == first else []), *after_scales(best)]

        search.walk(*self._start(search, flat), lambda _: first_steps(first, slopes_lambda()))
        if self._is_large and not flat.penalty.fuses:
            score = search.at((first, slopes_lambda()), partial(then, flat))
            if score > (1 - _PROMISING) * search.best_score(flat):
                return flat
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

    def _fold_problem(self, candidate: Candidate) -> Problem:
        return self._study.folds[0].problem(candidate, self._offsets(candidate))


def _curvature(problem: Problem) -> float:
    return float(problem.cost.curvature()[problem.cost.labeled].mean())


def typical_lambda(problem: Problem) -> float:
    """Where the edges together can pull about as hard as the labels do."""
    limits, weight = StiffnessLimits.of(problem), float(problem.graph.weight.sum()) or 1.0
    return limits.most_flow / (2 * weight * limits.flow_per_capacity)


def _short(value: float) -> float:
    return float(f"{value:.2g}")
