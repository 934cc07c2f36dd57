"""The terms that a labeled node adds beside its rows: ridge, l1, group and bounds."""

from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Ints, pad
from solver.kernels.jit import inline, kernel
from solver.problems.rows import NodeProblem

_ROOT_STEPS = 60


class Terms(NamedTuple):
    """`h(x) = SUM_j (ridge_j x_j^2 / 2 + l1_j |x_j|) + group |x|`, on `size` entries in [low, high]."""

    ridge: Floats
    l1: Floats
    group: float
    low: float
    high: float
    size: int
    has_kinks: bool

    @classmethod
    def of(cls, problem: NodeProblem, n_outputs: int, intercept_ridge: float) -> Terms:
        is_slope = np.tile(np.arange(problem.rows.n_features + 1) < problem.rows.n_features, n_outputs)
        ridge, l1 = pad(
            np.where(is_slope, [[2 * problem.ridge], [problem.l1]], [[2 * intercept_ridge], [0.0]])
        )
        low, high = (-np.inf, np.inf) if problem.bounds is None else problem.bounds
        return cls(ridge, l1, float(problem.group), float(low), float(high), len(is_slope), problem.has_kinks)

    def values(self, x: Floats, count: Floats) -> Floats:
        """For nodes that each stand for `count` labeled ones."""
        squares = x * x
        each: Floats = squares @ (self.ridge / 2)
        if self.has_kinks:
            each += np.abs(x) @ self.l1 + self.group * np.sqrt(squares.sum(axis=1))
        return count * each

    def inverse(self, count: Floats, weight: Floats) -> Floats:
        """The inverse curvature of `count * h + weight |x|^2 / 2`, away from the kinks."""
        return _inverse(self.ridge, count, weight)

    def prox(self, count: Floats, weight: Floats, linear: Floats) -> Floats:
        """Per node, `argmin count * h(x) + weight |x|^2 / 2 - linear . x`."""
        return _prox_all(self, count, self.inverse(count, weight), linear.copy())


@kernel
def _inverse(ridge: Floats, count: Floats, weight: Floats) -> Floats:
    inverse = np.empty((len(count), len(ridge)))
    for i in range(len(count)):
        for j in range(len(ridge)):
            inverse[i, j] = 1.0 / (weight[i] + count[i] * ridge[j])
    return inverse


@kernel
def _prox_all(terms: Terms, count: Floats, inverse: Floats, rows: Floats) -> Floats:
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            rows[i, j] *= inverse[i, j]
        if terms.has_kinks and count[i] > 0:
            shrink(terms, count[i], inverse, rows, i)
    return rows


@inline
def shrink(terms: Terms, count: float, inverse: Floats, rows: Floats, i: int) -> None:
    """Turn row `i` from the proximal point without the kinks into the one with them."""
    low, high, group = terms.low, terms.high, count * terms.group
    pull = longest = 0.0
    for j in range(terms.size):
        threshold = count * terms.l1[j] * inverse[i, j]
        free = rows[i, j] - min(max(rows[i, j], -threshold), threshold)
        boxed = min(max(free, low), high)
        rows[i, j] = free if group > 0 else boxed
        longest += boxed * boxed
        pull += (free / inverse[i, j]) ** 2 if group > 0 and boxed != 0 else 0.0
    if group > 0:
        is_zero = low <= 0 <= high and pull <= group * group
        length = 0.0 if is_zero else _group_length(terms, group, inverse, rows, i, np.sqrt(longest))
        for j in range(terms.size):
            rows[i, j] = min(max(rows[i, j] * length / (length + group * inverse[i, j]), low), high) + 0.0


@inline
def _group_length(terms: Terms, group: float, inverse: Floats, rows: Floats, i: int, longest: float) -> float:
    """The `t` that is the length of `x_j(t) = clip(row_j t / (t + group * inverse_j))`.

    Newton's method on `t / |x(t)| - 1`, which is linear for equal curvatures, inside a bracket.
    """
    shortest, length = 0.0, longest
    for _ in range(_ROOT_STEPS):
        squares = slope = 0.0
        for j in range(terms.size):
            rate = 1.0 / (length + group * inverse[i, j])
            free = rows[i, j] * rate * length
            boxed = min(max(free, terms.low), terms.high)
            squares += boxed * boxed
            slope += boxed * boxed * (rate * length if boxed == free else 1.0)
        ratio = length / np.sqrt(squares)
        if abs(ratio - 1) < 1e-14:
            break
        shortest, longest = (length, longest) if ratio < 1 else (shortest, length)
        length *= 1 - (1 - 1 / ratio) * squares / slope
        if not shortest < length < longest:
            length = (shortest + longest) / 2
    return length


@kernel
def stick_to_kinks(
    terms: Terms, count: Floats, averaged: Floats, x: Floats, cluster: Ints, n_clusters: int
) -> None:
    """Where one labeled member is exactly at zero or at a bound, so is its whole cluster."""
    stuck = np.full((n_clusters, terms.size), np.nan)
    for i in range(len(x)):
        for j in range(terms.size if count[i] > 0 else 0):
            is_zeroed = x[i, j] == 0 and (terms.l1[j] > 0 or terms.group > 0)
            if is_zeroed or x[i, j] == terms.low or x[i, j] == terms.high:
                stuck[cluster[i], j] = x[i, j]
    for i in range(len(x)):
        for j in range(terms.size):
            kink = stuck[cluster[i], j]
            averaged[i, j] = min(max(averaged[i, j], terms.low), terms.high) if np.isnan(kink) else kink
