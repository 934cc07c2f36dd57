"""The forms of curves and surfaces: knots, and groups of basis functions that are shrunk together."""

from typing import NamedTuple

import numpy as np

from solver.arrays import Floats
from solver.shared.effects import Axis, Effect

_MOST_KNOTS, _MOST_CATEGORIES = 24, 300
_SURFACE_KNOTS, _SURFACE_CATEGORIES = 4, 6
# Of the shapes of a curve that bends gently, the later ones weigh next to nothing.
_SMOOTH_SHAPES = 6
# A least value that this share of the rows holds, such as 0 for "none", may stand apart from the curve.
_SPIKE_SHARE = 0.03


class Shape(NamedTuple):
    """An effect without values. Each of `bases` has a row per slot, and a variance of its own."""

    effect: Effect
    bases: list[Floats]


def curve(column: int, values: Floats, is_category: bool) -> Shape | None:
    """None for a column that does not vary."""
    n_knots = int(np.clip(len(values) ** (1 / 3), 4, _MOST_KNOTS))
    axis = _axis(values, is_category, _MOST_CATEGORIES if is_category else n_knots)
    if axis is None:
        return None
    slots = np.eye(axis.n_slots)
    bases = [slots[:, -1:]] if np.isnan(values).any() else []
    if is_category:
        bases.append(slots[:, :-1])
    elif len(axis.knots) > 1:
        line = (axis.knots - np.nanmedian(values)) / np.ptp(axis.knots)
        bases.append(np.append(line, 0.0)[:, None])
        if len(axis.knots) > 2:
            bases += [_walk(len(axis.knots), 1), _walk(len(axis.knots), 2)[:, :_SMOOTH_SHAPES]]
            if np.mean(values == axis.knots[0]) > _SPIKE_SHARE:
                bases.append(slots[:, :1])
    return Shape(Effect((column,), (axis,), np.zeros(0)), bases)


def coarse_curve(column: int, values: Floats, is_category: bool) -> Shape | None:
    """One side of a surface."""
    axis = _axis(values, is_category, _SURFACE_CATEGORIES if is_category else _SURFACE_KNOTS)
    if axis is None or len(axis.knots) < 2:
        return None
    basis: Floats = np.eye(axis.n_slots)[:, :-1] if is_category else _walk(len(axis.knots), 1)
    return Shape(Effect((column,), (axis,), np.zeros(0)), [basis])


def surface(one: Shape, other: Shape) -> Shape:
    effect = Effect(
        one.effect.columns + other.effect.columns, one.effect.axes + other.effect.axes, np.zeros(0)
    )
    return Shape(effect, [np.asarray(np.kron(one.bases[0], other.bases[0]), np.float64)])


def _axis(values: Floats, is_category: bool, most: int) -> Axis | None:
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    if not len(known) or (len(distinct) == 1 and len(known) == len(values)):
        return None
    if is_category:
        commonest = np.argsort(-counts, kind="stable")[:most]
        # The effect of a category with one row could not be told from that row's noise.
        knots = np.sort(distinct[commonest[counts[commonest] > 1]])
        return Axis(knots, True) if len(knots) else None
    if len(distinct) <= most:
        return Axis(distinct, False)
    # Equal shares of the rows, except that no single value takes more than one share.
    ranks = np.cumsum(np.minimum(counts, len(known) / most))
    picks = np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], most)).clip(max=len(ranks) - 1)
    return Axis(distinct[np.unique(picks)], False)


def _walk(n_knots: int, order: int) -> Floats:
    """Curves whose differences of this order are independent, smoothest first. Zero in the last slot."""
    _, roughness, shapes = np.linalg.svd(np.diff(np.eye(n_knots), order, axis=0), full_matrices=False)
    basis = (shapes.T / roughness)[:, ::-1] * roughness[-1]
    return np.vstack([basis, np.zeros(basis.shape[1])])
