"""The proximal step of a node whose rows have no closed form: coordinate ascent on their duals.

The duals last from step to step, so one pass a step keeps up, and it is exact for a single row. The rows
that moved are then visited backwards. That symmetry is what keeps reflected steps stable.
"""

from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Indices
from solver.kernels.jit import inline, kernel
from solver.kernels.pointers import call, pointer
from solver.kernels.simd import ONE, Shape, load, store, total, zeros
from solver.problems.costs.row_table import RowTable
from solver.problems.costs.terms import Terms, shrink


class AscentProx(NamedTuple):
    table: RowTable
    starts: Indices
    order: Indices
    terms: Terms
    n_labeled: Floats
    inverse: Floats
    # Per node, the gradient that its rows' duals stand for.
    held: Floats
    # Scratch: per node, twice its outputs and, with kinks, its parameters; per row, an index.
    scores: Floats
    given: Floats
    moved: Indices

    @staticmethod
    @inline
    def prox(data: "AscentProx", shape: Shape, width: int, begin: int, end: int, rows: Floats) -> None:
        if data.table.target.shape[1] == 1 and not data.terms.has_kinks:
            _ascend(data, shape, width, len(ONE), width, False, begin, end, rows)
        else:
            _ascend_in_general(data, begin, end, rows)


@kernel
def _ascend_in_general(data: AscentProx, begin: int, end: int, rows: Floats) -> None:
    n_outputs, block = data.table.target.shape[1], data.table.block
    _ascend(data, ONE, rows.shape[1], n_outputs, block, data.terms.has_kinks, begin, end, rows)


@inline
def _ascend(
    data: AscentProx,
    shape: Shape,
    width: int,
    n_outputs: int,
    block: int,
    has_kinks: bool,
    begin: int,
    end: int,
    rows: Floats,
) -> None:
    for i in range(np.uint32(begin), np.uint32(end)):
        first, n_rows = data.starts[i], np.int64(data.starts[i + 1]) - data.starts[i]
        if has_kinks:
            for j in range(width):
                data.given[i, j] = rows[i, j]
        _minimize(data, shape, width, has_kinks and n_rows > 0, i, rows, rows)
        n_moved = 0
        for k in range(first, data.starts[i + 1]):
            data.moved[np.uint32(first + n_moved)] = data.order[k]
            n_moved += _visit(data, shape, width, n_outputs, block, i, data.order[k], rows)
        # Where few rows lie on a kink of the loss, those are cheap to visit again and again.
        place, direction = n_moved - 1, -1
        for _ in range((n_moved - 1) * (1 + 2 * (n_rows // (4 * n_moved))) if n_moved > 1 else 0):
            place += direction
            direction = -direction if place == 0 or place == n_moved - 1 else direction
            _visit(data, shape, width, n_outputs, block, i, data.moved[np.uint32(first + place)], rows)
        if has_kinks and n_moved > 0:
            _minimize(data, shape, width, True, i, data.given, rows)


@inline
def _minimize(
    data: AscentProx, shape: Shape, width: int, has_kinks: bool, i: int, given: Floats, rows: Floats
) -> None:
    """The proximal point with the rows' losses replaced by their tangents."""
    for j in range(width // len(shape)):
        here = i * width + j * len(shape)
        linear = load(shape, given, here) - load(shape, data.held, here)
        store(rows, here, linear * load(shape, data.inverse, here))
    if has_kinks:
        shrink(data.terms, data.n_labeled[i], data.inverse, rows, i)


@inline
def _visit(
    data: AscentProx,
    shape: Shape,
    width: int,
    n_outputs: int,
    block: int,
    i: int,
    k: np.uint32,
    rows: Floats,
) -> bool:
    """Maximize over the dual of row `k`, and move node `i` to match. Says whether anything changed."""
    table, scores, lanes = data.table, data.scores, len(shape)
    row = k * table.design.shape[1]
    for c in range(n_outputs):
        product = zeros(shape)
        for j in range(block // lanes):
            product += load(shape, rows, i * width + c * block + j * lanes) * load(
                shape, table.design, row + j * lanes
            )
        scores[i, c], scores[i, n_outputs + c] = total(product) + table.offset[k, c], table.dual[k, c]
    intercept = np.uint32(table.block - 1)
    softness = table.weight[k] * (table.norms[k] * data.inverse[i, 0] + data.inverse[i, intercept])
    own = k * n_outputs
    target, dual, point = pointer(table.target, own), pointer(table.dual, own), pointer(table.point, own)
    score = pointer(scores, 2 * i * n_outputs)
    call(table.step, (np.intp(n_outputs), pointer(table.constants, 0), target, score, softness, dual, point))
    has_moved = False
    for c in range(n_outputs):
        change = table.weight[k] * (table.dual[k, c] - scores[i, n_outputs + c])
        if change != 0:
            has_moved = True
            for j in range(block // lanes):
                here = i * width + c * block + j * lanes
                push = change * load(shape, table.design, row + j * lanes)
                store(data.held, here, load(shape, data.held, here) + push)
                store(rows, here, load(shape, rows, here) - push * load(shape, data.inverse, here))
    return has_moved
