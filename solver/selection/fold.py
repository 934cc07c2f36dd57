"""Fits one fold's kept rows and predicts its held-out ones. Held-out targets never come in here."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats
from solver.graphs.distances import Ruler
from solver.graphs.graph import Graph
from solver.graphs.nearest_labels import find_nearest_labels
from solver.problems.penalties import L2, Penalty
from solver.problems.penalties.weber import neighbor_mean
from solver.problems.problem import Problem
from solver.problems.rows import Rows, linear_predictions
from solver.selection.folds import Split
from solver.selection.interval import circumstances
from solver.selection.screening import slopes_vary
from solver.selection.surroundings import label_means, seen_from, surroundings
from solver.shared import Columns, SharedEffects, fit_shared
from solver.solving.run import Run

# The ridge of the global model, per feature. It expects all slopes together to move a prediction by about 2.
_GLOBAL_RIDGE = 0.125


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
        self._held_nodes = rows.node[split.held]
        features = np.empty((len(rows.node), 0)) if rows.features is None else rows.features
        self._features, self._held_features = features[split.kept], features[split.held]
        self.columns = None if columns is None else columns.take(split.kept)
        self._held_columns = None if columns is None else columns.take(split.held)
        offset, self._held_offset = (None if rows.offset is None else rows.offset[at] for at in split[1:3])
        kept = Rows(rows.node[split.kept], rows.target[split.kept], offset=offset)
        self.plain = replace(whole, graph=split.graph, rows=kept)

    def problem(self, candidate: Candidate, shared: SharedEffects | None) -> Problem:
        rows = self._rows(candidate.slope_scale, shared)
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
        return self._response(x, candidate.slope_scale, shared)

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
        rows = self._rows(slope_scale, shared)
        x = self._solve_as_one_node(rows).repeat(len(self.held), axis=0)
        return self._response(x, slope_scale, shared)

    def shows_local_slopes(self, shared: SharedEffects) -> bool:
        """In what the shared effects and one intercept leave of the kept labels."""
        rows, loss = self._rows(0.0, shared), self.plain.loss
        assert rows.offset is not None
        residuals = loss.as_response(rows.target) - loss.response(rows.offset + self._solve_as_one_node(rows))
        return slopes_vary(find_nearest_labels(self.plain.graph, rows.node), self._features, residuals)

    def neighbor_mean(self) -> Floats:
        """The weighted mean of the nearest labels."""
        means = label_means(self.plain)
        if self._split.around is None:
            return means[self._held_nodes]
        found = neighbor_mean(means, *self._split.around)[0]
        return np.where(np.isnan(found), self.plain.loss.as_response(self.plain.rows.target).mean(0), found)

    def circumstances(self, shared: SharedEffects | None, ruler: Ruler) -> Floats:
        """Of the held-out rows, for the interval."""
        of_nodes = surroundings(replace(self.plain, rows=self._rows(0.0, shared)), ruler)
        around = self._split.around
        found = of_nodes[self._held_nodes] if around is None else seen_from(of_nodes, around, ruler)
        return circumstances(found, _offset(self._held_offset, shared, self._held_columns))

    def _solve_as_one_node(self, rows: Rows) -> Floats:
        return self._run.solve(1.0, problem=as_one_node(replace(self.plain, rows=rows))).x

    def _rows(self, slope_scale: float, shared: SharedEffects | None) -> Rows:
        rows, features = self.plain.rows, slope_scale * self._features if slope_scale else None
        return Rows(rows.node, rows.target, features, _offset(rows.offset, shared, self.columns))

    def _response(self, x: Floats, slope_scale: float, shared: SharedEffects | None) -> Floats:
        features = slope_scale * self._held_features if slope_scale else self._held_features[:, :0]
        offset = _offset(self._held_offset, shared, self._held_columns)
        return self.plain.loss.response(linear_predictions(x, features, offset))


def as_one_node(problem: Problem) -> Problem:
    """The problem of the global model, which all rows share."""
    rows = problem.rows
    return replace(
        problem,
        graph=Graph(1, [], []),
        rows=Rows(np.zeros_like(rows.node), rows.target, rows.features, rows.offset),
        penalty=L2(),
        ridge=_GLOBAL_RIDGE * rows.n_features * problem.loss_weight,
    )


def _offset(given: Floats | None, shared: SharedEffects | None, columns: Columns | None) -> Floats | None:
    if shared is None or columns is None:
        return given
    return shared.offset(columns.values) + (0.0 if given is None else given)
