"""The labeled rows, and quick regressions on groups of them by reweighted least squares."""

from dataclasses import dataclass, replace

import numpy as np

from solver.arrays import Flags, Floats, Indices, Ints
from solver.kernels.jit import inline, kernel
from solver.problems.losses import Loss, Squared

_REWEIGHTINGS = 4


@dataclass(frozen=True)
class Labels:
    """Coefficients have the shape (group, output, column of `design`)."""

    loss: Loss
    node: Ints
    # Standardized features, then 1.
    design: Floats
    target: Floats
    offset: Floats
    # With a mean of 1.
    weight: Floats

    @property
    def is_quadratic(self) -> bool:
        return isinstance(self.loss, Squared)

    def take(self, rows: Flags) -> Labels:
        arrays = ("node", "design", "target", "offset", "weight")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def zeros(self, n_groups: int) -> Floats:
        return np.zeros((n_groups, self.offset.shape[1], self.design.shape[1]))

    def scores(self, coefficients: Floats, group: Ints) -> Floats:
        """`group` has an entry for each node."""
        return _scores(self.design, self.offset, coefficients, group.take(self.node))

    def losses(self, coefficients: Floats, group: Ints) -> Floats:
        return self.weight * self.loss.value(self.scores(coefficients, group), self.target)

    def errors(self, coefficients: Floats, group: Ints) -> Floats:
        return self.weight * self.loss.error(
            self.loss.response(self.scores(coefficients, group)), self.target
        )

    def moments(self, coefficients: Floats, group: Ints) -> Floats:
        """For each group, the normal equations of a step from `coefficients`, with the right sides last."""
        z = self.scores(coefficients, group)
        slope, curvature = self.loss.gradient_terms(z, self.loss.encode(self.target))
        # One curvature for all outputs lets them share a matrix.
        curvature = curvature.max(axis=1)
        response = z - self.offset - slope / curvature[:, None]
        return _moments(
            self.design, response, self.weight * curvature, group.take(self.node), len(coefficients)
        )

    def fit(self, coefficients: Floats, group: Ints, ridge: float) -> tuple[Floats, Floats]:
        """Better coefficients, and the moments that they solve."""
        for _ in range(1 if self.is_quadratic else _REWEIGHTINGS):
            moments = self.moments(coefficients, group)
            coefficients = solve_moments(moments, ridge)
        return coefficients, moments

    def overall_fit(self) -> tuple[Floats, float]:
        """One regression for all rows, and the curvature of a typical row."""
        coefficients = self.zeros(1)
        level = np.average(self.loss.encode(self.target), 0, self.weight, keepdims=True)
        coefficients[0, :, -1] = self.loss.intercept_for(level) - self.offset.mean(axis=0)
        coefficients, moments = self.fit(coefficients, self.one_group(), 0.0)
        return coefficients, float(moments[0, self.design.shape[1] - 1, -1]) / len(self.node)

    def beyond(self, overall: Floats) -> Labels:
        """With one regression for all rows in the offset."""
        return replace(self, offset=self.scores(overall, self.one_group()))

    def one_group(self) -> Ints:
        return np.zeros(self.node.max() + 1, np.int32)


@kernel
def _scores(design: Floats, offset: Floats, coefficients: Floats, group: Ints) -> Floats:
    z = offset.copy()
    for row in range(len(z)):
        own = np.uint32(group[row])
        for c in range(z.shape[1]):
            for j in range(design.shape[1]):
                z[row, c] += design[row, j] * coefficients[own, c, j]
    return z


@kernel
def _moments(design: Floats, response: Floats, weight: Floats, group: Ints, n_groups: int) -> Floats:
    width = design.shape[1]
    moments = np.zeros((n_groups, width + response.shape[1], width))
    for row in range(len(design)):
        own = np.uint32(group[row])
        for i in range(moments.shape[1]):
            scale = weight[row] * (design[row, i] if i < width else response[row, i - width])
            for j in range(width):
                moments[own, i, j] += scale * design[row, j]
    return moments


@inline
def _eliminate(moments: Floats, ridge: float) -> float:
    """Cholesky's factor in place, with the right sides carried along. Returns the squares that they explain.

    Slopes have the `ridge`. A column that the others determine is left out.
    """
    height, width = moments.shape
    explained = 0.0
    for j in range(width):
        size = moments[j, j]
        moments[j, j] += (ridge if j < width - 1 else 0.0) + 1e-10 * size
        for i in range(j, height):
            for k in range(j):
                moments[i, j] -= moments[i, k] * moments[j, k]
        scale = 1 / np.sqrt(moments[j, j]) if moments[j, j] > 0 else 0.0
        for i in range(j, height):
            moments[i, j] *= scale
            explained += moments[i, j] ** 2 if i >= width else 0.0
    return explained


@kernel
def solve_moments(moments: Floats, ridge: float) -> Floats:
    n_groups, height, width = moments.shape
    coefficients, factor = np.zeros((n_groups, height - width, width)), np.empty((height, width))
    for group in range(n_groups):
        _add(moments, group, group, 0.0, factor)
        _eliminate(factor, ridge)
        for c in range(height - width):
            for j in range(width - 1, -1, -1):
                rest = factor[width + c, j]
                for k in range(j + 1, width):
                    rest -= factor[k, j] * coefficients[group, c, k]
                coefficients[group, c, j] = rest / factor[j, j] if factor[j, j] > 0 else 0.0
    return coefficients


@kernel
def rise_of_loss(moments: Floats, source: Indices, target: Indices, ridge: float) -> Floats:
    """For each pair of groups, if they had one regression."""
    factor, alone, rise = np.empty(moments.shape[1:]), np.empty(len(moments)), np.empty(len(source))
    for group in range(len(moments)):
        _add(moments, group, group, 0.0, factor)
        alone[group] = _eliminate(factor, ridge)
    for e in range(len(source)):
        _add(moments, source[e], target[e], 1.0, factor)
        rise[e] = (alone[source[e]] + alone[target[e]] - _eliminate(factor, ridge)) / 2
    return rise


@inline
def _add(moments: Floats, one: int, other: int, share: float, summed: Floats) -> None:
    for i in range(summed.shape[0]):
        for j in range(summed.shape[1]):
            summed[i, j] = moments[one, i, j] + share * moments[other, i, j]
