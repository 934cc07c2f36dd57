"""Lambda as Hallac, Leskovec and Boyd chose it: the point of the path with the least test error."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.client import Service, Spec

# The test error of a job's address at a step.
Error = Callable[[str, int], float]


class Point(NamedTuple):
    error: float
    lam: float


def sweep(service: Service, spec: Spec, lambdas: str | list[float], error: Error) -> list[Point]:
    job = service.fit(spec | {"lambda": lambdas})
    steps = service.table(f"{job}/path").select("step", "lambda")
    return [Point(error(job, step), lam) for step, lam in steps.iter_rows()]


def refine(service: Service, spec: Spec, points: list[Point], error: Error, n_points: int) -> Point:
    """The best point, after trying `n_points` more between its two neighbors."""
    lambdas = [point.lam for point in points if point.lam > 0]
    best = int(np.searchsorted(lambdas, min(points).lam))
    low, high = lambdas[max(best - 1, 0)], lambdas[min(best + 1, len(lambdas) - 1)]
    return min(points + sweep(service, spec, np.geomspace(low, high, n_points + 2)[1:-1].tolist(), error))
