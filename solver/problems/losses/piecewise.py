"""Losses that are quadratic near the target, or have a kink there, and linear beyond."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats
from solver.kernels.pointers import Pointer
from solver.problems.costs.row_table import RowTable
from solver.problems.losses.base import Loss
from solver.problems.rows import NodeProblem

# Of a typical residual.
_ROUNDED_SHARE = 0.3


class Pieces(NamedTuple):
    """The loss is the most of `u (z - y) - rounding u^2 / 2`, for `u - tilt y` from `low` to `high`."""

    low: float
    high: float
    rounding: float = 0.0
    tilt: float = 0.0


class Piecewise(Loss):
    is_least_at_target = True
    newton_rounds = 2

    @property
    @abstractmethod
    def pieces(self) -> Pieces: ...

    def origin(self, problem: NodeProblem) -> Floats:
        origin = super().origin(problem)
        if not (problem.group or problem.bounds is not None or self.pieces.tilt):
            origin[problem.rows.n_features :] = _offset(problem.rows.net_target)
        return origin

    def encoded_value(self, z: Floats, target: Floats) -> Floats:
        rounding, misfit = self.pieces.rounding, z - target
        slope = self._slope(misfit, target)
        value: Floats = (slope * (misfit - rounding / 2 * slope)).sum(axis=1)
        return value

    def step(self) -> Callable[..., None]:
        return _step

    def constants(self, target: Floats) -> Floats:
        # At a kink, the slope over the targets' spread stands in for the curvature.
        low, high, rounding, tilt = self.pieces
        spread = 1.0 if tilt else float(np.abs(target - target.mean(axis=0)).mean()) or 1.0
        return np.array([*self.pieces, 1 / (rounding + 2 * spread / (high - low))])

    def fenchel_gap(self, z: Floats, table: RowTable) -> Floats:
        tangent = table.dual * (z - table.target - self.pieces.rounding / 2 * table.dual)
        gap: Floats = self.encoded_value(z, table.target) - tangent.sum(axis=1)
        if not self.is_smooth and (table.block > 1 or table.offset.any()):
            # A prediction that is a sum has been rounded, which may hide its distance from the kink.
            blur = np.spacing(np.abs(z))
            gap += (self.pieces.high - self.pieces.low) * (blur * (np.abs(z - table.target) <= blur)).sum(
                axis=1
            )
        return gap

    def curvature(self, table: RowTable) -> Floats:
        return np.full(len(table.target), table.constants[-1])

    @property
    def is_smooth(self) -> bool:
        return self.pieces.rounding > 0

    def model_curvature(self, z: Floats, table: RowTable) -> Floats:
        """Beyond the quadratic piece, a part of the curvature that would lead back to the target."""
        free = np.abs(z - table.target) / self.pieces.rounding
        share = np.where(free <= self.pieces.high, 1.0, 0.25 * self.pieces.high / np.maximum(free, 1e-300))
        curvature: Floats = share.max(axis=1) / self.pieces.rounding
        return curvature

    def newton_terms(self, z: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Huber's loss, linear beyond two typical residuals. A few wild labels would bend every curve."""
        misfit = z - target
        turn = 2 * np.abs(misfit).mean(axis=0) + 1e-300
        weight = turn / np.maximum(np.abs(misfit), turn)
        return weight * misfit, weight

    def gradient_terms(self, z: Floats, target: Floats) -> tuple[Floats, Floats]:
        """The parabola about the target that has the loss's slope. A kink is rounded a little."""
        if self.is_classifier:
            return self.newton_terms(z, target)
        (low, high, rounding, _), misfit = self.pieces, z - target
        rounding = rounding or _ROUNDED_SHARE * float(np.abs(misfit).mean()) / (high - low) or 1.0
        slope = np.clip(misfit / rounding, low, high)
        return slope, np.divide(slope, misfit, np.full_like(z, 1 / rounding), where=misfit != 0)

    def information(self, z: Floats, target: Floats, weight: Floats, n_fitted: int) -> tuple[Floats, Floats]:
        """Rows share one noise. At a kink, the density of residuals there is the curvature (Powell, 1991)."""
        misfit, freedom = z - target, len(z) - n_fitted
        reach = 2 * np.median(np.abs(misfit), axis=0) * len(z) ** -0.2 + 1e-300
        ahead, here, behind = (self._slope(misfit + move, target) for move in (reach, 0.0, -reach))
        curvature = np.average((ahead - behind) / (2 * reach), 0, weight)
        noise = weight @ here**2 / freedom if freedom > 0 else np.nan
        each = weight[:, None, None] * np.eye(z.shape[1])
        return each * curvature, each * noise

    def _slope(self, misfit: Floats, target: Floats) -> Floats:
        rounding = self.pieces.rounding
        return np.clip(
            misfit / rounding if rounding else np.copysign(np.inf, misfit), *self.dual_range(target)
        )

    def room(self, table: RowTable) -> Floats:
        if self.pieces.high == np.inf:
            return self.curvature(table)
        low, high = self.dual_range(table.target)
        room: Floats = np.minimum(table.dual - low, high - table.dual).mean(axis=1)
        return room

    def dual_range(self, target: Floats) -> tuple[Floats | float, Floats | float]:
        low, high, _, tilt = self.pieces
        return (low + tilt * target, high + tilt * target) if tilt else (low, high)


def _step(
    n_outputs: int,
    constants: Pointer,
    target: Pointer,
    score: Pointer,
    softness: float,
    dual: Pointer,
    _point: Pointer,
) -> None:
    low, high, rounding, tilt = constants[0], constants[1], constants[2], constants[3]
    for c in range(n_outputs):
        free = dual[c] + (score[c] - target[c] - rounding * dual[c]) / (softness + rounding)
        dual[c] = min(max(free, low + tilt * target[c]), high + tilt * target[c])


def _offset(targets: Floats) -> Floats:
    """A common offset of each column, if it dwarfs the spread. Subtracting it is then exact (Sterbenz)."""
    low, high = np.array([(column.min(), column.max()) for column in targets.T]).T
    return np.where(high - low <= np.minimum(np.abs(low), np.abs(high)), low, 0.0)
