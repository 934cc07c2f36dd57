"""The second half of a step: each node gathers the pull of its edges and takes its proximal step."""

from typing import Any

import numpy as np

from solver.kernels.jit import inline
from solver.kernels.simd import Shape, load, store, zeros
from solver.methods.sweep_state import Sweep
from solver.problems.costs.base import prox


@inline
def node_pass(sweep: Sweep, cost: Any, shape: Shape, width: int, step: int, part: int, block: int) -> None:
    parts, pull, lanes = sweep.parts, sweep.pull, len(shape)
    is_last = step == len(sweep.blend) - 1
    x = sweep.x if step else sweep.x_start
    new_x = sweep.x_start if is_last else sweep.x
    of_new, of_old, of_start = sweep.blend[step, 0], sweep.blend[step, 1], sweep.blend[step, 2]
    own = pull[parts.offset[part] :]
    for begin in range(parts.nodes[part], parts.nodes[part + 1], block):
        end = min(begin + block, parts.nodes[part + 1])
        for other in range(len(parts.offset)):
            if other == part:
                continue
            shift = parts.offset[other] * width
            for at in range(max(begin, parts.low[other]) * width, min(end, parts.high[other]) * width, lanes):
                store(own, at, load(shape, own, at) + load(shape, pull, shift + at))
                store(pull, shift + at, zeros(shape))
        for i in range(np.uint32(begin), np.uint32(end)):
            firmness = sweep.firmness[i]
            for j in range(width // lanes):
                at = i * width + j * lanes
                store(own, at, load(shape, own, at) + firmness * load(shape, x, at))
        prox(cost, shape, width, begin, end, own)
        for at in range(begin * width, end * width, lanes):
            kept = of_old * load(shape, x, at) + of_start * load(shape, sweep.x_start, at)
            store(new_x, at, of_new * load(shape, own, at) + kept)
            store(own, at, zeros(shape))
