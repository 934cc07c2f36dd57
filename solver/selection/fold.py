"""Fits one fold's kept rows and predicts its held-out ones. Held-out targets never come in here."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Longs
from solver.graphs.distances import Ruler
from solver.graphs.graph import Graph
from solver.graphs.nearest_labels import find_nearest_labels
from solver.methods.newton import Unclustered
from solver.problems.penalties import L2, Elastic, Penalty
from solver.problems.penalties.weber import neighbor_mean
from solver.problems.problem import Problem
from solver.problems.rows import Rows, linear_predictions
from solver.selection.folds import Split
from solver.selection.interval import circumstances
from solver.selection.screening import slopes_vary
from solver.selection.surroundings import label_means, seen_from, surroundings
from solver.shared import Columns, fit_shared
from solver.solving.run import Run

# The ridge of the global model, per feature. It expects all slopes together to move a prediction by about 2.
_GLOBAL_RIDGE = 0.125


class Candidate(NamedTuple):
    """All that is chosen beside lambda."""

    penalty: Penalty
    slope_scale: float
    ridge: float
    uses_shared: bool = True
    # 0 for a model without the smoothed columns.
    smoothed_ridge: float = 0.0


class Fold:
    """Keeps nothing from one fit to the next, so fits may come in any order, and side by side.

    `effects` are what the fold's shared effects add to each row of the whole problem.
    """

    def __init__(self, whole: Problem, split: Split, columns: Columns | None, run: Run) -> None:
        rows, self.kept, self.held = whole.rows, split.kept, split.held
        self._around, self._run, self._given, self._columns = split.around, run, rows.offset, columns
        self._held_nodes = rows.node[split.held]
        self._features = np.empty((len(rows.node), 0)) if rows.features is None else rows.features
        kept = Rows(
            rows.node[self.kept],
            rows.target[self.kept],
            None,
            self.offset(None, self.kept),
            rows.weight[self.kept],
        )
        self.plain = replace(whole, graph=split.graph, rows=kept)

    def offset(self, effects: Floats | None, rows: Longs) -> Floats | None:
        parts = [each[rows] for each in (self._given, effects) if each is not None]
        return sum(parts[1:], parts[0]) if parts else None

    def problem(self, candidate: Candidate, effects: Floats | None) -> Problem:
        rows = self._rows(candidate.slope_scale, effects)
        return self.plain.on_same_nodes(rows=rows, penalty=candidate.penalty, ridge=candidate.ridge)

    def predict(
        self, candidate: Candidate, effects: Floats | None, lam: float, is_abandoned: Callable[[], bool]
    ) -> Floats:
        """Linear predictions, and NaN for a row out of the labels' reach."""
        problem = self.problem(candidate, effects)
        if isinstance(problem.penalty, Elastic):
            problem = problem.with_penalty(Unclustered(problem.penalty.fusion))
        x = self._run.solve(lam, problem=problem, is_abandoned=is_abandoned).x
        x = x[self._held_nodes] if self._around is None else candidate.penalty.place(x, *self._around)[0]
        return self._scores(x, candidate.slope_scale, effects)

    def predict_globally(
        self, uses_shared: bool, interactions: bool, smoothed: Floats | None, should_stop: Callable[[], bool]
    ) -> Floats:
        """One model for all nodes: shared effects fitted without the graph, or else one set of slopes."""
        effects, slope_scale = smoothed, 1.0
        if uses_shared and self._columns is not None:
            shared = fit_shared(
                replace(self.plain, rows=self._rows(0.0, smoothed)),
                self._columns.take(self.kept),
                interactions=interactions,
                ignore_graph=True,
                should_stop=should_stop,
            )
            effects, slope_scale = (
                shared.offset(self._columns.values) + (0 if smoothed is None else smoothed),
                0.0,
            )
        x = self._solve_as_one_node(self._rows(slope_scale, effects)).repeat(len(self.held), axis=0)
        return self.plain.loss.response(self._scores(x, slope_scale, effects))

    def shows_local_slopes(self, effects: Floats | None) -> bool:
        """In what the shared effects and one intercept leave of the kept labels."""
        rows, loss = self._rows(0.0, effects), self.plain.loss
        assert rows.offset is not None
        residuals = loss.as_response(rows.target) - loss.response(rows.offset + self._solve_as_one_node(rows))
        return slopes_vary(
            find_nearest_labels(self.plain.graph, rows.node), self._features[self.kept], residuals
        )

    def neighbor_mean(self) -> Floats:
        """The weighted mean of the nearest labels."""
        if self._around is None:
            return label_means(self.plain, self._held_nodes)
        indptr, neighbors, weights = self._around
        nodes, place = np.unique(neighbors, return_inverse=True)
        found = neighbor_mean(label_means(self.plain, nodes.astype(np.int32)), indptr, place, weights)[0]
        return np.where(np.isnan(found), self.plain.loss.as_response(self.plain.rows.target).mean(0), found)

    def circumstances(self, effects: Floats | None, ruler: Ruler) -> Floats:
        """Of the held-out rows, for the interval."""
        of_nodes = surroundings(replace(self.plain, rows=self._rows(0.0, effects)), ruler)
        found = (
            of_nodes[self._held_nodes] if self._around is None else seen_from(of_nodes, self._around, ruler)
        )
        return circumstances(found, self.offset(effects, self.held))

    def _solve_as_one_node(self, rows: Rows) -> Floats:
        return self._run.solve(1.0, problem=as_one_node(replace(self.plain, rows=rows))).x

    def _rows(self, slope_scale: float, effects: Floats | None) -> Rows:
        rows, features = self.plain.rows, slope_scale * self._features[self.kept] if slope_scale else None
        return Rows(rows.node, rows.target, features, self.offset(effects, self.kept), rows.weight)

    def _scores(self, x: Floats, slope_scale: float, effects: Floats | None) -> Floats:
        features = slope_scale * self._features[self.held, : None if slope_scale else 0]
        return linear_predictions(x, features, self.offset(effects, self.held))


def as_one_node(problem: Problem) -> Problem:
    """The problem of the global model, which all rows share."""
    rows = problem.rows
    return replace(
        problem,
        graph=Graph(1, [], []),
        rows=Rows(np.zeros_like(rows.node), rows.target, rows.features, rows.offset, rows.weight),
        penalty=L2(),
        ridge=_GLOBAL_RIDGE * rows.n_features * problem.loss_weight * float(rows.weight.mean()),
    )
