import numpy as np
import pytest

from solver import METHODS, Graph, Laplacian, NeighborIndex, Neighbors, Problem, Rows, solve
from tests.solver.oracle import optimum
from tests.solver.problems import SHAPES, chain, random_graph, random_problem

every_method = pytest.mark.parametrize("method", METHODS[1:])


@every_method
def test_a_component_without_labels_has_no_prediction(method):
    solution = solve(Problem(Graph(4, [0, 2], [1, 3]), Rows([0], [7.0])), 1.0, method=method)
    assert np.array_equal(solution.x[:, 0], [7, 7, np.nan, np.nan], equal_nan=True)
    assert solution.clusters.tolist() == [0, 0, -1, -1]


@every_method
def test_a_labeled_node_without_edges_has_its_own_fit_and_cluster(method):
    solution = solve(Problem(Graph(3, [0], [1]), Rows([0, 1, 2, 2], [0, 1, 4, 6])), 0.2, method=method)
    assert solution.x[:, 0] == pytest.approx([0.1, 0.9, 5.0], abs=1e-4)
    assert solution.clusters.tolist() == [0, 1, 2]


@every_method
@pytest.mark.parametrize(("lam", "low", "high"), [(0.1, 0.05, 0.95), (0.0, 0.0, 1.0)])
def test_nodes_between_two_labels_take_the_midpoint_of_their_range(lam, low, high, method):
    solution = solve(Problem(chain(4), Rows([0, 3], [0, 1])), lam, method=method)
    assert solution.x[:, 0] == pytest.approx([low, 0.5, 0.5, high], abs=1e-14)
    assert solution.low == pytest.approx([low, low, low, high], abs=1e-14)
    assert solution.high == pytest.approx([low, high, high, high], abs=1e-14)
    assert solution.clusters.tolist() == [1, 0, 0, 2]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("factor", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_units_change_neither_the_clusters_nor_the_work(shape, factor, shift):
    problem, _ = random_problem(shape, "plain", 0, n_nodes=300)
    rows = problem.rows
    moved = Rows(rows.node, factor * rows.target + shift, rows.features)
    plain = solve(problem, 0.5)
    other = solve(
        Problem(problem.graph, moved, ridge=problem.ridge, loss_weight=problem.loss_weight), 0.5 * factor
    )
    assert other.converged
    assert np.array_equal(other.clusters, plain.clusters)
    assert other.iterations <= 2 * plain.iterations


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_weights_across_eighteen_decades(shape, seed):
    problem, _ = random_problem(shape, "plain", seed, n_nodes=500)
    graph = random_graph(np.random.default_rng(seed), 500, decades=9)
    assert solve(Problem(graph, problem.rows, ridge=0.01), 1.0, time_limit=20).converged


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize(("kind", "n_nodes", "lam"), [("hub", 100_001, 1.5), ("chain", 1_000_000, 20.0)])
def test_a_large_hub_and_a_long_chain(kind, n_nodes, lam, width):
    random = np.random.default_rng(0)
    leaves = np.arange(1, n_nodes)
    graph = chain(n_nodes) if kind == "chain" else Graph(n_nodes, np.zeros_like(leaves), leaves)
    labeled = leaves[::3]
    solution = solve(
        Problem(graph, Rows(labeled, random.normal(size=(len(labeled), width)))), lam, time_limit=60
    )
    assert solution.converged
    assert 1 < solution.n_clusters < n_nodes


@every_method
@pytest.mark.parametrize("labeled", [[3], [0, 4, 9]])
def test_equal_labels_are_returned_exactly(labeled, method):
    solution = solve(Problem(chain(10), Rows(labeled, np.full(len(labeled), 0.1))), 0.01, method=method)
    assert (solution.x == 0.1).all()
    assert (solution.objective, solution.gap, solution.iterations, solution.n_clusters) == (0, 0, 0, 1)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_huge_lambda_gives_consensus_without_iterating(shape):
    problem, _ = random_problem(shape, "disconnected", 0)
    solution = solve(problem, 1e12)
    assert solution.iterations == 0
    assert solution.gap < 1e-12
    assert solution.objective == pytest.approx(optimum(problem, 1e4), rel=1e-7)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_lambda_zero_fits_each_node_alone(shape, seed):
    problem, _ = random_problem(shape, "plain", seed)
    solution = solve(problem, 0.0)
    assert solution.converged
    assert solution.objective == pytest.approx(optimum(problem, 0.0), rel=1e-8, abs=1e-12)


@pytest.mark.parametrize("width", [1, 2])
def test_at_lambda_zero_unlabeled_nodes_take_the_limit_from_above(width):
    problem = Problem(chain(4, [3.0, 2.0, 1.0]), Rows([0, 3], np.outer([0.1, 0.7], np.ones(width))))
    solution = solve(problem, 0.0)
    assert solution.x[:, 0].tolist() == [0.1, 0.1, 0.1, 0.7]
    assert (solution.objective, solution.gap, solution.n_clusters) == (0, 0, 2)


@pytest.mark.parametrize("ridge", [0.0, 0.01])
def test_constant_and_repeated_columns_give_a_finite_fit(ridge):
    problem, lam = random_problem("regression", "plain", 0)
    rows = problem.rows
    columns = [
        rows.features,
        rows.features[:, :1],
        np.full((len(rows.node), 1), 3.0),
        rows.node[:, None] < 30,
    ]
    problem = Problem(problem.graph, Rows(rows.node, rows.target, np.hstack(columns)), ridge=ridge)
    solution = solve(problem, lam, time_limit=20)
    assert solution.converged
    assert np.nanmax(np.abs(solution.x)) < 100
    assert solution.objective == pytest.approx(optimum(problem, lam), rel=2e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_order_of_rows_and_edges_does_not_matter(shape):
    problem, lam = random_problem(shape, "plain", 1, loss_weight=1.0)
    graph, rows, random = problem.graph, problem.rows, np.random.default_rng(0)
    e, r = random.permutation(graph.n_edges), random.permutation(len(rows.node))
    shuffled = Problem(
        Graph(graph.n_nodes, graph.target[e], graph.source[e], graph.weight[e]),
        Rows(rows.node[r], rows.target[r], None if rows.features is None else rows.features[r]),
        ridge=problem.ridge,
    )
    assert solve(shuffled, lam).objective == pytest.approx(solve(problem, lam).objective, rel=1e-6)


def test_smoothing_crosses_streets_without_labels():
    random = np.random.default_rng(0)
    streets = (
        random.uniform(0, 60, (60, 1, 2)) + random.normal(size=(60, 1, 2)) * np.linspace(0, 9, 80)[:, None]
    )
    points = streets.reshape(-1, 2) + random.normal(scale=0.02, size=(4800, 2))
    graph = Neighbors.of(NeighborIndex(points), 10).joined().graph()
    labeled = np.flatnonzero((points // 25).sum(axis=1) % 2 == 0)
    labels = np.sin(points[labeled, 0] / 9) + random.normal(size=len(labeled))
    problem = Problem(graph, Rows(labeled, labels), penalty=Laplacian())
    solution = solve(problem, 0.1, callback=lambda progress: progress.iterations > 5000)
    assert solution.gap <= 1e-6
