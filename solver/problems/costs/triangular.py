"""Least-squares rows per node, kept as triangular factors.

A node keeps at most as many rows as it has parameters, and no more than it was given, so memory
never exceeds that of the feature matrix. The intercept is eliminated first: a node's first row is its
scaled mean row, and the others are centered.
"""

from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Indices, Ints
from solver.kernels.jit import inline, kernel

_ROUNDING = 4e-15
# Relative curvature given to directions that the rows leave free.
_FAINT = 1e-14


class Factors(NamedTuple):
    """Node `i` has `|rows[k] . x - targets[k]|^2 / 2` for `k` from `starts[i]` to `starts[i + 1]`."""

    starts: Indices
    rows: Floats
    targets: Floats
    # The intercept's column; the slopes come before it and the padding after.
    intercept: int


@inline
def _pivot(rank: int, intercept: int) -> int:
    return intercept if rank == 0 else rank - 1


@inline
def _rotate_in(
    rows: Floats, targets: Floats, first: int, rank: int, intercept: int, row: Floats, target: float
) -> float:
    """Eliminate `row` against `rank` triangular rows by Givens rotations; return what is left of `target`."""
    for step in range(rank):
        k, column = np.uint32(first + step), np.uint32(_pivot(step, intercept))
        if row[column] == 0.0:
            continue
        scale = 1.0 / np.sqrt(rows[k, column] ** 2 + row[column] ** 2)
        cos, sin = rows[k, column] * scale, row[column] * scale
        for j in range(len(row)):
            kept, given = cos * row[j], sin * rows[k, j]
            rows[k, j] = cos * rows[k, j] + sin * row[j]
            # What cancels to rounding is a constant or repeated column, and must not pass for data.
            row[j] = kept - given if abs(kept - given) > _ROUNDING * abs(kept) else 0.0
        row[column] = 0.0
        targets[k], target = cos * targets[k] + sin * target, cos * target - sin * targets[k]
    return target


@kernel
def triangularize(
    rows: Floats, targets: Floats, intercept: int, node: Ints, n_nodes: int
) -> tuple[Factors, float]:
    """The factors of `rows`, each owned by `node`, and the constant that no parameters can fit."""
    rank = np.zeros(n_nodes, np.uint32)
    for i in node:
        rank[i] = min(rank[i] + 1, intercept + 1)
    starts = np.zeros(n_nodes + 1, np.uint32)
    for i in range(n_nodes):
        starts[i + 1] = starts[i] + rank[i]
        rank[i] = 0
    new_rows, new_targets = np.empty((starts[-1], rows.shape[1])), np.empty(starts[-1])
    row = np.empty(rows.shape[1])
    constant = 0.0
    for r in range(len(node)):
        i = np.uint32(node[r])
        for j in range(len(row)):
            row[j] = rows[r, j]
        left = _rotate_in(new_rows, new_targets, starts[i], rank[i], intercept, row, targets[r])
        k = starts[i] + rank[i]
        if k < starts[i + 1]:
            for j in range(len(row)):
                new_rows[k, j] = row[j]
            new_targets[k] = left
            rank[i] += 1
        else:
            constant += left * left / 2
    return Factors(starts, new_rows, new_targets, intercept), constant


@kernel
def solve_normal(factors: Factors, ridge: Floats, linear: Floats, fitted: float) -> Floats:
    """Per node, the minimizer of `|R x - fitted * t|^2 / 2 + ridge |slopes|^2 / 2 + linear . x`.

    A direction that neither the rows nor the ridge fix stays near zero.
    """
    starts, rows, targets, intercept = factors
    size, width = intercept + 1, rows.shape[1]
    x = np.zeros((len(ridge), width))
    square, side, row = np.empty((size, width)), np.empty(size), np.empty(width)
    faint, forward = np.empty(size), np.empty(size)
    for i in range(len(ridge)):
        rank = starts[i + 1] - starts[i]
        if rank == 0:
            continue
        for j in range(size):
            faint[j] = 0.0
        for k in range(size):
            side[k] = fitted * targets[starts[i] + k] if k < rank else 0.0
            for j in range(width):
                square[k, j] = rows[starts[i] + k, j] if k < rank else 0.0
            for j in range(size):
                faint[j] += _FAINT * square[k, j] ** 2
        for column in range(intercept):
            for j in range(width):
                row[j] = 0.0
            row[column] = np.sqrt(max(ridge[i], faint[column]))
            _rotate_in(square, side, 0, size, intercept, row, 0.0)
        for k in range(size):
            column = _pivot(k, intercept)
            rest = linear[i, column]
            for earlier in range(k):
                rest -= square[earlier, column] * forward[earlier]
            forward[k] = rest / square[k, column] if square[k, column] != 0 else 0.0
        for k in range(size - 1, -1, -1):
            column, rest = _pivot(k, intercept), side[k] - forward[k]
            for j in range(size):
                rest -= square[k, j] * x[i, j]
            x[i, column] = rest / square[k, column] if square[k, column] != 0 else 0.0
    return x


@kernel
def whiten(factors: Factors, inverse: Floats) -> Factors:
    """`L^-1 (R, t)`, where `L L' = I + R diag(inverse) R'`: Woodbury's identity, ready to apply.

    This is Gram-Schmidt on the rows of `[R diag(inverse)^(1/2), I]`, which does not square the condition.
    """
    starts, rows, targets = factors.starts, factors.rows.copy(), factors.targets.copy()
    size, width = factors.intercept + 1, rows.shape[1]
    tail = np.empty((size, size))
    for i in range(len(starts) - 1):
        first = starts[i]
        for k in range(starts[i + 1] - first):
            at = np.uint32(first + k)
            for j in range(k):
                tail[k, j] = 0.0
            for earlier in range(k):
                other, overlap = np.uint32(first + earlier), 0.0
                for j in range(width):
                    overlap += rows[at, j] * inverse[i, j] * rows[other, j]
                for j in range(earlier + 1):
                    overlap += tail[k, j] * tail[earlier, j]
                for j in range(width):
                    rows[at, j] -= overlap * rows[other, j]
                for j in range(earlier + 1):
                    tail[k, j] -= overlap * tail[earlier, j]
                targets[at] -= overlap * targets[other]
            tail[k, k], squares = 1.0, 0.0
            for j in range(width):
                squares += rows[at, j] ** 2 * inverse[i, j]
            for j in range(k + 1):
                squares += tail[k, j] ** 2
            scale = 1.0 / np.sqrt(squares)
            for j in range(width):
                rows[at, j] *= scale
            for j in range(k + 1):
                tail[k, j] *= scale
            targets[at] *= scale
    return Factors(starts, rows, targets, factors.intercept)
