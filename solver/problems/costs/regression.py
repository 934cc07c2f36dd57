"""Squared loss with features: `f_i(x) = |R_i x - t_i|^2 / 2 + ridge_i |slopes|^2 / 2`."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Ints, group_sums, padded_width
from solver.graphs.halo import WHOLE, Halo, Sets
from solver.kernels.jit import inline, kernel
from solver.kernels.simd import Shape, load, store, total, zeros
from solver.problems.costs.base import NodeCost, NodeGap, Repair, apply_prox
from solver.problems.costs.isotropic import bounding_diameter
from solver.problems.costs.triangular import Factors, solve_normal, triangularize, whiten

# The weight, relative to a node's curvature, of the proximal step that finds its dual point.
_DUAL_POINT_WEIGHT = 1e-7


class RegressionProx(NamedTuple):
    whitened: Factors
    inverse: Floats
    # Scratch: one residual per row.
    misfit: Floats

    @staticmethod
    @inline
    def prox(data: "RegressionProx", shape: Shape, width: int, begin: int, end: int, rows: Floats) -> None:
        starts, basis, targets, _ = data.whitened
        lanes = len(shape)
        for i in range(np.uint32(begin), np.uint32(end)):
            for k in range(starts[i], starts[i + 1]):
                fit = zeros(shape)
                for j in range(width // lanes):
                    at = i * width + j * lanes
                    free = load(shape, rows, at) * load(shape, data.inverse, at)
                    fit += free * load(shape, basis, k * width + j * lanes)
                data.misfit[k] = total(fit) - targets[k]
            for j in range(width // lanes):
                at = i * width + j * lanes
                row = load(shape, rows, at)
                for k in range(starts[i], starts[i + 1]):
                    row -= data.misfit[k] * load(shape, basis, k * width + j * lanes)
                store(rows, at, row * load(shape, data.inverse, at))


@dataclass(frozen=True)
class Regression(NodeCost):
    factors: Factors
    ridge: Floats
    constant: float = 0.0

    @classmethod
    def of_rows(
        cls, node: Ints, n_nodes: int, features: Floats, targets: Floats, weight: Floats, ridge: float
    ) -> Regression:
        intercept, scale = features.shape[1], np.sqrt(2.0 * weight)
        rows = np.zeros((len(node), padded_width(intercept + 1)))
        np.multiply(features, scale[:, None], out=rows[:, :intercept])
        rows[:, intercept] = scale
        factors, constant = triangularize(rows, scale * targets, intercept, node, n_nodes)
        return cls(factors, np.where(np.diff(factors.starts) > 0, 2.0 * ridge, 0.0), constant)

    @cached_property
    def labeled(self) -> Flags:
        return np.diff(self.factors.starts) > 0

    def contract(self, group: Ints, n_groups: int) -> Regression:
        starts, rows, targets, intercept = self.factors
        factors, _ = triangularize(rows, targets, intercept, np.repeat(group, np.diff(starts)), n_groups)
        return Regression(factors, group_sums(self.ridge, group, n_groups))

    def over_all_shards(self, sets: Sets) -> Regression:
        """For a cost whose nodes are these sets."""
        starts, rows, targets, intercept = self.factors
        owner = np.arange(sets.count, dtype=np.int32).repeat(np.diff(starts))
        both, owner = sets.completed(np.column_stack([rows, targets]), owner)
        factors, _ = triangularize(both[:, :-1].copy(), both[:, -1].copy(), intercept, owner, sets.count)
        return Regression(factors, sets.sums(self.ridge))

    def node_values(self, x: Floats) -> Floats:
        return _evaluate(self.factors, self.ridge, x, 1.0, x[:0])

    def residual(self, x: Floats, outflow: Floats) -> Floats:
        _evaluate(self.factors, self.ridge, x, 1.0, outflow)
        return outflow

    def gradient(self, x: Floats) -> Floats:
        return self.residual(x, np.zeros_like(x))

    def minimizer(self) -> Floats:
        no_linear_term = np.zeros((len(self.ridge), self.factors.rows.shape[1]))
        x = solve_normal(self.factors, self.ridge, no_linear_term, 1.0)
        return x + self.newton_step(self.gradient(x))

    def curvature(self) -> Floats:
        return self._curvature

    def proximal(self, weight: Floats) -> RegressionProx:
        inverse = _inverse_diagonal(self.factors, self.ridge, weight)
        return RegressionProx(whiten(self.factors, inverse), inverse, np.empty(len(self.factors.targets)))

    def duality_gap(self, x: Floats, outflow: Floats, repair: Repair) -> NodeGap:
        is_strictly_convex = self.ridge.any()
        if is_strictly_convex:
            repair.drain(outflow, self.labeled)
        # The dual point is the gradient at `point`, which nearly minimizes f_i + outflow_i . x.
        inverse_hessian = self.proximal(np.where(self.labeled, _DUAL_POINT_WEIGHT * self._curvature, 1.0))
        inverse_hessian.whitened.targets[:] = 0.0
        step = self.gradient(x) + outflow
        apply_prox(inverse_hessian, step)
        point = x - step
        if is_strictly_convex:
            residual = self.gradient(point) + outflow
            leftover = _residual_gap(self.factors, self.ridge, residual)
        else:
            # No single node can absorb a residual, but the gradients can be made to cancel per component.
            layout = repair.layout
            pooled = self.contract(layout.component, layout.n_components).over_all_shards(layout.components)
            for _ in range(2):
                imbalance = layout.totals(self.gradient(point))
                point += pooled.newton_step(imbalance)[layout.component]
            residual = self.gradient(point) + outflow
            repair.drain(residual, layout.roots)
            imbalance = layout.totals(residual * layout.roots[:, None])
            leftover = abs(float(np.vdot(imbalance, pooled.newton_step(imbalance))))
        step = x - point
        return NodeGap(
            float(_evaluate(self.factors, self.ridge, step, 0.0, step[:0]).sum())
            + float(np.vdot(residual, step))
            + leftover
            + self._blur
        )

    def spread(self, x: Floats, objective: float, halo: Halo = WHOLE) -> tuple[float, float]:
        # Unlabeled optima lie among the labeled ones, which strong convexity keeps near `x`.
        if not self.ridge.any():
            return np.inf, 0.0
        return bounding_diameter(x, self.labeled, halo), 2 * float(halo.max(self._radius_per_root_gap))

    def newton_step(self, gradient: Floats) -> Floats:
        return solve_normal(self.factors, self.ridge, gradient, 0.0)

    @property
    def _mean_rows(self) -> Floats:
        return self.factors.rows[self.factors.starts[:-1][self.labeled]]

    @cached_property
    def _blur(self) -> float:
        """The cost of misfits in the targets' last digit, which rounding may hide."""
        return float(np.square(np.spacing(self.factors.targets)).sum())

    @cached_property
    def _curvature(self) -> Floats:
        curvature = np.zeros(len(self.ridge))
        curvature[self.labeled] = (
            self.factors.rows[self.factors.starts[:-1][self.labeled], self.factors.intercept] ** 2
        )
        return curvature

    @cached_property
    def _radius_per_root_gap(self) -> float:
        mean_rows = self._mean_rows
        scale = np.abs(mean_rows[:, self.factors.intercept])
        slopes = np.sqrt(2 / self.ridge[self.labeled]) * np.linalg.norm(mean_rows, axis=1) / scale
        return float(np.max(slopes + np.sqrt(2) / scale))


@kernel
def _inverse_diagonal(factors: Factors, ridge: Floats, weight: Floats) -> Floats:
    inverse = np.empty((len(weight), factors.rows.shape[1]))
    for i in range(len(weight)):
        for j in range(inverse.shape[1]):
            inverse[i, j] = 1.0 / (weight[i] + (ridge[i] if j < factors.intercept else 0.0))
    return inverse


@kernel
def _evaluate(factors: Factors, ridge: Floats, x: Floats, fitted: float, gradient: Floats) -> Floats:
    """Each node's cost with its targets times `fitted`. Adds to `gradient`, unless that is empty."""
    starts, rows, targets, intercept = factors
    values = np.empty(len(x))
    for i in range(len(x)):
        squares = 0.0
        for k in range(starts[i], starts[i + 1]):
            misfit = -fitted * targets[k]
            for j in range(x.shape[1]):
                misfit += rows[k, j] * x[i, j]
            squares += misfit * misfit
            if len(gradient):
                for j in range(x.shape[1]):
                    gradient[i, j] += misfit * rows[k, j]
        if ridge[i] > 0:
            for j in range(intercept):
                squares += ridge[i] * x[i, j] ** 2
                if len(gradient):
                    gradient[i, j] += ridge[i] * x[i, j]
        values[i] = squares / 2
    return values


@kernel
def _residual_gap(factors: Factors, ridge: Floats, residual: Floats) -> float:
    """A bound on `r' H^-1 r / 2` that uses only each node's mean row and its ridge."""
    starts, rows, _, intercept = factors
    squares = 0.0
    for i in range(len(ridge)):
        if ridge[i] > 0:
            along_mean = residual[i, intercept] / rows[starts[i], intercept]
            squares += along_mean**2
            for j in range(intercept):
                squares += (residual[i, j] - along_mean * rows[starts[i], j]) ** 2 / ridge[i]
    return squares / 2
