"""Labeled rows with a dual variable each, and the products between rows and nodes."""

from typing import NamedTuple

import numpy as np
from numba import types

from solver.arrays import Floats, Ints
from solver.kernels.jit import kernel
from solver.kernels.pointers import DOUBLES, call, pointer

# step(n_outputs, constants, target, score, softness, dual, point); see `Loss.step`.
ROW_STEP = types.void(types.intp, DOUBLES, DOUBLES, DOUBLES, types.float64, DOUBLES, DOUBLES)


class RowTable(NamedTuple):
    """Row `k` predicts `design[k] . x[c * block : (c + 1) * block] + offset[k, c]` for each output `c`.

    Every level of a cycle works on the same table, so each starts from the duals that the last one left.
    """

    # Features, then 1, then padding.
    design: Floats
    # The squared length of each row's features.
    norms: Floats
    target: Floats
    offset: Floats
    # A subgradient of each row's loss, and for a smooth loss the prediction at which it was taken.
    dual: Floats
    point: Floats
    block: int
    weight: Floats
    step: int
    constants: Floats


@kernel
def predictions(table: RowTable, owner: Ints, x: Floats) -> Floats:
    z = np.empty_like(table.target)
    for k in range(len(owner)):
        i = np.uint32(owner[k])
        for c in range(z.shape[1]):
            summed, first = table.offset[k, c], np.uint32(c * table.block)
            for j in range(np.uint32(table.block)):
                summed += table.design[k, j] * x[i, first + j]
            z[k, c] = summed
    return z


@kernel
def add_gradient(table: RowTable, owner: Ints, dual: Floats, gradient: Floats) -> None:
    """Add to each node the gradient that `dual` stands for."""
    for k in range(len(owner)):
        i = np.uint32(owner[k])
        for c in range(dual.shape[1]):
            if dual[k, c] != 0:
                scale, first = table.weight[k] * dual[k, c], np.uint32(c * table.block)
                for j in range(np.uint32(table.block)):
                    gradient[i, first + j] += scale * table.design[k, j]


@kernel
def step_rows(table: RowTable, score: Floats, softness: Floats) -> None:
    """The loss's step on each row with a finite `softness`. Overwrites `score`."""
    size = score.shape[1]
    for k in range(len(score)):
        if softness[k] < np.inf:
            row = k * size
            target, dual, point = (
                pointer(table.target, row),
                pointer(table.dual, row),
                pointer(table.point, row),
            )
            call(
                table.step,
                (size, pointer(table.constants, 0), target, pointer(score, row), softness[k], dual, point),
            )
