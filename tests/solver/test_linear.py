"""Newton's method under `laplacian`, and steps on a loss's expansion."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

import solver
from solver.arrays import pad
from solver.methods.newton import Unclustered
from solver.problems.costs.base import apply_prox
from solver.problems.costs.expansion import Expansion
from solver.problems.losses import Huber, Logistic, Loss, Poisson
from solver.problems.penalties import L2, Elastic, Laplacian, Penalty

SIDE = 16
_NODES = np.arange(SIDE**2).reshape(SIDE, SIDE)
_SOURCE, _TARGET = np.append(_NODES[:-1], _NODES[:, :-1]), np.append(_NODES[1:], _NODES[:, 1:])
GRID = solver.Graph(SIDE**2, _SOURCE, _TARGET, np.random.default_rng(0).lognormal(size=len(_SOURCE)))


def classes(loss: Loss, n_values: int, penalty: Penalty, n_rows: int = 150) -> solver.Problem:
    random = np.random.default_rng(1)
    node = random.integers(SIDE**2, size=n_rows)
    target = np.where(
        random.random(n_rows) < 0.3, random.integers(n_values, size=n_rows), node * n_values // SIDE**2
    )
    offset = 0.3 * random.normal(size=(n_rows, loss.encode(target[:1, None]).shape[1]))
    return solver.Problem(GRID, solver.Rows(node, target, None, offset), loss, penalty)


def assert_proofs_agree(one: solver.Solution, other: solver.Solution) -> None:
    for proven, rival in ((one, other), (other, one)):
        assert proven.converged
        assert proven.gap is not None
        assert proven.objective * (1 - proven.gap) <= rival.objective * (1 + 1e-12)


@pytest.mark.parametrize("n_targets", [1, 2, 5])
@pytest.mark.parametrize("lam", [1e-4, 1.0, 1e3])
def test_the_squared_loss_gives_the_solution_of_its_linear_system(n_targets: int, lam: float) -> None:
    node = np.arange(0, SIDE**2, 7)
    target = np.random.default_rng(2).normal(size=(len(node), n_targets))
    problem = solver.Problem(GRID, solver.Rows(node, target), penalty=Laplacian())
    solution = solver.solve(problem, lam, tolerance=1e-10)
    weights = sparse.coo_array((GRID.weight, (GRID.source, GRID.target)), (SIDE**2, SIDE**2))
    rows = sparse.eye_array(SIDE**2).tocsr()[node]
    system = rows.T @ rows + lam * sparse.csgraph.laplacian(weights + weights.T)
    exact = spsolve(system.tocsc(), rows.T @ target).reshape(solution.x.shape)
    assert (solution.method, solution.converged) == ("newton", True)
    assert solution.iterations < 80
    np.testing.assert_allclose(solution.x, exact, atol=1e-4)


@pytest.mark.parametrize(
    ("loss", "n_values"), [(Logistic(2), 2), (Logistic(5), 5), (Poisson(), 9), (Huber(1.0), 9)]
)
@pytest.mark.parametrize("lam", [0.01, 3.0])
def test_smooth_losses_reach_the_optimum_of_the_steps(loss: Loss, n_values: int, lam: float) -> None:
    problem = classes(loss, n_values, Laplacian())
    solution, steps = solver.solve(problem, lam), solver.solve(problem, lam, method="primal_dual")
    assert (solution.method, steps.method) == ("newton", "primal_dual")
    assert_proofs_agree(solution, steps)


@pytest.mark.parametrize("penalty", [L2(), Elastic(0.5)])
@pytest.mark.parametrize("n_classes", [3, 6])
def test_steps_on_the_expansion_reach_the_optimum_of_admm(penalty: Penalty, n_classes: int) -> None:
    problem = classes(Logistic(n_classes), n_classes, penalty, 400)
    assert_proofs_agree(solver.solve(problem, 0.4), solver.solve(problem, 0.4, method="admm"))


def test_the_proximal_step_of_a_softmax_expansion_is_stationary() -> None:
    problem, random = classes(Logistic(3), 3, L2()), np.random.default_rng(3)
    anchor, given = (pad(random.normal(size=(SIDE**2, 3))) for _ in range(2))
    model, weight = Expansion.of(problem.cost.fork(anchor), anchor), random.lognormal(size=SIDE**2)
    x = given.copy()
    apply_prox(model.proximal(weight), x)
    np.testing.assert_allclose(model.residual(x, weight[:, None] * x), given, atol=1e-10)


@pytest.mark.parametrize("lam", [1e-9, 0.1])
def test_a_trial_feels_fusion_even_where_the_edge_term_is_tiny(lam: float) -> None:
    problem = classes(Logistic(3), 3, Elastic(5.0), 12)
    exact = solver.solve(problem, lam, tolerance=1e-9)
    trial = solver.solve(problem.with_penalty(Unclustered(5.0)), lam, tolerance=1e-3)
    smooth = solver.solve(problem.with_penalty(Laplacian()), lam)
    assert_proofs_agree(trial, exact)
    assert np.abs(trial.x - exact.x).mean() < 0.5 * np.abs(smooth.x - exact.x).mean()


def test_a_cancelled_solve_returns_an_honest_gap() -> None:
    problem = classes(Logistic(3), 3, Laplacian())
    cancelled = solver.solve(problem, 0.1, callback=lambda _: True)
    assert cancelled.stop_reason is solver.StopReason.cancelled
    assert cancelled.gap is not None
    assert cancelled.objective * (1 - cancelled.gap) <= solver.solve(problem, 0.1).objective
