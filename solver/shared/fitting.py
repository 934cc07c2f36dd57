"""Estimates shared effects from how rows differ from their neighbors in the graph.

A row is predicted as its own effects plus a share of what the effects leave unexplained in its neighbors,
the labeled rows nearest to it. Fitting that keeps the effects from taking credit for place, and the share
falls to 0 where the graph says nothing.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from solver.arrays import Floats, Longs
from solver.errors import ProblemError
from solver.graphs.nearest_labels import NearestLabels, find_nearest_labels
from solver.kernels.blas import one_blas_thread
from solver.problems.problem import Problem
from solver.shared import interactions as pairs
from solver.shared import shapes
from solver.shared.differences import differences
from solver.shared.effects import Columns, Effect, Grid, SharedEffects, positions
from solver.shared.evidence import shrunk_fit
from solver.shared.shapes import Shape

# More rows than this add nothing that a curve could show.
_MOST_ROWS = 100_000
_ROWS_AT_ONCE = 2048
_MOST_SIDES = 24
# A block takes time with the square of its slots, so more than these are fitted a block at a time.
_CURVE_SLOTS, _SURFACE_SLOTS = 500, 250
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
    model = _Model(problem, columns.values, ignore_graph, should_stop)
    with suppress(_StoppedError):
        _fit(model, columns, problem.loss.newton_rounds, interactions)
    return model.centered()


def _fit(model: _Model, columns: Columns, rounds: int, interactions: bool) -> None:
    sample = columns.values[model.rows]
    arguments = [(j, sample[:, j], is_category) for j, is_category in enumerate(columns.is_category)]
    curves = model.add(
        [shape for each in arguments if model.go_on() and (shape := shapes.curve(*each))], _CURVE_SLOTS
    )
    if not curves:
        return
    model.linearize()
    for _ in range(rounds):
        model.fit(curves)
    surfaces = []
    if interactions:
        strongest = sorted(model.effects, key=lambda effect: -model.spread(effect))
        fitted = [*strongest, *(shape.effect for block in curves for shape in block.shapes)]
        used = list(dict.fromkeys(each.columns[0] for each in fitted))[:_MOST_SIDES]
        sides = [side for j in used if (side := shapes.coarse_curve(*arguments[j]))]
        surfaces = model.add(pairs.promising(sides, sample, model.residual(), model.go_on), _SURFACE_SLOTS)
    model.fit(surfaces + curves)


class _StoppedError(Exception):
    pass


@dataclass
class _Block:
    """Shapes that are fitted together, on what the other blocks leave."""

    shapes: list[Shape]
    effects: tuple[Effect, ...] = ()
    # For each output, where the next evidence updates start.
    signals: dict[int, Floats] = field(default_factory=dict)


class _Model:
    """Iteratively reweighted least squares on a smooth stand-in for the loss, an output at a time."""

    def __init__(
        self, problem: Problem, values: Floats, ignore_graph: bool, should_stop: Callable[[], bool]
    ) -> None:
        self._loss, self._values, self._should_stop = problem.loss, values, should_stop
        self._given = 0.0 if problem.rows.offset is None else problem.rows.offset
        self._target = problem.loss.encode(problem.rows.target)
        self._row_weight = problem.rows.relative_weight[:, None]
        n_rows, self.n_outputs = self._target.shape
        self.rows: Longs = np.arange(n_rows)
        if n_rows > _MOST_ROWS:
            self.rows = np.sort(np.random.default_rng(0).choice(n_rows, _MOST_ROWS, replace=False))
        no_labels = NearestLabels(np.zeros((n_rows, 0), np.int32), np.zeros((n_rows, 0)))
        self._nearest = no_labels if ignore_graph else find_nearest_labels(problem.graph, problem.rows.node)
        self._blocks: list[_Block] = []
        self._level = self._loss.intercept_for((self._row_weight * self._target).mean(axis=0, keepdims=True))[
            0
        ]
        self._level = self._level - np.mean(np.atleast_2d(self._given), axis=0)
        self._z, self._offset = np.tile(self._level, (n_rows, 1)), np.zeros_like(self._target)

    @property
    def effects(self) -> list[Effect]:
        return [effect for block in self._blocks for effect in block.effects]

    def go_on(self) -> bool:
        if self._should_stop():
            raise _StoppedError
        return True

    def add(self, forms: list[Shape], n_slots: int) -> list[_Block]:
        """In as few blocks as they fit in, of about equal size."""
        ends = np.cumsum([0, *(len(shape.bases[0]) for shape in forms)])
        number = (ends[:-1] + ends[1:]) / 2 * math.ceil(ends[-1] / n_slots) // max(ends[-1], 1)
        blocks = [_Block([forms[at] for at in np.flatnonzero(number == each)]) for each in np.unique(number)]
        self._blocks += blocks
        return blocks

    def fit(self, blocks: list[_Block]) -> None:
        for block in blocks:
            others = self._offset - self._offset_of(block)
            change = self._solve(block, self._response - others)
            self._offset = others + self._offset_of(block)
        left = self._response - change - self._offset
        self._level = self._level + change
        self._z = self._level + self._offset + self._from_nearest(left)
        self.linearize()

    def _offset_of(self, block: _Block) -> Floats:
        return SharedEffects(block.effects, self.n_outputs).offset(self._values)

    def _solve(self, block: _Block, response: Floats) -> Floats:
        """Sets the block's effects, and returns the change of the common level."""
        forms = block.shapes
        grid = Grid.of([shape.effect for shape in forms])
        # The level and the response are two more slots, which pass through as they are.
        basis = sparse.block_diag(
            [*(sparse.coo_array(np.hstack(shape.bases)) for shape in forms), sparse.eye_array(2)],
            format="csr",
        )
        sizes = [basis.shape[1] for shape in forms for basis in shape.bases]
        n_forms = sum(len(each.shapes) for each in self._blocks)
        is_scarce = self._loss.is_classifier and len(self.rows) < _ROWS_TO_SINGLE_OUT * n_forms
        owner = np.unique(sizes, return_inverse=True)[1] if is_scarce else np.arange(len(sizes))
        group, places = np.repeat(owner, sizes), positions(grid, self._values)
        table = np.empty((grid.n_slots + 1, self.n_outputs))
        for c in range(self.n_outputs):
            gram = basis.T @ (basis.T @ self._gram(grid, places, response[:, c].copy(), c)).T
            # The level is not shrunk, so it is eliminated first.
            others, level = np.delete(np.arange(len(gram)), -2), gram[-2] / max(gram[-2, -2], 1e-300)
            reduced = (gram - np.outer(gram[-2], level))[np.ix_(others, others)]
            # The noise of classes is known. Left free, it would shrink as the effects overfit.
            coefficients, block.signals[c] = shrunk_fit(
                reduced, group, len(self.rows), float(is_scarce), block.signals.get(c)
            )
            table[:, c] = (basis @ np.append(coefficients, [level[-1] - level[:-2] @ coefficients, 0]))[:-1]
        block.effects = tuple(
            replace(shape.effect, values=part.reshape(*(axis.n_slots for axis in shape.effect.axes), -1))
            for shape, part in zip(forms, np.split(table[:-1], grid.effects[1:, 0]), strict=True)
            if part.any()
        )
        change: Floats = table[-1]
        return change

    def residual(self) -> Floats:
        residual: Floats = ((self._level + self._response - self._z) * self._weight)[self.rows]
        return residual

    def spread(self, *effects: Effect) -> float:
        return float(SharedEffects(effects, self.n_outputs).offset(self._values[self.rows]).var(axis=0).sum())

    def centered(self) -> SharedEffects:
        def center(effect: Effect) -> Effect:
            mean = SharedEffects((effect,), self.n_outputs).offset(self._values[self.rows]).mean(axis=0)
            return replace(effect, values=effect.values - mean)

        return SharedEffects(tuple(map(center, self.effects)), self.n_outputs)

    def linearize(self) -> None:
        """Take the working response less the level, and the best share of the neighbors' residuals."""
        slope, self._weight = self._loss.newton_terms(self._z + self._given, self._target)
        self._response = self._z - self._level - slope / self._weight
        self._weight = self._row_weight * self._weight
        self._shares = np.ones(self.n_outputs)
        left = self._response - self._offset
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
        outputs = (c for c in range(self.n_outputs) if self.go_on())
        return np.hstack([self._nearest_for(c).sums(left[:, [c]]) for c in outputs])

    def _gram(self, grid: Grid, places: Floats, response: Floats, output: int) -> Floats:
        nearest = self._nearest_for(output)
        scale = np.sqrt(self._weight[:, output])
        gram = np.zeros((grid.n_slots + 2, grid.n_slots + 2))
        for begin in range(0, len(self.rows), _ROWS_AT_ONCE):
            self.go_on()
            chunk = differences(
                grid, places, nearest, response, scale, self.rows[begin : begin + _ROWS_AT_ONCE]
            )
            gram += chunk.T @ chunk
        return gram
