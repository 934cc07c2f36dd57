"""Every loss with every convex penalty, node term and method."""

import itertools

import numpy as np
import pytest

import solver
from solver import Graph, Problem, ProblemError, Rows, solve
from tests.solver.oracle import objective_at, optimum
from tests.solver.problems import LOSSES, TERMS, chain, problem_with

PENALTIES = ["l2", "l1", "laplacian", "elastic"]
SHAPES = [(terms, 3) for terms in TERMS] + [(terms, 0) for terms in ("ridge", "group", "bounds", "all")]


def assert_proven(problem, lam, solution, best, tolerance):
    objective = objective_at(problem, lam, solution.x)
    low, high = problem.bounds or (-np.inf, np.inf)
    assert solution.converged
    assert low <= np.nanmin(solution.x) <= np.nanmax(solution.x) <= high
    assert solution.objective == pytest.approx(objective, rel=1e-9, abs=1e-13)
    assert objective - best - 1e-10 <= solution.gap * objective
    assert solution.gap <= tolerance


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("half", [0, pytest.param(1, marks=pytest.mark.thorough)])
def test_matches_the_oracle_or_is_refused(loss, penalty, half):
    for seed, (terms, n_features) in enumerate(SHAPES, PENALTIES.index(penalty)):
        if seed % 2 != half:
            continue
        if (loss, terms) == ("softmax", "none"):
            with pytest.raises(ProblemError, match="nothing holds the slopes"):
                problem_with(loss, penalty, terms, n_features, seed)
            continue
        problem, lam = problem_with(loss, penalty, terms, n_features, seed)
        best = optimum(problem, lam)
        for method, tolerance in itertools.product(solver.METHODS[1:], (1e-2, 1e-6)):
            is_plain = len(problem.origin) == 1 and not problem.has_kinks and penalty in ("l2", "l1")
            if method == "cuts" and not is_plain:
                with pytest.raises(ProblemError, match="The method cuts needs"):
                    solver.choose_method(method, problem)
            else:
                solution = solve(problem, lam, method=method, tolerance=tolerance, time_limit=60)
                assert_proven(problem, lam, solution, best, tolerance)


@pytest.mark.thorough
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", LOSSES)
def test_the_ends_of_the_path_and_warm_starts(loss, penalty):
    problem, lam = problem_with(loss, penalty, "ridge", 2, seed=2)
    assert_proven(problem, 0, solve(problem, 0), optimum(problem, 0), 1e-6)
    consensus = solve(problem, 1e12)
    assert consensus.converged
    assert consensus.objective == pytest.approx(
        optimum(problem, 1e3), rel=1e-2 if penalty == "laplacian" else 3e-6
    )
    best = optimum(problem, lam)
    twin, _ = problem_with(loss, penalty, "ridge", 2, seed=2)
    for start in (consensus, solve(problem, 2 * lam), solve(twin, lam / 2)):
        assert_proven(problem, lam, solve(problem, lam, warm_start=start), best, 1e-6)


@pytest.mark.parametrize("fusion", [1e-6, 0.03, 30.0])
@pytest.mark.parametrize(("loss", "n_features"), [("squared", 0), ("squared", 2), ("softmax", 0)])
def test_elastic_with_any_fusion(loss, n_features, fusion):
    problem, lam = problem_with(loss, "elastic", "ridge", n_features, seed=0, n_nodes=80)
    problem = problem.with_penalty(solver.Elastic(fusion))
    assert_proven(problem, lam, solve(problem, lam), optimum(problem, lam), 1e-6)


def test_elastic_fuses_small_differences_and_shrinks_large_ones():
    problem = Problem(
        Graph(4, [0, 2], [1, 3]), Rows(np.arange(4), [0, 0.4, 0, 6.5]), penalty=solver.Elastic(0.5)
    )
    solution = solve(problem, 1.0, tolerance=1e-12)
    assert solution.clusters.tolist() == [0, 0, 1, 2]
    assert solution.x[:, 0] == pytest.approx([0.2, 0.2, 2.25, 4.25], abs=1e-5)
    with pytest.raises(ProblemError, match="fusion is 0"):
        solver.Elastic(0)


def test_absolute_loss_on_a_random_walk():
    walk = np.random.default_rng(0).normal(size=500).cumsum()
    problem = Problem(chain(500), Rows(np.arange(500), walk), solver.Absolute())
    assert_proven(problem, 10, solve(problem, 10), optimum(problem, 10), 1e-6)


@pytest.mark.parametrize("n_features", [0, 2])
@pytest.mark.parametrize("loss", ["hinge", "logistic", "softmax", "poisson"])
def test_a_component_or_a_node_with_one_class_has_a_finite_fit(loss, n_features):
    graph = Graph(7, [0, 1, 3, 4], [1, 2, 4, 5])
    node, target = np.repeat([0, 2, 3, 5, 6], 3), np.repeat([0, 0, 0, 1, 1], 3)
    rows = Rows(node, target, np.random.default_rng(0).normal(size=(15, n_features)))
    problem = Problem(graph, rows, LOSSES[loss], ridge=0.01)
    solution = solve(problem, 0.5)
    assert np.abs(solution.x).max() < 20
    assert_proven(problem, 0.5, solution, optimum(problem, 0.5), 1e-6)


@pytest.mark.parametrize("n_features", [0, 2])
@pytest.mark.parametrize("loss", ["absolute", "huber", "quantile", "hinge"])
def test_equal_labels_are_fitted_exactly_and_at_once(loss, n_features):
    value = 1.0 if loss == "hinge" else 0.1
    rows = Rows([0, 3, 3, 9], np.full(4, value), np.random.default_rng(0).normal(size=(4, n_features)))
    solution = solve(Problem(chain(10), rows, LOSSES[loss], ridge=0.01), 1.0)
    assert (solution.objective, solution.gap, solution.iterations) == (0, 0, 0)
    assert (solution.x[:, -1] == value).all()


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_absolute_loss_does_not_depend_on_the_units(scale, shift):
    random = np.random.default_rng(1)
    target = np.round(random.normal(size=200).cumsum(), 3)
    plain, moved = (
        solve(Problem(chain(200), Rows(np.arange(200), labels), solver.Absolute()), 2.7)
        for labels in (target, scale * target + shift)
    )
    assert moved.converged
    assert moved.objective == pytest.approx(scale * plain.objective, rel=1e-5)
    assert moved.iterations <= 2 * plain.iterations


def test_terms_give_exact_zeros_and_bounds_also_on_unlabeled_nodes():
    random = np.random.default_rng(0)
    node, features = np.repeat(np.arange(0, 40, 2), 10), random.normal(size=(200, 2))
    rows = Rows(node, 3 * features[:, 0] + 0.1 * random.normal(size=200), features)
    x = solve(Problem(chain(40), rows, l1=8.0, bounds=(-2, 2)), 60.0).x
    assert (x[:, :2] == [2, 0]).all()
    assert not solve(Problem(chain(40), rows, group=500.0), 1.0).x.any()


def test_the_l1_penalty_fuses_each_parameter_on_its_own():
    target = np.column_stack([np.arange(20) // 10, np.arange(20) // 5 % 2]) * 10.0
    x = solve(Problem(chain(20), Rows(np.arange(20), target), penalty=solver.L1()), 1.0).x
    assert np.count_nonzero(np.diff(x, axis=0), axis=0).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": solver.Poisson()}, r"target\[1\] is -2"),
        ({"loss": solver.Hinge()}, "classes are numbered 0 to 1"),
        ({"loss": solver.Logistic(3)}, "classes are numbered 0 to 2"),
        ({"bounds": (1, 0)}, "low at most high"),
        ({"group": -1}, "group is -1"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ProblemError, match=message):
        Problem(chain(2), Rows([0, 1], [1, -2]), **options)


@pytest.mark.parametrize("loss", ["squared", "absolute", "huber", "quantile", "hinge"])
def test_local_fits_that_interpolate_without_a_ridge_converge(loss):
    random = np.random.default_rng(0)
    rows = Rows(np.arange(60) // 2, random.integers(2, size=60), random.normal(size=(60, 3)))
    solution = solve(Problem(chain(30), rows, LOSSES[loss]), 0)
    assert solution.converged
    assert solution.objective < 1e-12


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_an_objective_that_is_only_rounding_counts_as_zero(loss):
    target, feature, offset = np.random.default_rng(0).normal(size=(3, 60))
    rows = Rows(np.arange(60), target, feature, offset)
    solution = solve(Problem(Graph(60, [], []), rows, LOSSES[loss], ridge=0.01, l1=1), 0.5)
    assert solution.converged
    assert solution.x[:, 1] == pytest.approx(target - offset, abs=1e-12)


def test_large_counts_with_features():
    random = np.random.default_rng(0)
    features = 0.4 * random.normal(size=(160, 3))
    counts = random.poisson(np.exp(12 + features[:, 0] + (np.arange(160) > 80)))
    problem = Problem(chain(160), Rows(np.arange(160), counts, features), solver.Poisson(), ridge=1.0)
    solution = solve(problem, np.exp(12))
    assert solution.converged
    assert solution.x[:, 0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("lam", [0.1, 10])
def test_a_feature_in_the_thousands(lam):
    random = np.random.default_rng(0)
    size = random.uniform(600, 3600, (40, 1))
    rows = Rows(np.arange(40), size[:, 0] / 2000 + (np.arange(40) > 20) + 0.2 * random.normal(size=40), size)
    problem = Problem(chain(40), rows, ridge=0.01)
    assert_proven(problem, lam, solve(problem, lam), optimum(problem, lam), 1e-6)
