"""The path, the critical lambda and the search for a number of clusters."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

import solver
from solver import Graph, Problem, ProblemError, Rows, critical_lambda, path, solve, solve_for_clusters
from tests.solver.oracle import objective_at, optimum
from tests.solver.problems import SHAPES, chain, random_problem


def design_of(problem):
    features = problem.rows.features
    ones = np.ones((len(problem.rows.node), 1))
    return ones if features is None else np.c_[features, ones]


def least_capacity(problem, row_slopes, x, constraints=(), norm=2):
    """The least lambda at which a flow can balance the node terms' gradients at consensus `x`."""
    graph, rows = problem.graph, problem.rows
    by_node = sparse.eye_array(graph.n_nodes, format="csr")
    if rows.features is not None:
        row_slopes = cp.multiply(row_slopes @ np.ones((1, x.shape[1])), design_of(problem))
    gradient = problem.loss_weight * by_node[rows.node].T @ row_slopes
    ridge = np.zeros_like(x)
    ridge[rows.node, : rows.n_features] = 2 * problem.ridge * x[rows.node, : rows.n_features]
    flow, lam = cp.Variable((graph.n_edges, x.shape[1])), cp.Variable()
    outflow = (by_node[graph.source] - by_node[graph.target]).T @ flow
    feasible = [cp.abs(outflow + gradient + ridge) <= 1e-7, cp.norm(flow, norm, axis=1) <= lam * graph.weight]
    return cp.Problem(cp.Minimize(lam), [*feasible, *constraints]).solve(cp.CLARABEL)


def residuals_at_consensus(problem):
    x = np.nan_to_num(solve(problem, 1e9).x)
    own = x[problem.rows.node]
    z = own if problem.rows.features is None else (own * design_of(problem)).sum(axis=1, keepdims=True)
    return z - problem.rows.target, x


def with_loss(loss):
    problem, _ = random_problem("regression", "plain", 0, n_nodes=30)
    target = problem.rows.target[:, 0]
    if isinstance(loss, solver.Logistic | solver.Hinge):
        target = np.digitize(target, [0, 1][: getattr(loss, "n_classes", 2) - 1])
    elif isinstance(loss, solver.Poisson):
        target = np.abs(target).round()
    return replace(problem, rows=Rows(problem.rows.node, target, problem.rows.features), loss=loss)


@pytest.mark.parametrize("twist", ["plain", "disconnected", "few labels"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_path_is_optimal_from_zero_to_the_critical_lambda(shape, twist):
    problem, _ = random_problem(shape, twist, 0, n_nodes=40)
    points = path(problem, n_points=12)
    solutions = list(points)

    lambdas = [solution.lam for solution in solutions]
    assert len(solutions) == len(points) == 12
    assert lambdas[0] == 0
    assert (np.diff(lambdas) > 0).all()
    assert all(solution.converged for solution in solutions)
    for solution in solutions[1::5]:
        assert objective_at(problem, solution.lam, solution.x) <= optimum(problem, solution.lam) * (1 + 1e-6)
    first, second, *_, last = (solution.objective for solution in solutions)
    assert second - first <= 0.0101 * (last - first)
    assert problem.edge_value(solutions[-1].x) == 0 < problem.edge_value(solutions[-2].x)
    residuals, x = residuals_at_consensus(problem)
    assert points.lambda_critical == lambdas[-1]
    assert points.lambda_critical == pytest.approx(least_capacity(problem, 2 * residuals, x), rel=1e-3)


def test_the_critical_lambda_of_the_l1_penalty():
    problem, _ = random_problem("vectors", "plain", 1, penalty=solver.L1())
    residuals, x = residuals_at_consensus(problem)
    expected = least_capacity(problem, 2 * residuals, x, norm="inf")
    assert critical_lambda(problem) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("shape", "fusion"), [("values", 0.01), ("regression", 3.0)])
def test_elastic_ends_where_its_norm_alone_would(shape, fusion):
    problem, _ = random_problem(shape, "plain", 0, n_nodes=40, penalty=solver.Elastic(fusion))
    points = path(problem, n_points=6)
    solutions = list(points)
    residuals, x = residuals_at_consensus(problem)
    assert fusion * points.lambda_critical == pytest.approx(
        least_capacity(problem, 2 * residuals, x), rel=1e-3
    )
    assert problem.edge_value(solutions[-1].x) == 0 < problem.edge_value(solutions[-2].x)
    for solution in solutions[1:]:
        assert (solution.converged, solution.method) == (True, "primal_dual")
        assert solution.objective == pytest.approx(optimum(problem, solution.lam), rel=1e-6)
    assert abs(solve_for_clusters(problem, 12).n_clusters - 12) <= 1


def test_the_critical_lambda_of_a_loss_with_a_kink():
    problem, _ = random_problem("values", "plain", 2, loss=solver.Absolute())
    residuals, x = residuals_at_consensus(problem)
    slopes = cp.Variable(residuals.shape, bounds=[-1, 1])
    off_the_kink = np.abs(residuals) > 1e-4
    signs = slopes[off_the_kink] == np.sign(residuals[off_the_kink])
    assert critical_lambda(problem) == pytest.approx(least_capacity(problem, slopes, x, [signs]), rel=1e-2)


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_the_critical_lambda_follows_the_targets_units(scale, shift):
    target = np.random.default_rng(0).normal(size=50)
    problem = Problem(chain(50), Rows(np.arange(50), scale * target + shift))
    expected = 2 * scale * np.abs(np.cumsum(target - target.mean())).max()
    assert critical_lambda(problem) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "loss",
    [solver.Huber(0.5), solver.Quantile(0.8), solver.Poisson(), solver.Hinge(), solver.Logistic(3)],
    ids=lambda loss: type(loss).__name__,
)
def test_every_loss_ends_in_consensus_and_no_later_than_it_must(loss):
    problem = with_loss(loss)
    solutions = list(path(problem, n_points=6))
    assert all(solution.converged for solution in solutions)
    assert solutions[1].n_clusters > 15
    assert problem.edge_value(solutions[-1].x) == 0
    assert solutions[-1].objective == pytest.approx(solve(problem, 1e6).objective, rel=2e-6)
    assert solve(problem, 0.9 * solutions[-1].lam).objective < solutions[-1].objective * (1 - 1e-6)


@pytest.mark.thorough
def test_a_consensus_that_is_hard_to_prove_leaves_the_range_whole():
    problem = replace(with_loss(solver.Logistic()), ridge=0)
    assert critical_lambda(problem, tolerance=1e-4) > critical_lambda(replace(problem, ridge=1e-6)) / 2


def test_laplacian_ends_just_within_a_thousandth_of_consensus():
    problem, _ = random_problem("regression", "plain", 0)
    points = path(replace(problem, penalty=solver.Laplacian()), n_points=10)
    *_, last = points
    assert 0.999 <= last.objective / solve(problem, 1e9).objective < 0.9999
    assert points.lambda_critical is None


def test_log_runs_from_many_clusters_to_consensus():
    problem, _ = random_problem("vectors", "plain", 0, penalty=solver.Log(0.01))
    points = path(problem, n_points=10)
    counts = [solution.n_clusters for solution in points]
    assert counts[1] > 40
    assert counts[-1] == solve(problem, 1e9).n_clusters < counts[5]
    assert points.lambda_critical is None


@pytest.mark.parametrize(
    "problem",
    [
        Problem(Graph(1, [], []), Rows([0], [3.0])),
        Problem(Graph(3, [], []), Rows([0, 2], [3.0, 4.0])),
        Problem(chain(9), Rows([4], [3.0])),
        Problem(chain(9), Rows([0, 4, 8], [[0.1, 0.3]] * 3)),
        Problem(chain(9), Rows([0, 4, 8], [0.1] * 3, [1, 2, 3]), ridge=0.01),
        Problem(chain(9), Rows([0, 4, 8], [0.1] * 3), penalty=solver.Laplacian()),
        Problem(chain(9), Rows([0, 8], [0.1, 0.7], [1, 2])),
    ],
    ids=["one node", "no edges", "one label", "equal vectors", "equal labels", "laplacian", "one exact fit"],
)
def test_nothing_to_fuse(problem):
    points = path(problem)
    solutions = list(points)
    assert len(solutions) <= 2
    assert problem.edge_value(solutions[-1].x) == 0
    assert points.lambda_critical == (0 if problem.penalty.fuses else None)


def test_given_lambdas_keep_their_order():
    problem, lam = random_problem("regression", "plain", 0)
    lambdas = [lam * factor for factor in (1, 2, 4, 4, 0, 3, 1e9, 0.5)]
    points = path(problem, lambdas)
    for lam, solution in zip(lambdas, points, strict=True):
        assert solution.lam == lam
        assert solution.objective == pytest.approx(solve(problem, lam).objective, rel=1e-6)
    assert points.lambda_critical is None


@pytest.mark.parametrize("lambdas", [None, [0.1, 0.2, 0.4]])
def test_progress_covers_the_whole_path(lambdas):
    problem, _ = random_problem("vectors", "plain", 0)
    seen = []
    points = iter(path(problem, lambdas, callback=seen.append))
    assert not seen
    next(points)
    assert seen[-1].fraction < 0.5
    list(points)
    assert (np.diff([[progress.fraction, progress.iterations] for progress in seen], axis=0) >= 0).all()
    assert seen[-1].fraction == 1


@pytest.mark.parametrize("at", [0, 0.05, 0.5, 0.97])
def test_a_cancelled_path_ends_with_that_reason(at):
    problem, _ = random_problem("vectors", "plain", 0)
    points = path(problem, callback=lambda progress: progress.fraction >= at)
    *earlier, last = points
    assert all(solution.converged for solution in earlier)
    assert len(earlier) <= 1 + at * len(points)
    assert last.stop_reason == "cancelled"
    assert points.lambda_critical is None


def test_a_time_limit_ends_every_search():
    problem, _ = random_problem("vectors", "plain", 0)
    assert [solution.stop_reason for solution in path(problem, time_limit=0)] == ["time_limit"]
    assert solve_for_clusters(problem, 3, time_limit=0).stop_reason == "time_limit"
    with pytest.raises(TimeoutError):
        critical_lambda(problem, time_limit=0)


@pytest.mark.parametrize("wanted", [1, 2, 7, 25, 40, 1000])
def test_every_count_of_clusters_on_a_chain_is_found(wanted):
    problem = Problem(chain(40), Rows(np.arange(40), np.random.default_rng(0).normal(size=40)))
    solution = solve_for_clusters(problem, wanted)
    assert solution.n_clusters == min(wanted, 40)
    assert solution.converged
    assert solution.objective <= optimum(problem, solution.lam) * (1 + 1e-6) + 1e-12


@pytest.mark.parametrize("shape", SHAPES)
def test_no_point_of_a_dense_path_has_a_nearer_count(shape):
    problem, _ = random_problem(shape, "disconnected", 0)
    counts = np.array([solution.n_clusters for solution in path(problem)])
    for wanted in (1, 8, 11):
        assert abs(solve_for_clusters(problem, wanted).n_clusters - wanted) <= np.abs(counts - wanted).min()


def test_a_count_that_the_path_skips():
    problem = Problem(chain(4), Rows(np.arange(4), [0, 1, 10, 11]))
    assert solve_for_clusters(problem, 3).n_clusters == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda problem: path(problem, []), "lambdas is empty"),
        (lambda problem: path(problem, [1, -1]), r"lambdas\[1\]"),
        (lambda problem: path(problem, [np.nan]), "finite"),
        (lambda problem: path(problem, n_points=1), "n_points"),
        (lambda problem: solve_for_clusters(problem, 0), "n_clusters"),
        (lambda problem: solve_for_clusters(replace(problem, penalty=solver.Laplacian()), 2), "no clusters"),
        (lambda problem: critical_lambda(replace(problem, penalty=solver.Log(1))), "l2, l1 and elastic"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ProblemError, match=message):
        call(Problem(chain(3), Rows([0, 2], [0, 1])))


def test_sacramento(data_dir):
    houses, edges = (
        np.loadtxt(data_dir / f"sacramento/{name}.csv", delimiter=",", skiprows=1)
        for name in ("nodes", "edges")
    )
    graph = Graph(986, edges[:, 0].astype(int), edges[:, 1].astype(int), edges[:, 2])
    problem = Problem(graph, Rows(houses[:, 0].astype(int), houses[:, 4], houses[:, 1:4]), ridge=0.5)
    assert critical_lambda(problem) == pytest.approx(81.73, abs=0.01)
