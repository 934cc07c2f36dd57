"""Any loss of a row's prediction, with any node terms: `f_i(x) = SUM weight loss(row, x) + h(x)`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from solver.arrays import Flags, Floats, Indices, Ints, aligned_zeros, group_sums, pad
from solver.graphs.network import group_means
from solver.kernels.sorting import sort_by_owner
from solver.problems.costs.ascent import AscentProx
from solver.problems.costs.base import LEAST_WEIGHT, NodeCost, apply_prox
from solver.problems.costs.row_loss import RowLoss
from solver.problems.costs.row_table import RowTable, add_gradient, predictions, step_rows
from solver.problems.costs.terms import Terms, stick_to_kinks

# One pass of coordinate ascent keeps up if the proximal weight is this share of the rows' curvature.
_WEIGHT_FOR_ASCENT = 0.05
# The minimizer is only a start, and cannot be cancelled. It gets this much work, within these many steps.
_MINIMIZER_WORK, _MINIMIZER_STEPS = 2_000_000, (2, 30)
# A proximal step this much firmer than the cost only picks among the subgradients at a kink.
_PINNED = 1e3


@dataclass(frozen=True)
class RowSum(NodeCost):
    """The value and the proximal step. `RowCost` adds what is derived from them."""

    loss: RowLoss
    table: RowTable
    # The node of each row, and how many of the problem's labeled nodes each node stands for.
    owner: Ints
    count: Floats
    terms: Terms

    has_closed_form = False

    @cached_property
    def labeled(self) -> Flags:
        return self.count > 0

    @property
    def work(self) -> int:
        return len(self.owner) * (self.terms.size + self.loss.work * int(self.table.target.shape[1]))

    def contract(self, group: Ints, n_groups: int) -> Self:
        return replace(self, owner=group.take(self.owner), count=group_sums(self.count, group, n_groups))

    def fork(self, x: Floats | None = None) -> Self:
        table = self.table._replace(dual=self.table.dual.copy(), point=self.table.point.copy())
        if x is not None:
            self._fit_duals(table, x)
        return replace(self, table=table)

    def predictions(self, x: Floats) -> Floats:
        return predictions(self.table, self.owner, x)

    def step(self, table: RowTable, score: Floats, softness: Floats) -> None:
        step_rows(table, score, softness)

    def by_node(self, values: Floats) -> Floats:
        return group_sums(values, self.owner, len(self.count))

    def node_values(self, x: Floats) -> Floats:
        losses = self.loss.encoded_value(self.predictions(x), self.table.target)
        return self.by_node(self.table.weight * losses) + self.terms.values(x, self.count)

    def residual(self, x: Floats, outflow: Floats) -> Floats:
        return self.linearize(x, outflow)[1]

    def linearize(self, x: Floats, outflow: Floats) -> tuple[Floats, Floats, Floats]:
        """A point near `x`, the residual with a subgradient of the terms there, and that subgradient."""
        add_gradient(self.table, self.owner, self.table.dual, outflow)
        if self.terms.has_kinks:
            weight = _PINNED * (self.curvature() + self.count * self.terms.ridge.max()) + ~self.labeled
            linear = weight[:, None] * x - outflow
            near = self.terms.prox(self.count, weight, linear)
            slope = (linear - weight[:, None] * near) * self.labeled[:, None]
        else:
            near, slope = x, self.count[:, None] * self.terms.ridge * x
        outflow += slope
        return near, outflow, slope

    def minimizer(self) -> Floats:
        table = self.table
        targets, offsets = (
            group_means(each, table.weight, self.owner, len(self.count))[0]
            for each in (table.target, table.offset)
        )
        x = aligned_zeros(len(self.count), len(self.terms.ridge))
        x[:, table.block - 1 : self.terms.size : table.block] = self.loss.intercept_for(targets) - offsets
        start = x
        self._fit_duals(table, x)
        for _ in range(np.clip(_MINIMIZER_WORK // self.work, *_MINIMIZER_STEPS)):
            weight = self.least_weight() + ~self.labeled
            before, x = x, self.solve_proximal(weight, weight[:, None] * x)
            if np.abs(x - before).max() <= 1e-9 * np.abs(x).max():
                break
        # A few inexact steps can end above their start, and at an exact fit they add nothing but rounding.
        at_start = self.value(start)
        if at_start < np.inf and not self.value(x) < at_start:
            self._fit_duals(table, start)
            return start
        return x

    def solve_proximal(self, weight: Floats, linear: Floats) -> Floats:
        apply_prox(self.proximal(weight), linear)
        return linear

    def curvature(self) -> Floats:
        return self.by_node(self.table.weight * self._row_curvature())

    def least_weight(self) -> Floats:
        n_rows = np.maximum(np.diff(self._sorted[0]), 1)
        inexact = 1.0 if self.terms.has_kinks else 1 - 1 / n_rows
        return (LEAST_WEIGHT + _WEIGHT_FOR_ASCENT * inexact) * self.curvature()

    def proximal(self, weight: Floats) -> Any:
        table, inverse = self.table, self.terms.inverse(self.count, weight)
        held = aligned_zeros(*inverse.shape)
        add_gradient(table, self.owner, table.dual, held)
        scores = np.empty((len(held), 2 * table.target.shape[1]))
        given = np.empty_like(held if self.terms.has_kinks else held[:0])
        moved = np.empty(len(self.owner), np.uint32)
        return AscentProx(table, *self._sorted, self.terms, self.count, inverse, held, scores, given, moved)

    def respect_kinks(self, averaged: Floats, x: Floats, cluster: Ints, n_clusters: int) -> None:
        if self.terms.has_kinks:
            stick_to_kinks(self.terms, self.count, averaged, x, cluster, n_clusters)

    @cached_property
    def _sorted(self) -> tuple[Indices, Indices]:
        return sort_by_owner(self.owner, len(self.count))

    def _fit_duals(self, table: RowTable, x: Floats) -> None:
        self.step(table, self.predictions(x), np.full(len(self.owner), 1e-6 / self._row_curvature().max()))

    def _row_curvature(self) -> Floats:
        return self.loss.curvature(self.table)


def design_matrix(features: Floats | None, n_rows: int) -> Floats:
    return pad(np.column_stack([np.empty((n_rows, 0)) if features is None else features, np.ones(n_rows)]))
