"""Fits one fold's kept rows and predicts its held-out ones. Held-out targets never come in here."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats
from solver.graphs.graph import Graph
from solver.graphs.nearest_labels import find_nearest_labels
from solver.problems.penalties import L2, Penalty
from solver.problems.problem import Problem
from solver.problems.rows import Rows, linear_predictions
from solver.selection.folds import Split
from solver.selection.screening import slopes_vary
from solver.shared import Columns, SharedEffects, fit_shared
from solver.solving.run import Run

# The weight, in neighbors, of the overall mean in the baseline that averages neighbors.
_TRACE_OF_MEAN = 0.01


class Candidate(NamedTuple):
    """All that is chosen beside lambda."""

    penalty: Penalty
    slope_scale: float
    ridge: float
    uses_shared: bool = True


class Fold:
    """Keeps nothing from one fit to the next, so fits may come in any order, and side by side."""

    def __init__(self, whole: Problem, split: Split, columns: Columns | None, run: Run) -> None:
        rows, self.held = whole.rows, split.held
        self._split, self._run = split, run
        self._whole_graph, self._held_nodes = whole.graph, rows.node[split.held]
        features = np.empty((len(rows.node), 0)) if rows.features is None else rows.features
        self._features, self._held_features = features[split.kept], features[split.held]
        self.columns = None if columns is None else columns.take(split.kept)
        self._held_columns = None if columns is None else columns.take(split.held)
        self.plain = replace(
            whole, graph=split.graph, rows=Rows(rows.node[split.kept], rows.target[split.kept])
        )

    def problem(self, candidate: Candidate, shared: SharedEffects | None) -> Problem:
        rows = self._rows(candidate.slope_scale, _offset(shared, self.columns))
        return self.plain.on_same_nodes(rows=rows, penalty=candidate.penalty, ridge=candidate.ridge)

    def predict(
        self, candidate: Candidate, shared: SharedEffects | None, lam: float, is_abandoned: Callable[[], bool]
    ) -> Floats:
        """On the scale of `loss.response`, and NaN for a row out of the labels' reach."""
        solution = self._run.solve(lam, problem=self.problem(candidate, shared), is_abandoned=is_abandoned)
        around = self._split.around
        x = (
            solution.x[self._held_nodes]
            if around is None
            else candidate.penalty.place(solution.x, *around)[0]
        )
        return self._response(x, candidate.slope_scale, _offset(shared, self._held_columns))

    def predict_globally(
        self, uses_shared: bool, interactions: bool, should_stop: Callable[[], bool]
    ) -> Floats:
        """One model for all nodes: shared effects fitted without the graph, or else one set of slopes."""
        shared = None
        if uses_shared and self.columns is not None:
            shared = fit_shared(
                self.plain,
                self.columns,
                interactions=interactions,
                ignore_graph=True,
                should_stop=should_stop,
            )
        slope_scale = float(shared is None)
        rows = self._rows(slope_scale, _offset(shared, self.columns))
        x = self._solve_as_one_node(rows).repeat(len(self.held), axis=0)
        return self._response(x, slope_scale, _offset(shared, self._held_columns))

    def shows_local_slopes(self, shared: SharedEffects) -> bool:
        """In what the shared effects and one intercept leave of the kept labels."""
        assert self.columns is not None
        offset, loss = shared.offset(self.columns.values), self.plain.loss
        rows = self._rows(0.0, offset)
        residuals = loss.as_response(rows.target) - loss.response(offset + self._solve_as_one_node(rows))
        return slopes_vary(find_nearest_labels(self.plain.graph, rows.node), self._features, residuals)

    def neighbor_mean(self) -> Floats:
        """The weighted mean of the nearest labels."""
        rows = self.plain.rows
        labels = self.plain.loss.as_response(rows.target)
        nearest = find_nearest_labels(self._whole_graph, rows.node, self._held_nodes)
        mass = nearest.weights.sum(axis=1, keepdims=True)
        trace = _TRACE_OF_MEAN * np.where(mass > 0, mass, 1.0)
        mean: Floats = (nearest.sums(labels) + trace * labels.mean(axis=0)) / (mass + trace)
        return mean

    def _solve_as_one_node(self, rows: Rows) -> Floats:
        one_node = Rows(np.zeros_like(rows.node), rows.target, rows.features, rows.offset)
        ridge = max(self.plain.ridge, 0.01 * self.plain.loss_weight)
        problem = replace(self.plain, graph=Graph(1, [], []), rows=one_node, penalty=L2(), ridge=ridge)
        return self._run.solve(1.0, problem=problem).x

    def _rows(self, slope_scale: float, offset: Floats | None) -> Rows:
        rows = self.plain.rows
        return Rows(rows.node, rows.target, slope_scale * self._features if slope_scale else None, offset)

    def _response(self, x: Floats, slope_scale: float, offset: Floats | None) -> Floats:
        features = slope_scale * self._held_features if slope_scale else self._held_features[:, :0]
        return self.plain.loss.response(linear_predictions(x, features, offset))


def _offset(shared: SharedEffects | None, columns: Columns | None) -> Floats | None:
    return None if shared is None or columns is None else shared.offset(columns.values)
