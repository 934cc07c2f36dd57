"""Many classes beside the squared fit of their indicators, and Newton's method beside steps."""

import numpy as np

import solver
from benchmarks import graphs
from benchmarks.figures import Figure, timed

N_NODES = 50_000
_WRONG_SHARE, _FEW_LABELS = 0.3, 0.02
# A squared indicator pulls twice as hard as a logit, so it fuses about as much at twice the lambda.
_LAMBDA = 0.45


def measure(seed: int) -> list[Figure]:
    solver.warm_up()
    random = np.random.default_rng(seed)
    edges, region = graphs.planar(random, N_NODES)
    graph, node, figures = solver.Graph(*edges), np.arange(N_NODES), []
    for count in (3, 6, 10):
        is_wrong = random.random(N_NODES) < _WRONG_SHARE
        label = np.where(is_wrong, random.integers(count, size=N_NODES), region % count)
        classes = solver.Problem(graph, solver.Rows(node, label), solver.Logistic(count))
        indicators = solver.Problem(graph, solver.Rows(node, np.eye(count)[label]))
        ours, squared = _seconds(classes, _LAMBDA), _seconds(indicators, 2 * _LAMBDA)
        figures.append(Figure(f"{count} classes", ours, "s", squared, "the squared fit", at_most=2))
    few = node[random.random(N_NODES) < _FEW_LABELS]
    for name, loss in (("squared", solver.Squared()), ("two classes", solver.Logistic())):
        smooth = solver.Problem(graph, solver.Rows(few, region[few] % 2), loss, solver.Laplacian())
        ours, steps = _seconds(smooth, 0.1), _seconds(smooth, 0.1, "primal_dual")
        figures.append(Figure(f"`laplacian`, {name}, 2% labeled", ours, "s", steps, "`primal_dual`"))
    return figures


def _seconds(problem: solver.Problem, lam: float, method: str = "auto") -> float:
    """The quicker of two solves, the second of which finds the graph laid out."""
    runs = [timed(solver.solve, problem, lam, method=method, threads=1) for _ in range(2)]
    if not all(solution.converged for solution, _ in runs):
        raise RuntimeError(f"{type(problem.loss).__name__} did not reach its tolerance.")
    return min(seconds for _, seconds in runs)
