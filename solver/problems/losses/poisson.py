import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from solver.arrays import Floats
from solver.errors import ProblemError
from solver.kernels.pointers import Pointer
from solver.problems.costs.row_table import RowTable
from solver.problems.losses.base import Loss
from solver.problems.rows import NodeProblem

_NEWTON_STEPS = 100
# After a Newton step this short, the error is under a hundredth of it.
_SHORT = 0.02
_LEAST_RATE = 1e-15


@dataclass(frozen=True)
class Poisson(Loss):
    """`exp(z) - y z - y + y log y`: half the deviance of counts `y` with mean `exp(z)`."""

    intercept_ridge = 1e-6
    work = 20
    metric = "poisson_deviance"
    is_for_counts = True

    @property
    def is_smooth(self) -> bool:
        return True

    def check(self, problem: NodeProblem) -> None:
        if (target := problem.rows.target).min() < 0:
            at = target.min(axis=1).argmin()
            raise ProblemError(f"target[{at}] is {target.min():g}, but poisson loss needs counts, 0 or more.")

    def response(self, z: Floats) -> Floats:
        """The expected count."""
        with np.errstate(over="ignore"):
            return np.exp(z)

    def error(self, response: Floats, target: Floats) -> Floats:
        return 2 * _divergence(target, np.log(np.maximum(response, _LEAST_RATE)))

    def newton_terms(self, z: Floats, target: Floats) -> tuple[Floats, Floats]:
        rate = self.response(np.minimum(z, np.log1p(target.max()) + 1))
        # Below its count, a rate alone would send Newton's step far beyond it.
        return rate - target, np.maximum(rate, (target - rate) / 3) + _LEAST_RATE

    def information(self, z: Floats, target: Floats, weight: Floats, n_fitted: int) -> tuple[Floats, Floats]:
        """Counts that vary more than Poisson's widen the errors."""
        rate = self.response(z) + _LEAST_RATE
        dispersion = weight @ ((target - rate) ** 2 / rate) / max(len(z) - n_fitted, 1)
        curvature = (weight[:, None] * rate)[:, :, None] * np.eye(z.shape[1])
        return curvature, curvature * np.maximum(dispersion, 1)

    def encoded_value(self, z: Floats, target: Floats) -> Floats:
        return _divergence(target, z)

    def step(self) -> Callable[..., None]:
        return _step

    def fenchel_gap(self, z: Floats, table: RowTable) -> Floats:
        return _divergence(table.dual + table.target, z)

    def curvature(self, table: RowTable) -> Floats:
        rate: Floats = (table.dual + table.target).max(axis=1) + _LEAST_RATE
        return rate

    def dual_range(self, target: Floats) -> tuple[Floats, float]:
        return -target, np.inf

    def dual_at_zero(self, target: Floats) -> Floats:
        return 1 - target

    def intercept_for(self, mean_target: Floats) -> Floats:
        return np.log(np.maximum(mean_target, 1e-3))


def _divergence(count: Floats, z: Floats) -> Floats:
    """Written in `z - log(count)`, which keeps its digits for large counts."""
    with np.errstate(all="ignore"):
        ratio = z - np.log(count)
        each = np.where(count > 1, count * (special.expm1(ratio) - ratio), np.exp(z) - count * (z + 1))
    return np.asarray((each - special.entr(np.where(count > 1, 1.0, count))).sum(axis=1), np.float64)


def _step(
    n_outputs: int,
    _constants: Pointer,
    target: Pointer,
    score: Pointer,
    softness: float,
    dual: Pointer,
    point: Pointer,
) -> None:
    """Newton's method on `z + softness (exp(z) - y - dual) = score`."""
    for c in range(n_outputs):
        z, slope = point[c], dual[c]
        rate = max(slope + target[c], 1e-15 * target[c], 1e-300)
        for _ in range(_NEWTON_STEPS):
            misfit = score[c] - z - softness * (slope - dual[c])
            move = misfit / (1.0 + softness * rate)
            if move > 1.0:
                # The exponential alone would close the misfit by here.
                move = min(move, math.log1p(misfit / (softness * rate)))
            z += move
            rate = max(math.exp(z), 1e-300)
            slope = rate - target[c]
            if abs(move) < _SHORT:
                break
        point[c], dual[c] = z, slope
