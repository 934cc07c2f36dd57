"""The non-convex penalty, and each penalty's rule for new nodes."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

import solver
from solver import L2, Graph, Log, Problem, Rows, solve
from tests.solver.oracle import PENALTIES, minimize, node_terms, objective_at, optimum
from tests.solver.problems import chain, problem_with


def lengths(graph, x):
    return np.linalg.norm(np.nan_to_num(x[graph.source] - x[graph.target]), axis=1)


def log_objective(problem, lam, x):
    edges = problem.graph.weight @ np.log1p(lengths(problem.graph, x) / problem.penalty.epsilon)
    return node_terms(problem, cp.Constant(np.nan_to_num(x))).value + lam * edges


@pytest.mark.parametrize("n_features", [0, 2])
@pytest.mark.parametrize("loss", ["squared", "hinge", "poisson"])
def test_reweighting_ends_at_a_stationary_point_below_the_convex_fit(loss, n_features):
    convex, _ = problem_with(loss, "l2", "ridge", n_features, seed=0)
    problem, graph, lam = replace(convex, penalty=Log(0.1)), convex.graph, 0.15
    solution = solve(problem, lam)
    assert (solution.gap, solution.method, solution.converged) == (None, "reweighting", True)
    assert solution.objective == pytest.approx(log_objective(problem, lam, solution.x))
    assert solution.objective < log_objective(problem, lam, solve(convex, lam).x)

    weight = graph.weight / (0.1 + lengths(graph, solution.x))
    tangent = replace(convex, graph=Graph(graph.n_nodes, graph.source, graph.target, weight))
    assert objective_at(tangent, lam, solution.x) == pytest.approx(optimum(tangent, lam), rel=1e-4)


@pytest.mark.parametrize("method", ["auto", "admm"])
def test_clusters_hardly_pull_on_each_other(method):
    truth = np.repeat([0.0, 5.0, 1.0], 20)
    rows = Rows(np.arange(60), truth + 0.2 * np.random.default_rng(0).normal(size=60))
    problem = Problem(chain(60), rows, penalty=Log(0.01))
    solution = solve(problem, 0.3, method=method)
    assert (solution.gap, solution.n_clusters) == (None, 3)
    assert solution.objective == pytest.approx(log_objective(problem, 0.3, solution.x))
    means = np.repeat(rows.target.reshape(3, 20).mean(axis=1), 20)
    assert np.abs(solution.x[:, 0] - means).max() < 0.01
    assert np.abs(solve(replace(problem, penalty=L2()), 5.0).x[:, 0] - means).max() > 0.1


def test_cancelling_keeps_the_best_so_far():
    convex, _ = problem_with("squared", "l2", "ridge", 2, seed=0)
    problem = replace(convex, penalty=Log(0.1))
    solution = solve(problem, 0.1, callback=lambda _: True)
    assert solution.stop_reason == "cancelled"
    assert solution.objective == pytest.approx(log_objective(problem, 0.1, solution.x))


@pytest.fixture
def neighborhoods():
    random = np.random.default_rng(0)
    x = np.vstack([random.normal(size=(8, 3)), np.full((1, 3), np.nan)])
    indptr = np.cumsum([0, 1, 3, 5, 9, 9, 0])
    return x, indptr, random.integers(8, size=indptr[-1]), random.uniform(0.5, 2, indptr[-1])


@pytest.mark.parametrize("penalty", PENALTIES)
def test_a_new_node_takes_the_least_penalty(penalty, neighborhoods):
    x, indptr, neighbors, weights = neighborhoods
    placed, match = penalty().place(*neighborhoods)
    assert np.isnan(placed[-1]).all()
    assert (match[0], match[-1]) == (neighbors[0], -1)
    for point, begin, end in zip(placed[:-1], indptr, indptr[1:], strict=False):
        best = cp.Variable((1, 3))
        objective = weights[begin:end] @ PENALTIES[penalty](penalty(), x[neighbors[begin:end]] - best)
        minimize(objective)
        least, best.value = objective.value, point[None]
        assert objective.value <= least + 1e-8


@pytest.mark.parametrize("fusion", [1e-9, 0.05, 2.0, 1e6])
@pytest.mark.parametrize("width", [1, 2, 5])
def test_a_new_node_under_elastic_is_in_balance(width, fusion):
    random = np.random.default_rng(width)
    x, weights = random.normal(size=(12, width)), random.lognormal(size=(300, 6))
    neighbors = random.integers(12, size=weights.shape)
    placed, match = solver.Elastic(fusion).place(x, np.arange(301) * 6, neighbors.ravel(), weights.ravel())
    apart = x[neighbors] - placed[:, None]
    length = np.linalg.norm(apart, axis=2)
    pull = np.einsum("nk,nkj->nj", weights * (2 + fusion / np.where(length > 0, length, 1)), apart)
    held = fusion * (weights * (length == 0)).sum(axis=1)
    assert (np.linalg.norm(pull, axis=1) <= held + 1e-8 * (1 + fusion)).all()
    assert np.array_equal(match >= 0, held > 0)
    assert np.array_equal(placed[match >= 0], x[match[match >= 0]])


@pytest.mark.parametrize("epsilon", [0.01, 1.0, 30.0])
def test_a_new_node_under_log_is_a_local_minimum_below_the_weber_point(epsilon, neighborhoods):
    x, indptr, neighbors, weights = neighborhoods
    placed, _ = Log(epsilon).place(*neighborhoods)
    starts, _ = solver.weber(*neighborhoods)
    for point, start, begin, end in zip(placed[:-1], starts, indptr, indptr[1:], strict=False):
        points, mass = x[neighbors[begin:end]], weights[begin:end]

        def cost(at, points=points, mass=mass):
            return mass @ np.log1p(np.linalg.norm(points - at, axis=1) / epsilon)

        assert cost(point) <= cost(start)
        assert all(cost(point) <= cost(point + step) for step in 1e-4 * np.vstack([np.eye(3), -np.eye(3)]))


@pytest.mark.parametrize("penalty", [solver.L1(), solver.Laplacian(), solver.Elastic(), Log(0.1)])
def test_unreachable_neighbors_are_skipped(penalty, neighborhoods):
    x = neighborhoods[0]
    placed, match = penalty.place(x, [0, 2, 3], [8, 2, 8], [5, 1, 1])
    assert np.array_equal(placed, x[[2, 8]], equal_nan=True)
    assert match.tolist() == [2, -1]
