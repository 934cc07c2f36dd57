"""Each loss beside the squared one, with one value per node."""

from dataclasses import replace

from benchmarks.adapters.netlasso import problem_of
from benchmarks.cases import Case
from benchmarks.figures import Figure, timed
from benchmarks.instance import Instance
from benchmarks.kinds import SCALAR
from solver import solve, warm_up

_LOSSES = ("logistic", "hinge", "poisson", "absolute", "quantile", "huber")
_CASES = [
    Case(SCALAR, "planar", 100_000, 1, 100, 0.3),
    Case(SCALAR, "weighted", 100_000, 1, 5, 0.03),
    Case(SCALAR, "powerlaw", 50_000, 1, 100, 0.1),
]
_REPETITIONS = 3


def _solve(instance: Instance) -> None:
    if not solve(problem_of(instance), instance.lam, threads=1).converged:
        raise RuntimeError(f"{instance.loss} loss did not converge")


def _seconds(instance: Instance) -> float:
    return min(timed(_solve, instance)[1] for _ in range(_REPETITIONS))


def measure(seed: int) -> list[Figure]:
    warm_up()
    figures = []
    for case in _CASES:
        for loss in _LOSSES:
            instance = case._replace(loss=loss).instance(seed)
            squared = _seconds(replace(instance, loss="squared"))
            what = f"`{loss}`, {case.graph}, {case.n_nodes:,} nodes, {case.labeled_percent}% labeled"
            figures.append(Figure(what, _seconds(instance), "s", squared, "squared loss", at_most=2))
    return figures
