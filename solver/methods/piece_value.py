"""The one value at which the excesses of a piece cancel: all that `cuts` need to know of a loss.

A node's derivative is `hessian` times its value, plus a constant, plus its rows' weighted slopes. Each row
keeps its slope in `dual`. At a kink that is any subgradient, and the rows there share what is left over.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Indices, Ints
from solver.kernels.jit import inline, kernel
from solver.kernels.sorting import sort_by_owner
from solver.problems.costs.base import NodeCost
from solver.problems.costs.row_sum import RowSum
from solver.problems.losses import Logistic, Loss, Poisson
from solver.problems.losses.piecewise import Piecewise

ROUNDING = 1e-14
# Logits and logarithms have one scale, whatever the labels. Beyond this, their exponential overflows.
_FARTHEST_LOGIT = 710.0
_LOGIT_RESOLUTION = 1e-12
# After a step this short, the error is rounding. On a ramp, it is relative to the ramp's width.
_SHORT_ON_CURVE, _SHORT_ON_RAMP = 1e-5, 1e-12
_MOST_STEPS = 300
# A slope that is at its end to within rounding counts as being there.
_AT_END = 1e-10


class Shape(IntEnum):
    """How a row's slope rises with its prediction."""

    STEP = 0
    RAMP = 1
    SIGMOID = 2
    EXPONENTIAL = 3


class Slopes(NamedTuple):
    """Node `i` has the rows from `starts[i]`. Squared loss is all in `hessian`, and has no rows."""

    hessian: Floats
    shape: int
    starts: Indices
    owner: Ints
    weight: Floats
    dual: Floats
    # Per row: the value at which it has its kink, or its prediction is 0, and the exponential of minus that.
    knot: Floats
    factor: Floats
    # A row's slope rises from `least` by `span`. On a ramp, the value moves by `rounding` per unit of slope.
    least: Floats
    span: float
    rounding: float
    # Some optimum lies between these.
    floor: float
    ceiling: float


def has_slopes(loss: Loss) -> bool:
    return isinstance(loss, Piecewise | Logistic | Poisson)


def slopes_at(cost: NodeCost, x: Floats) -> Slopes:
    """Sets the duals of `cost` for the values `x`, and shares them."""
    if not isinstance(cost, RowSum):
        none, owner = np.empty(0), np.empty(0, np.int32)
        return Slopes(cost.curvature(), 0, owner.view(np.uint32), owner, *[none] * 5, 0.0, 0.0, 0.0, 0.0)
    table, loss = cost.table, cost.loss
    target, knot = table.target[:, 0], -table.offset[:, 0]
    if isinstance(loss, Piecewise):
        low, high, rounding, tilt = loss.pieces
        shape, span = Shape.RAMP if rounding else Shape.STEP, high - low
        knot += target
        floor, ceiling = float(knot.min()), float(knot.max())
        factor, least = np.empty(0), low + tilt * target
    else:
        shape = Shape.SIGMOID if isinstance(loss, Logistic) else Shape.EXPONENTIAL
        span, rounding, ceiling = 0.0, 0.0, float(np.abs(knot).max()) + _FARTHEST_LOGIT
        floor = -ceiling
        with np.errstate(over="ignore"):
            factor, least = np.exp(-knot), -target
    hessian, starts = cost.count * cost.terms.ridge[0], sort_by_owner(cost.owner, len(x))[0]
    rows = cost.owner, table.weight, table.dual.reshape(-1), knot, factor, least
    slopes = Slopes(hessian, int(shape), starts, *rows, float(span), float(rounding), floor, ceiling)
    np.clip(x, floor, ceiling, out=x)
    _set_duals(slopes, x)
    return slopes


def resolution(slopes: Slopes, x: Floats) -> float:
    """Values that are closer than this differ by rounding. A loss without rows adds nothing."""
    if slopes.shape == Shape.STEP or not len(slopes.owner):
        return 0.0
    return max(ROUNDING * float(np.abs(x).max()), 0.0 if slopes.shape == Shape.RAMP else _LOGIT_RESOLUTION)


def own_ranges(slopes: Slopes, x: Floats) -> tuple[Floats, Floats]:
    """How far each labeled node can go from `x` while all its rows keep their slopes."""
    if not slopes.span:
        return x, x
    risen, low, high = (slopes.dual - slopes.least) / slopes.span, x.copy(), x.copy()
    labeled = np.flatnonzero(np.diff(slopes.starts))
    firsts, foot = slopes.starts[labeled], slopes.knot + slopes.rounding * slopes.least
    is_low, is_high, here = risen <= _AT_END, risen >= 1 - _AT_END, x[slopes.owner]
    top = np.where(is_high, np.minimum(foot + slopes.rounding * slopes.span, here), here)
    low[labeled] = np.maximum.reduceat(np.where(is_low, slopes.floor, top), firsts)
    foot = np.where(is_low, np.maximum(foot, here), here)
    high[labeled] = np.minimum.reduceat(np.where(is_high, slopes.ceiling, foot), firsts)
    return low, high


@kernel
def _set_duals(slopes: Slopes, x: Floats) -> None:
    for k in range(len(slopes.owner)):
        value = x[slopes.owner[k]]
        if slopes.shape == Shape.STEP:
            side = slopes.least[k] + slopes.span * (value > slopes.knot[k])
            slopes.dual[k] = 0.0 if value == slopes.knot[k] else side
        else:
            # Without a scale, the exponential is taken directly.
            slopes.dual[k] = _slope(slopes, k, value, 0.0)[0]


@inline
def move_to_balance(
    slopes: Slopes, members: Indices, x: Floats, excess: Floats, limits: Floats, least: float, rows: Indices
) -> bool:
    """Move a piece to the value within `limits` at which its excesses cancel. False if it has none to route.

    Under squared loss, a move below `least` is rounding. `rows` is scratch.
    """
    total = size = hessian = 0.0
    for node in members:
        total += excess[node]
        size += abs(excess[node])
        hessian += slopes.hessian[node]
    if not len(slopes.owner):
        if hessian == 0 or abs(total) <= least * hessian:
            return bool(hessian > 0 and size > least * hessian)
        change = total / hessian
        for node in members:
            excess[node] -= change * slopes.hessian[node]
            x[node] += change
        return True

    n_rows, noise, value = 0, 0.0, x[members[0]]
    for node in members:
        for k in range(slopes.starts[node], slopes.starts[node + 1]):
            rows[np.uint32(n_rows)] = k
            n_rows += 1
            noise += ROUNDING * slopes.weight[k] * abs(slopes.dual[k])
    if n_rows == 0 or abs(total) <= noise:
        return bool(n_rows > 0 and size > noise)
    end = limits[0, 1] if total > 0 else limits[0, 0]
    if slopes.shape == Shape.STEP:
        new = _climb_steps(slopes, rows[:n_rows], excess, total, value, end)
    else:
        new = _root(slopes, rows[:n_rows], hessian, total, value, end)
        scale = math.exp(new)
        for k in rows[:n_rows]:
            _set_dual(slopes, k, _slope(slopes, k, new, scale)[0], excess)
    for node in members:
        excess[node] -= (new - value) * slopes.hessian[node]
        x[node] = new
    return True


@inline
def _set_dual(slopes: Slopes, k: int, dual: float, excess: Floats) -> None:
    excess[np.uint32(slopes.owner[k])] -= slopes.weight[k] * (dual - slopes.dual[k])
    slopes.dual[k] = dual


@inline
def _slope(slopes: Slopes, k: int, value: float, scale: float) -> tuple[float, float, float]:
    """A smooth row's slope, its curvature, and how far up its sigmoid it is. `scale` is `exp(value)`."""
    least = slopes.least[k]
    if slopes.shape == Shape.RAMP:
        free = (value - slopes.knot[k]) / slopes.rounding
        slope = min(max(free, least), least + slopes.span)
        return slope, (slope == free) / slopes.rounding, 0.0
    odds = scale * slopes.factor[k]
    if not 0 < odds < 1e300:
        odds = math.exp(min(value - slopes.knot[k], 690.0))
    if slopes.shape == Shape.EXPONENTIAL:
        return odds + least, odds, 0.0
    rest = 1 / (1 + odds)
    return -rest if least else odds * rest, odds * rest * rest, odds * rest


@inline
def _root(slopes: Slopes, rows: Indices, hessian: float, rise: float, start: float, end: float) -> float:
    """Where the derivative has risen by `rise`, between `start` and `end`. Newton's method in a bracket."""
    is_ramp = slopes.shape == Shape.RAMP
    stride = slopes.rounding * slopes.span if is_ramp else 4.0
    short = _SHORT_ON_RAMP * stride if is_ramp else _SHORT_ON_CURVE
    value, low, high = start, min(start, end), max(start, end)
    for _ in range(_MOST_STEPS):
        missing, curvature, height = rise - hessian * (value - start), hessian, hessian / 2
        scale = math.exp(value)
        for k in rows:
            slope, bend, share = _slope(slopes, k, value, scale)
            missing -= slopes.weight[k] * (slope - slopes.dual[k])
            curvature += slopes.weight[k] * bend
            height += slopes.weight[k] * bend * share
        if missing == 0:
            break
        low, high = (value, high) if missing > 0 else (low, value)
        # Off a ramp, the model is a sigmoid and not a line: exact but for offsets and the ridge.
        step = (
            missing / curvature
            if is_ramp
            else math.log1p(missing / (curvature - missing * height / curvature))
        )
        if abs(step) <= short and step * missing >= 0:
            return min(max(value + step, low), high)
        if not low < value + step < high:
            step = math.copysign(min(stride, (high - low) / 2), missing)
            stride *= 4
        if not low < value + step < high:
            break
        value += step
    return value


@inline
def _climb_steps(
    slopes: Slopes, rows: Indices, excess: Floats, rise: float, start: float, end: float
) -> float:
    """Pass kinks toward `end` until the slopes have risen by `rise`: a weighted quickselect."""
    sign, last = (1.0, slopes.span) if rise > 0 else (-1.0, 0.0)
    n_ahead, value, left = 0, start, abs(rise)
    for k in rows:
        rows[np.uint32(n_ahead)] = k
        n_ahead += (slopes.dual[k] != slopes.least[k] + last) & (sign * slopes.knot[k] <= sign * end)
    rows, draw = rows[:n_ahead], 1
    while len(rows):
        draw = draw * 48271 % 2147483647
        pivot = slopes.knot[rows[draw % len(rows)]]
        n_before, before, at = 0, 0.0, 0.0
        for place in range(len(rows)):
            k = rows[place]
            room = slopes.weight[k] * abs(slopes.least[k] + last - slopes.dual[k])
            is_before = sign * slopes.knot[k] < sign * pivot
            before += room * is_before
            at += room * (slopes.knot[k] == pivot)
            rows[place], rows[np.uint32(n_before)] = rows[np.uint32(n_before)], k
            n_before += is_before
        if before >= left:
            rows = rows[:n_before]
            continue
        value, share, n_beyond = pivot, (left - before) / at, 0
        for k in rows:
            dual = slopes.least[k] + last
            if slopes.knot[k] == pivot and share < 1:
                dual = slopes.dual[k] + share * (dual - slopes.dual[k])
            if sign * slopes.knot[k] <= sign * pivot:
                _set_dual(slopes, k, dual, excess)
            else:
                rows[np.uint32(n_beyond)] = k
                n_beyond += 1
        left -= before + at
        rows = rows[: n_beyond if left > 0 else 0]
    return value
