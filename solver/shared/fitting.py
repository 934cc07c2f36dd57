"""Estimates shared effects from how rows differ from their neighbors in the graph.

A row is predicted as its own effects plus a share of what the effects leave unexplained in its neighbors,
the labeled rows nearest to it. Fitting that keeps the effects from taking credit for place, and the share
falls to 0 where the graph says nothing.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from solver.arrays import Floats, Longs
from solver.errors import ProblemError
from solver.graphs.nearest_labels import NearestLabels, find_nearest_labels
from solver.kernels.blas import one_blas_thread
from solver.kernels.jit import kernel
from solver.problems.problem import Problem
from solver.shared import interactions as pairs
from solver.shared import shapes
from solver.shared.effects import Columns, Effect, Grid, SharedEffects, corners, positions
from solver.shared.evidence import shrunk_fit
from solver.shared.shapes import Shape

# More rows than this add nothing that a curve could show.
_MOST_ROWS = 100_000
_ROWS_AT_ONCE = 2048
_MOST_SIDES = 24
# The fit takes time with the square of this.
_MOST_SLOTS = 3000
# With fewer classified rows for each effect, they cannot tell which columns matter, and share one ridge.
_ROWS_TO_SINGLE_OUT = 10


@one_blas_thread()
def fit_shared(
    problem: Problem,
    columns: Columns,
    *,
    interactions: bool = True,
    ignore_graph: bool = False,
    should_stop: Callable[[], bool] = lambda: False,
) -> SharedEffects:
    """The effects of `columns`, each centered over the labeled rows. Told to stop, it ends early."""
    if len(columns.values) != len(problem.rows.node):
        raise ProblemError(f"The shared columns need {len(problem.rows.node)} rows, one per label.")
    model = _Model(problem, columns.values, ignore_graph)
    sample = columns.values[model.rows]
    arguments = [(j, sample[:, j], is_category) for j, is_category in enumerate(columns.is_category)]
    curves = _within_budget([shape for each in arguments if (shape := shapes.curve(*each))], model)
    if not curves:
        return SharedEffects((), model.n_outputs)
    for _ in range(problem.loss.newton_rounds):
        model.fit(curves)
        if should_stop():
            return model.centered()
    surfaces = []
    if interactions:
        strongest = sorted(model.shared.effects, key=lambda effect: -model.spread(effect))
        used = dict.fromkeys(each.columns[0] for each in [*strongest, *(shape.effect for shape in curves)])
        sides = [side for j in list(used)[:_MOST_SIDES] if (side := shapes.coarse_curve(*arguments[j]))]
        surfaces = pairs.promising(sides, sample, model.residual())
    model.fit(curves + surfaces)
    return model.centered()


def _within_budget(curves: list[Shape], model: "_Model") -> list[Shape]:
    """Of too many columns, those that explain most on their own."""
    if Grid.of([shape.effect for shape in curves]).n_slots <= _MOST_SLOTS:
        return curves
    curves = sorted(curves, key=lambda shape: -model.spread(*model.solve([shape])[0].effects))
    ends = np.cumsum([shape.effect.axes[0].n_slots for shape in curves])
    return curves[: np.searchsorted(ends, _MOST_SLOTS)]


class _Model:
    """Iteratively reweighted least squares on a smooth stand-in for the loss, an output at a time."""

    def __init__(self, problem: Problem, values: Floats, ignore_graph: bool) -> None:
        self._loss, self._values = problem.loss, values
        self._given = 0.0 if problem.rows.offset is None else problem.rows.offset
        self._target = problem.loss.encode(problem.rows.target)
        n_rows, self.n_outputs = self._target.shape
        self.rows: Longs = np.arange(n_rows)
        if n_rows > _MOST_ROWS:
            self.rows = np.sort(np.random.default_rng(0).choice(n_rows, _MOST_ROWS, replace=False))
        no_labels = NearestLabels(np.zeros((n_rows, 0), np.int32), np.zeros((n_rows, 0)))
        self._nearest = no_labels if ignore_graph else find_nearest_labels(problem.graph, problem.rows.node)
        self.shared = SharedEffects((), self.n_outputs)
        self._level = self._loss.intercept_for(self._target.mean(axis=0, keepdims=True))[0]
        self._level = self._level - np.mean(np.atleast_2d(self._given), axis=0)
        self._z = np.tile(self._level, (n_rows, 1))
        self._linearize(np.zeros_like(self._z))

    def fit(self, forms: list[Shape]) -> None:
        self.shared, change = self.solve(forms)
        offset = self.shared.offset(self._values)
        self._z = self._level + change + offset + self._from_nearest(self._response - change - offset)
        self._level = self._level + change
        self._linearize(offset)

    def solve(self, forms: list[Shape]) -> tuple[SharedEffects, Floats]:
        """The effects, and the change of the common level."""
        grid = Grid.of([shape.effect for shape in forms])
        blocks = [np.hstack(shape.bases) for shape in forms]
        # The level and the response are two more slots, which pass through as they are.
        basis = sparse.block_diag([*blocks, np.eye(2)], format="csr")
        sizes = [basis.shape[1] for shape in forms for basis in shape.bases]
        is_scarce = self._loss.is_classifier and len(self.rows) < _ROWS_TO_SINGLE_OUT * len(forms)
        owner = np.unique(sizes, return_inverse=True)[1] if is_scarce else np.arange(len(sizes))
        group, places = np.repeat(owner, sizes), positions(grid, self._values)
        table = np.empty((grid.n_slots + 1, self.n_outputs))
        for c in range(self.n_outputs):
            gram = basis.T @ (basis.T @ self._gram(grid, places, c)).T
            # The level is not shrunk, so it is eliminated first.
            others, level = np.delete(np.arange(len(gram)), -2), gram[-2] / max(gram[-2, -2], 1e-300)
            reduced = (gram - np.outer(gram[-2], level))[np.ix_(others, others)]
            # The noise of classes is known. Left free, it would shrink as the effects overfit.
            coefficients = shrunk_fit(reduced, group, len(self.rows), float(is_scarce))
            table[:, c] = (basis @ np.append(coefficients, [level[-1] - level[:-2] @ coefficients, 0]))[:-1]
        parts = np.split(table[:-1], grid.effects[1:, 0])
        effects = (
            replace(shape.effect, values=part.reshape(*(axis.n_slots for axis in shape.effect.axes), -1))
            for shape, part in zip(forms, parts, strict=True)
            if part.any()
        )
        return SharedEffects(tuple(effects), self.n_outputs), table[-1]

    def residual(self) -> Floats:
        residual: Floats = ((self._level + self._response - self._z) * self._weight)[self.rows]
        return residual

    def spread(self, *effects: Effect) -> float:
        return float(SharedEffects(effects, self.n_outputs).offset(self._values[self.rows]).var(axis=0).sum())

    def centered(self) -> SharedEffects:
        def center(effect: Effect) -> Effect:
            mean = SharedEffects((effect,), self.n_outputs).offset(self._values[self.rows]).mean(axis=0)
            return replace(effect, values=effect.values - mean)

        return SharedEffects(tuple(map(center, self.shared.effects)), self.n_outputs)

    def _linearize(self, offset: Floats) -> None:
        """Take the working response less the level, and the best share of the neighbors' residuals."""
        slope, self._weight = self._loss.newton_terms(self._z + self._given, self._target)
        self._response = self._z - self._level - slope / self._weight
        self._shares = np.ones(self.n_outputs)
        left = self._response - offset
        guess = self._from_nearest(left)
        fit, size = (self._weight * guess * left).sum(axis=0), (self._weight * guess**2).sum(axis=0)
        self._shares = np.clip(fit / np.maximum(size, 1e-300), 0.0, 1.0)

    def _nearest_for(self, output: int) -> NearestLabels:
        weight = self._weight[:, output]
        weights = self._nearest.weights * (weight / weight.mean())[self._nearest.rows]
        # The added quarter of a neighbor makes a row with few of them trust them less.
        return self._nearest._replace(
            weights=weights * (self._shares[output] / (weights.sum(axis=1) + 0.25))[:, None]
        )

    def _from_nearest(self, left: Floats) -> Floats:
        return np.hstack([self._nearest_for(c).sums(left[:, [c]]) for c in range(self.n_outputs)])

    def _gram(self, grid: Grid, places: Floats, output: int) -> Floats:
        nearest, response = self._nearest_for(output), self._response[:, output].copy()
        scale = np.sqrt(self._weight[:, output])
        gram = np.zeros((grid.n_slots + 2, grid.n_slots + 2))
        for begin in range(0, len(self.rows), _ROWS_AT_ONCE):
            chunk = _differences(
                grid, places, nearest, response, scale, self.rows[begin : begin + _ROWS_AT_ONCE]
            )
            gram += chunk.T @ chunk
        return gram


@kernel
def _differences(
    grid: Grid, places: Floats, nearest: NearestLabels, response: Floats, scale: Floats, rows: Longs
) -> Floats:
    """For each of `rows`, its slots, 1 and its response, less the weighted same of its neighbors."""
    chunk = np.zeros((len(rows), grid.n_slots + 2))
    for k in range(len(rows)):
        own, line = rows[k], chunk[k]
        for neighbor in range(-1, nearest.rows.shape[1]):
            row = own if neighbor < 0 else int(nearest.rows[own, neighbor])
            weight = scale[own] * (1.0 if neighbor < 0 else -nearest.weights[own, neighbor])
            if weight == 0:
                continue
            for effect in range(len(grid.effects)):
                slot, down, across, a, b = corners(grid, places, row, effect)
                line[np.uint32(slot)] += weight * (1 - a) * (1 - b)
                line[np.uint32(slot + down)] += weight * a * (1 - b)
                if across:
                    line[np.uint32(slot + 1)] += weight * (1 - a) * b
                    line[np.uint32(slot + down + 1)] += weight * a * b
            line[grid.n_slots] += weight
            line[grid.n_slots + 1] += weight * response[row]
    return chunk
