"""Each region's regression with no penalty, and its standard errors given the regions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Ints
from solver.graphs.graph import Graph
from solver.kernels.sorting import sort_by_owner
from solver.problems.losses import Loss, Squared
from solver.problems.problem import Problem
from solver.problems.rows import Rows, linear_predictions
from solver.solving.engine import solve

# Keeps a slope at 0 where a region's rows cannot tell it from the intercept, or from another class's.
_FAINT_RIDGE = 1e-6
_TOLERANCE = 1e-7
_UNSEEN_SHARE = 1e-9


class Estimates(NamedTuple):
    """Both have the shape (region, output, feature), with the intercept last, in the rows' own units.

    A standard error is NaN where the region's rows leave the coefficient open.
    """

    coefficients: Floats
    standard_errors: Floats


def estimate(problem: Problem, region: Ints, n_regions: int, check: Callable[[], object]) -> Estimates:
    rows, loss = problem.rows, problem.loss
    inside = np.flatnonzero(region[rows.node] >= 0)
    firsts, by_region = sort_by_owner(region[rows.node[inside]], n_regions)
    order, starts = inside[by_region], firsts.astype(np.int64)
    owner, target, weight = region[rows.node[order]], rows.target[order], rows.weight[order]
    features = np.empty((len(order), 0)) if rows.features is None else rows.features[order]
    offset = None if rows.offset is None else rows.offset[order]
    # Each region's own center and spread make its regression well scaled.
    sizes = np.diff(starts)[:, None]
    center = np.add.reduceat(features, starts[:-1]) / sizes
    is_constant = np.minimum.reduceat(features, starts[:-1]) == np.maximum.reduceat(features, starts[:-1])
    spread = np.where(
        is_constant, np.inf, np.sqrt(np.add.reduceat((features - center[owner]) ** 2, starts[:-1]) / sizes)
    )
    features = (features - center[owner]) / spread[owner]
    ridge = 0.0 if isinstance(loss, Squared) else _FAINT_RIDGE * float(weight.mean())
    alone = Problem(
        Graph(n_regions, [], []), Rows(owner, target, features, offset, weight), loss, ridge=ridge
    )
    x = solve(alone, 1.0, tolerance=_TOLERANCE, threads=1, callback=lambda _: bool(check())).x
    z, width = linear_predictions(x[owner], features, offset), features.shape[1] + 1
    # From the standardized coefficients to those in the rows' units.
    units = np.zeros((n_regions, width, width))
    units[:, range(width - 1), range(width - 1)], units[:, -1] = (
        1 / spread,
        np.c_[-center / spread, np.ones(n_regions)],
    )
    design, errors = np.column_stack([features, np.ones(len(z))]), np.empty((n_regions, z.shape[1], width))
    for number, own in enumerate(map(slice, starts[:-1], starts[1:], strict=True)):
        errors[number] = _standard_errors(loss, design[own], z[own], target[own], weight[own], units[number])
    errors[:, :, :-1][np.broadcast_to(is_constant[:, None], errors[:, :, :-1].shape)] = np.nan
    return Estimates(np.einsum("rij,rcj->rci", units, x.reshape(errors.shape)), errors)


def _standard_errors(
    loss: Loss, design: Floats, z: Floats, target: Floats, weight: Floats, units: Floats
) -> Floats:
    """The sandwich of the loss's curvature around the spread of its slopes."""
    n_outputs = z.shape[1]
    curvature, variance = loss.information(z, loss.encode(target), weight, design.shape[1])
    bread, meat = (
        np.einsum("rcd,ri,rj->cidj", each, design, design, optimize=True).reshape(n_outputs * len(units), -1)
        for each in (curvature, variance)
    )
    if not np.isfinite(meat).all():
        return np.full((n_outputs, len(units)), np.nan)
    contrasts = np.kron(np.eye(n_outputs), units)
    sensitivity = contrasts @ np.linalg.pinv(bread, _UNSEEN_SHARE, hermitian=True)
    errors = np.sqrt(np.maximum(np.einsum("ij,jk,ik->i", sensitivity, meat, sensitivity, optimize=True), 0))
    rows = design.T @ design
    unseen = units - units @ np.linalg.pinv(rows, _UNSEEN_SHARE, hermitian=True) @ rows
    is_open = np.linalg.norm(unseen, axis=1) > 1e-6 * np.linalg.norm(units, axis=1)
    return np.where(is_open, np.nan, errors.reshape(n_outputs, -1))
