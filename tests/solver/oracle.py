"""The objective, written again in CVXPY from its definition."""

import warnings

import cvxpy as cp
import numpy as np
from scipy.special import xlogy

import solver


def _sign(y):
    return np.where(y > 0, 1.0, -1.0)


def _cross_entropy(loss, y, z):
    if loss.n_classes == 2:
        return cp.logistic(-cp.multiply(_sign(y), z))
    return cp.log_sum_exp(z, axis=1) - cp.sum(cp.multiply(y == np.arange(loss.n_classes), z), axis=1)


LOSSES = {
    solver.Squared: lambda loss, y, z: cp.square(y - z),
    solver.Absolute: lambda loss, y, z: cp.abs(y - z),
    solver.Huber: lambda loss, y, z: cp.huber(y - z, loss.delta),
    solver.Quantile: lambda loss, y, z: cp.maximum(loss.quantile * (y - z), (loss.quantile - 1) * (y - z)),
    solver.Hinge: lambda loss, y, z: cp.pos(1 - cp.multiply(_sign(y), z)),
    solver.Logistic: _cross_entropy,
    solver.Poisson: lambda loss, y, z: cp.exp(z) - cp.multiply(y, z) - y + xlogy(y, y),
}
PENALTIES = {
    solver.L2: lambda penalty, d: cp.norm(d, axis=1),
    solver.L1: lambda penalty, d: cp.sum(cp.abs(d), axis=1),
    solver.Laplacian: lambda penalty, d: cp.sum(cp.square(d), axis=1),
    solver.Elastic: lambda penalty, d: cp.sum(cp.square(d), axis=1) + penalty.fusion * cp.norm(d, axis=1),
}


def _width(problem):
    n_classes = getattr(problem.loss, "n_classes", 2)
    return (problem.rows.n_features + 1) * (n_classes if n_classes > 2 else problem.rows.target.shape[1])


def node_terms(problem, x):
    rows, block = problem.rows, problem.rows.n_features + 1
    design = np.ones((len(rows.node), block))
    design[:, :-1] = 0 if rows.features is None else rows.features
    own, labeled = x[rows.node], x[np.unique(rows.node)]
    blocks = range(0, _width(problem), block)
    z = cp.vstack([cp.sum(cp.multiply(own[:, at : at + block], design), axis=1) for at in blocks]).T
    z += 0 if rows.offset is None else rows.offset
    losses = LOSSES[type(problem.loss)](problem.loss, rows.target, z)
    total = problem.loss_weight * cp.sum(rows.weight @ losses)
    is_slope = np.arange(_width(problem)) % block < block - 1
    if is_slope.any():
        total += problem.ridge * cp.sum_squares(labeled[:, is_slope])
        total += problem.l1 * cp.sum(cp.abs(labeled[:, is_slope])) if problem.l1 else 0
    if isinstance(problem.loss, solver.Logistic | solver.Poisson):
        total += 1e-6 * cp.sum_squares(labeled[:, ~is_slope])
    return total + (problem.group * cp.sum(cp.norm(labeled, axis=1)) if problem.group else 0)


def edge_term(problem, lam, x):
    graph = problem.graph
    if not graph.n_edges:
        return 0
    return (
        lam
        * graph.weight
        @ PENALTIES[type(problem.penalty)](problem.penalty, x[graph.source] - x[graph.target])
    )


def objective_at(problem, lam, x):
    x = cp.Constant(np.nan_to_num(x))
    return float((node_terms(problem, x) + edge_term(problem, lam, x)).value)


def minimize(objective, constraints=()):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        cp.Problem(cp.Minimize(objective), constraints).solve(
            cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-11, tol_feas=1e-11, accept_unknown=True
        )


def optimum(problem, lam):
    """The objective at Clarabel's answer, which is therefore never below the true optimum."""
    is_squared = isinstance(problem.loss, solver.Squared)
    scale = (np.abs(problem.rows.target).max() or 1.0) if is_squared else 1.0
    variable = cp.Variable((problem.graph.n_nodes, _width(problem)))
    x, (low, high) = scale * variable, problem.bounds or (-np.inf, np.inf)
    constraints = [x >= low] * bool(low > -np.inf) + [x <= high] * bool(high < np.inf)
    minimize((node_terms(problem, x) + edge_term(problem, lam, x)) / scale**2, constraints)
    return objective_at(problem, lam, np.clip(x.value, low, high))
