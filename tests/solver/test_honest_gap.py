"""The gap on badly scaled problems, against better points whose objective is worked out exactly."""

from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

import solver
from solver import Graph, Problem, Rows, StopReason, solve
from tests.solver.oracle import objective_at, optimum
from tests.solver.problems import LOSSES, chain, problem_with

decimals = np.vectorize(Decimal, otypes=[object])


def exact_objective(problem, lam, x):
    """To 28 digits, for squared or absolute loss with a ridge."""
    rows, graph, x = problem.rows, problem.graph, decimals(x)
    z = x[rows.node]
    if rows.n_features:
        z = (z[:, :-1] * decimals(rows.features)).sum(axis=1, keepdims=True) + z[:, -1:]
    total = (abs(z - decimals(rows.target)) ** (2 if problem.loss == solver.Squared() else 1)).sum()
    total += Decimal(problem.ridge) * (x[np.unique(rows.node), : rows.n_features] ** 2).sum()
    squares = ((x[graph.source] - x[graph.target]) ** 2).sum(axis=1)
    penalty = squares * problem.penalty.has_square
    penalty += np.sqrt(squares) * Decimal(problem.penalty.flow_per_capacity(0.0))
    return total + Decimal(lam) * (decimals(graph.weight) * penalty).sum()


def assert_honest(problem, lam, solution, best):
    objective = exact_objective(problem, lam, solution.x)
    assert float(1 - best / objective) <= solution.gap + 1e-12
    assert solution.converged == (solution.gap <= 1e-6)
    return float(objective)


def steps(random, n_nodes, n_features):
    features = random.normal(size=(n_nodes, n_features))
    level = np.arange(n_nodes) * 4 // n_nodes
    return level * (1 + features.sum(axis=1)) + 0.3 * random.normal(size=n_nodes), features


@pytest.mark.parametrize("wild", [1e5, 999_999_999, 1e12])
@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize("n_features", [0, 1])
def test_a_wild_label_on_a_faint_edge_hides_no_error(n_features, loss, wild):
    target, features = steps(np.random.default_rng(n_features), 200, n_features)
    tame = Problem(chain(200), Rows(np.arange(200), target, features), LOSSES[loss], ridge=0.01)
    rows = Rows(np.arange(201), np.r_[target, wild], np.vstack([features, features[:1]]))
    problem = replace(tame, graph=chain(201, np.r_[np.ones(199), 1 / wild]), rows=rows)
    better = np.vstack([solve(tame, 1.0, tolerance=1e-9).x, [0] * n_features + [wild]])
    solution = solve(problem, 1.0)
    assert solution.converged or wild > 1e9
    objective = assert_honest(problem, 1.0, solution, exact_objective(problem, 1.0, better))
    assert solution.objective == pytest.approx(objective, rel=1e-15 * wild)


@pytest.mark.parametrize("method", ["cuts", "primal_dual"])
@pytest.mark.parametrize("n_wild", [1, 60])
def test_the_rounding_of_huge_labels_excuses_no_other_node(n_wild, method):
    target, _ = steps(np.random.default_rng(0), 40, 0)
    tame = Problem(chain(40), Rows(np.arange(40), target))
    graph = Graph(40 + n_wild, np.arange(39), np.arange(1, 40))
    problem = Problem(graph, Rows(np.arange(40 + n_wild), np.r_[target, np.full(n_wild, 1e16)]))
    solution = solve(problem, 1.0, method=method)
    assert_honest(problem, 1.0, solution, exact_objective(tame, 1.0, solve(tame, 1.0).x))


@pytest.mark.parametrize("seed", range(24))
def test_the_gap_is_that_of_the_returned_numbers(seed):
    random = np.random.default_rng(seed)
    loss = LOSSES[["squared", "absolute"][seed % 2]]
    penalty = [solver.L2(), solver.Laplacian(), solver.Elastic(1e-4)][seed % 3]
    spread, shift = 10.0 ** random.integers(-4, 0), random.choice([-1e9, 1e6, 1e9])
    target, features = steps(random, 40, seed // 12)
    target = spread * target + shift
    lam = spread ** (1 - seed % 2) / penalty.flow_per_capacity(spread)
    problem = Problem(chain(40), Rows(np.arange(40), target, features), loss, penalty, ridge=0.01)
    # Subtracting the shift is exact, so both problems have the same optimum.
    centered = replace(problem, rows=Rows(np.arange(40), target - shift, features))
    best = exact_objective(centered, lam, solve(centered, lam, tolerance=1e-9).x)
    solution = solve(problem, lam)
    assert solution.objective == pytest.approx(assert_honest(problem, lam, solution, best), rel=1e-9)
    assert solution.iterations < 50_000
    assert solution.n_clusters == 1 + np.diff(solution.x, axis=0).any(axis=1).sum()


@pytest.mark.parametrize("lam", [0.0, 1.0])
@pytest.mark.parametrize("shift", [0.0, 1e9])
@pytest.mark.parametrize("loss", ["squared", "absolute", "huber"])
def test_exact_fits_converge(loss, shift, lam):
    features = np.random.default_rng(0).integers(-3, 4, (60, 2)).astype(float)
    rows = Rows(np.arange(60) // 3, features @ [0.1, 0.7] + shift, features)
    solution = solve(Problem(chain(20), rows, LOSSES[loss]), lam)
    assert solution.converged
    assert solver.linear_predictions(solution.x[rows.node], features) == pytest.approx(rows.target, abs=1e-6)


def with_wild_weights(seed, loss, penalty, decades):
    random = np.random.default_rng(seed)
    problem, _ = problem_with(loss, penalty, "group", int(random.integers(4)), seed, 21)
    graph = chain(21) if seed % 2 else problem.graph
    weight = 10 ** random.uniform(-decades, decades, graph.n_edges)
    graph = Graph(21, graph.source, graph.target, weight)
    ridge, group = random.choice([0, 0.01]), 10 ** random.uniform(-3, 1)
    return replace(problem, graph=graph, ridge=ridge, group=group), 10 ** random.uniform(-4, 6)


@pytest.mark.parametrize("seed", [25, 73])
def test_a_solve_that_gets_nowhere_ends_soon(seed):
    problem, lam = with_wild_weights(seed, "hinge", "laplacian", 12)
    solution = solve(problem, lam)
    assert solution.stop_reason in (StopReason.converged, StopReason.stalled)
    assert solution.iterations < 300_000


@pytest.mark.parametrize("penalty", ["l2", "laplacian", "elastic"])
@pytest.mark.parametrize("loss", ["squared", "hinge", "huber"])
def test_wild_weights_against_the_oracle(loss, penalty):
    for seed in range(3):
        problem, _ = with_wild_weights(seed, loss, penalty, 6)
        best = optimum(problem, 1.0)
        for tolerance in (1e-2, 1e-6):
            solution = solve(problem, 1.0, tolerance=tolerance)
            assert solution.objective == pytest.approx(objective_at(problem, 1.0, solution.x), rel=1e-9)
            assert 1 - best / solution.objective <= solution.gap + 1e-10
