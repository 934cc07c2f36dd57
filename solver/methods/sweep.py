"""The compiled primal-dual step: one pass over the edges, then one over the nodes.

    y+ = projection of y + s_e (x_u - x_v) / 2 onto the capacities
    x+ = argmin f(x') + rho_i |x' - x|^2 / 2 + D'(2 y+ - y) . x',      rho_i = sum of s_e at node i

This map `T` is Chambolle and Pock's with diagonal steps. A sweep takes `z = (x, y)` through steps of the
form `z <- a T(z) + b z + c z0`, with `z0` where it began.
"""

from typing import Any

import numpy as np

from solver.arrays import Floats, Longs
from solver.kernels.jit import inline, kernel
from solver.kernels.simd import FOUR, ONE, TWO, Shape
from solver.kernels.team import finish_part, next_part
from solver.methods.edge_pass import edge_pass
from solver.methods.node_pass import node_pass
from solver.methods.sweep_state import Sweep

# Numbers in a block of rows; a block stays in the first-level cache between the loops over it.
_BLOCK = 512


@kernel
def run_sweep(member: int, board: Longs, sweep: Sweep, cost: Any, first_step: int, end_step: int) -> None:
    width = sweep.x.shape[1]
    block = max(_BLOCK // width, 16)
    trial, factor = np.empty(block * (width + 2)), np.empty(block)
    phases = 2 * (end_step - first_step)
    while True:
        phase, part = next_part(board, member, phases)
        if phase == phases:
            return
        phase += 2 * first_step
        # Constant widths let the compiler drop the loops over a row.
        if width == 1:
            _run_part(sweep, cost, ONE, len(ONE), phase, part, trial, factor)
        elif width == 2:
            _run_part(sweep, cost, TWO, len(TWO), phase, part, trial, factor)
        elif width == 4:
            _run_part(sweep, cost, FOUR, len(FOUR), phase, part, trial, factor)
        else:
            _run_part(sweep, cost, FOUR, width, phase, part, trial, factor)
        finish_part(board)


@inline
def _run_part(
    sweep: Sweep, cost: Any, shape: Shape, width: int, phase: int, part: int, trial: Floats, factor: Floats
) -> None:
    if phase % 2 == 0:
        edge_pass(sweep, shape, width, phase // 2, part, trial, factor)
    else:
        node_pass(sweep, cost, shape, width, phase // 2, part, len(factor))
