"""Cuts under every loss with one value per node."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from solver import Absolute, Graph, Hinge, Huber, Logistic, Poisson, Problem, Quantile, Rows, solve
from tests.solver import oracle

LOSSES = [Absolute(), Quantile(0.25), Huber(0.3), Hinge(), Logistic(), Poisson()]
each_loss = pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: type(loss).__name__)


def drawn(loss, seed, *, n_nodes=40, n_rows=60, is_even=False):
    """Even problems have unit weights and whole labels, and so ties of every kind."""
    random = np.random.default_rng(seed)
    source = random.integers(n_nodes, size=2 * n_nodes)
    target = (source + random.integers(1, 6, len(source))) % n_nodes
    node = random.integers(n_nodes, size=n_rows)
    labels = random.poisson(1 + 4 * node / n_nodes).astype(float)
    labels = labels > 2 if loss.is_classifier else labels
    if is_even:
        return Problem(Graph(n_nodes, source, target), Rows(node, labels), loss)
    rows = Rows(node, labels, weight=random.uniform(0.1, 3, n_rows), offset=random.normal(size=n_rows))
    return Problem(Graph(n_nodes, source, target, random.uniform(0.2, 2, len(source))), rows, loss)


@each_loss
@pytest.mark.parametrize(("n_rows", "is_even", "lam"), [(90, False, 0.3), (6, False, 0.1), (40, True, 0.25)])
def test_cuts_reach_the_optimum_and_prove_it(loss, n_rows, is_even, lam):
    problem = drawn(loss, 0, n_rows=n_rows, is_even=is_even)
    solution = solve(problem, lam, tolerance=0.9)
    assert solution.method == "cuts"
    assert (solution.low is not None) == (loss in LOSSES[:3])
    assert solution.gap < 1e-10
    assert solution.objective == pytest.approx(oracle.objective_at(problem, lam, solution.x), rel=1e-9)
    assert solution.objective <= oracle.optimum(problem, lam) * (1 + 1e-10)


@pytest.mark.parametrize("loss", LOSSES[:3], ids=lambda loss: type(loss).__name__)
def test_ranges_are_the_least_and_the_greatest_optimum(loss):
    problem, lam = drawn(loss, 3, n_nodes=20, n_rows=16, is_even=True), 0.3 if loss == Huber(0.3) else 0.25
    solution, x = solve(problem, lam), cp.Variable((20, 1))
    assert (solution.high - solution.low).max() > 0.1
    objective = oracle.node_terms(problem, x) + oracle.edge_term(problem, lam, x)
    for sign, end in ((1, solution.low), (-1, solution.high)):
        oracle.minimize(objective + sign * 1e-5 * cp.sum(x))
        assert end == pytest.approx(x.value[:, 0], abs=1e-3)


@each_loss
@pytest.mark.parametrize("is_even", [False, True])
def test_threads_starts_and_methods_change_nothing(loss, is_even):
    problem = drawn(loss, 1, n_nodes=6000, n_rows=5000, is_even=is_even)
    expected = solve(problem, 0.25, threads=1)
    assert np.array_equal(solve(problem, 0.25, threads=3).x, expected.x, equal_nan=True)
    small = drawn(loss, 1, is_even=is_even)
    for one, other in (
        (expected, solve(problem, 0.25, warm_start=solve(problem, 0.6))),
        (solve(small, 0.25), solve(small, 0.25, method="primal_dual")),
    ):
        assert np.array_equal(one.clusters, other.clusters)
        np.testing.assert_allclose(one.x, other.x, atol=1e-8)


@pytest.mark.parametrize("method", ["auto", "admm"])
@pytest.mark.parametrize("lam", [5.0, 1e12])
def test_a_median_of_two_labels_is_their_range(lam, method):
    solution = solve(Problem(Graph(2, [0], [1]), Rows([0, 1], [1.0, 4.0]), Absolute()), lam, method=method)
    assert [*solution.low, *solution.x[:, 0], *solution.high] == [1, 1, 2.5, 2.5, 4, 4]


def test_lambda_zero_has_ranges_only_where_each_node_has_one_fit():
    problem = Problem(Graph(3, [0, 1], [1, 2]), Rows([0, 2], [1.0, 4.0]), Absolute())
    assert [*solve(problem, 0).low, *solve(problem, 0).high] == [1, 1, 4, 1, 4, 4]
    assert solve(replace(problem, rows=Rows([0, 0, 2], [1.0, 2.0, 4.0])), 0).low is None


def test_one_class_under_hinge_stops_at_its_margin():
    solution = solve(Problem(Graph(4, [0, 2], [1, 3]), Rows([0, 2], [0, 1]), Hinge()), 1.0)
    assert [*solution.x[:, 0]] == [-1, -1, 1, 1]


@each_loss
def test_far_offsets_are_solved_exactly(loss):
    problem = drawn(loss, 2)
    rows = problem.rows
    far = replace(problem, rows=Rows(rows.node, rows.target, offset=rows.offset - 800))
    # So loose a tolerance lets no other method mend the answer.
    assert solve(far, 0.3, tolerance=0.9).gap < 1e-9
