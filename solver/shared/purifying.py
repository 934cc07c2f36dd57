"""Moves what a grid says of each column alone into that column's curve. The sum of all effects stays."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from solver.arrays import Floats
from solver.shared.effects import Axis, Effect, SharedEffects


def purified(shared: SharedEffects, values: Floats) -> SharedEffects:
    """Each grid then averages 0 along either column, as that is distributed in the rows `values`."""
    shares_of = cache(lambda column, axis: slot_shares(axis, values[:, column]))
    curves, grids = defaultdict[int, list[Effect]](list), []
    for effect in shared.effects:
        if len(effect.axes) == 1:
            curves[effect.columns[0]].append(effect)
    for effect in (each for each in shared.effects if len(each.axes) == 2):
        down, across = map(shares_of, effect.columns, effect.axes, strict=True)
        first, second = across @ effect.values, np.tensordot(down, effect.values, 1)
        mains = first - down @ first / 2, second - down @ first / 2
        grids.append(replace(effect, values=effect.values - mains[0][:, None] - mains[1]))
        for column, axis, main in zip(effect.columns, effect.axes, mains, strict=True):
            curves[column].append(Effect((column,), (axis,), main))
    return SharedEffects((*map(_summed, curves.values()), *grids), shared.n_outputs)


def slot_shares(axis: Axis, cells: Floats) -> Floats:
    """What each slot weighs in the mean of a curve over these cells."""
    shares: Floats = _at(axis, np.eye(axis.n_slots), cells).mean(axis=0)
    return shares


def _summed(curves: Sequence[Effect]) -> Effect:
    """Of one column. With all their knots, one curve is exactly their sum."""
    knots = np.unique(np.concatenate([each.axes[0].knots for each in curves]))
    values = np.sum([_at(each.axes[0], each.values, np.append(knots, np.nan)) for each in curves], axis=0)
    return Effect(curves[0].columns, (Axis(knots, curves[0].axes[0].is_category),), values)


def _at(axis: Axis, values: Floats, cells: Floats) -> Floats:
    return SharedEffects((Effect((0,), (axis,), values),), values.shape[1]).offset(cells[:, None])
