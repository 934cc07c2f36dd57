"""Which pairs of columns are worth a surface."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from solver.arrays import Floats, group_sums
from solver.shared.effects import Effect, SharedEffects
from solver.shared.shapes import Shape, surface

_MOST_PAIRS = 60
_ROWS_PER_PAIR = 100
# In standard deviations of a score without any interaction.
_LEAST_SCORE = 2.5


def promising(
    sides: list[Shape], values: Floats, residual: Floats, check: Callable[[], object]
) -> list[Shape]:
    """Score tests for all pairs at once: do products of two columns' shapes follow the residual?"""
    if len(sides) < 2:
        return []
    blocks = [_orthonormal(side, values) for side in sides]
    shapes = np.hstack(blocks)
    owner = np.repeat(np.arange(len(sides)), [block.shape[1] for block in blocks])
    pair = (owner[:, None] * len(sides) + owner).ravel()
    excess, squares = np.zeros(len(pair)), shapes**2
    for column in residual.T:
        check()
        covariance = shapes.T @ (shapes * column[:, None])
        variance = squares.T @ (squares * (column**2 + np.mean(column**2))[:, None]) / 2
        excess += (covariance**2 / np.maximum(variance, 1e-300) - 1).ravel()
    count = np.bincount(pair, minlength=len(sides) ** 2) * residual.shape[1]
    score = (group_sums(excess, pair, len(count)) / np.sqrt(2 * np.maximum(count, 1))).reshape(len(sides), -1)
    ranked = sorted(combinations(range(len(sides)), 2), key=lambda both: -score[both])
    best = ranked[: min(_MOST_PAIRS, len(values) // _ROWS_PER_PAIR)]
    return [surface(sides[a], sides[b]) for a, b in best if score[a, b] > _LEAST_SCORE]


def _orthonormal(side: Shape, values: Floats) -> Floats:
    [basis] = side.bases
    shapes = SharedEffects((Effect(side.effect.columns, side.effect.axes, basis),), basis.shape[1]).offset(
        values
    )
    shapes -= shapes.mean(axis=0)
    variances, directions = np.linalg.eigh(shapes.T @ shapes)
    kept = variances > 1e-9 * variances[-1]
    orthonormal: Floats = shapes @ (directions[:, kept] / np.sqrt(variances[kept]))
    return orthonormal
