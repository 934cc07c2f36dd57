"""The first half of a step: each edge moves its flow, and pulls on its two ends."""

import numpy as np

from solver.arrays import Floats
from solver.kernels.jit import inline
from solver.kernels.pointers import call, pointer
from solver.kernels.simd import Shape, load, store, total, zeros
from solver.methods.stiffness import tuned
from solver.methods.sweep_state import Sweep


@inline
def edge_pass(
    sweep: Sweep, shape: Shape, width: int, step: int, part: int, trial: Floats, factor: Floats
) -> None:
    _, source, target, capacity = sweep.network
    is_last = step == len(sweep.blend) - 1
    x = sweep.x if step else sweep.x_start
    flow = sweep.flow if step else sweep.flow_start
    new_flow = sweep.flow_start if is_last else sweep.flow
    of_new, of_old, of_start = sweep.blend[step, 0], sweep.blend[step, 1], sweep.blend[step, 2]
    offset, end, lanes = sweep.parts.offset[part], sweep.parts.edges[part + 1], len(shape)
    for begin in range(sweep.parts.edges[part], end, len(factor)):
        first, count = np.uint32(begin), min(len(factor), end - begin)
        for k in range(count):
            e = first + k
            half_stiffness, squares = 0.5 * sweep.stiffness[e], zeros(shape)
            for j in range(width // lanes):
                at = j * lanes
                difference = load(shape, x, source[e] * width + at) - load(shape, x, target[e] * width + at)
                tried = load(shape, flow, e * width + at) + half_stiffness * difference
                store(trial, k * width + at, tried)
                squares += tried * tried
            factor[k] = total(squares)
        edges = pointer(capacity, first), pointer(sweep.stiffness, first), pointer(sweep.slack, first)
        block = (
            np.intp(count),
            np.intp(width),
            sweep.projection.constant,
            pointer(trial, 0),
            pointer(factor, 0),
        )
        call(sweep.projection.address, (*block, *edges, is_last))
        if is_last and step > 0:
            _tune_stiffness(sweep, shape, width, first, count, trial, factor)
        for k in range(count):
            e = first + k
            from_row, to_row, shrink = (offset + source[e]) * width, (offset + target[e]) * width, factor[k]
            for j in range(width // lanes):
                at = j * lanes
                new, old = shrink * load(shape, trial, k * width + at), load(shape, flow, e * width + at)
                start = load(shape, sweep.flow_start, e * width + at)
                store(new_flow, e * width + at, of_new * new + (of_old * old + of_start * start))
                reflected = 2.0 * new - old
                store(sweep.pull, from_row + at, load(shape, sweep.pull, from_row + at) - reflected)
                store(sweep.pull, to_row + at, load(shape, sweep.pull, to_row + at) + reflected)


@inline
def _tune_stiffness(
    sweep: Sweep, shape: Shape, width: int, first: np.uint32, count: int, trial: Floats, factor: Floats
) -> None:
    _, source, target, capacity = sweep.network
    ratio, length = trial[len(factor) * width :], trial[len(factor) * (width + 1) :]
    for k in range(count):
        e, flow_moved, x_moved, apart = first + k, zeros(shape), zeros(shape), zeros(shape)
        for j in range(width // len(shape)):
            at = j * len(shape)
            change = factor[k] * load(shape, trial, k * width + at) - load(
                shape, sweep.flow_start, e * width + at
            )
            flow_moved += change * change
            change = load(shape, sweep.x, source[e] * width + at) - load(
                shape, sweep.x, target[e] * width + at
            )
            apart += change * change
            for end in (source[e], target[e]):
                change = load(shape, sweep.x, end * width + at) - load(shape, sweep.x_start, end * width + at)
                x_moved += change * change
        ratio[k], length[k] = total(flow_moved) / total(x_moved), total(apart)
    for k in range(count):
        sweep.stiffness[first + k] = tuned(
            sweep.stiffness[first + k], ratio[k], length[k], capacity[first + k], sweep.limits
        )
