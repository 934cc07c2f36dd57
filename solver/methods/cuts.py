"""The exact method for one value per node: divide and conquer on minimum cuts.

A connected piece is tried at the one value at which its nodes' excesses (minus the loss's derivative, minus
the outflow) sum to zero. If all excess can be routed to the deficits, the piece is a cluster at that value.
If not, a minimum cut parts the nodes above from those below; its edges stay full, and each side goes on
alone, with the flow that it has. Pieces share nothing, so threads take one each.
"""

from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Indices, Longs
from solver.kernels.jit import inline, kernel
from solver.kernels.team import atomic_add, atomic_read, atomic_swap, nap
from solver.methods.base import Answer, Task
from solver.methods.certificate import certify
from solver.methods.maxflow import NODE, SETTLED, Arcs, Nodes, build_arcs, minimum_cut, new_nodes, new_scratch
from solver.methods.piece_value import ROUNDING, Slopes, has_slopes, move_to_balance, slopes_at
from solver.methods.ranges import optimal_ranges
from solver.problems.costs.isotropic import Isotropic
from solver.problems.costs.row_sum import RowSum
from solver.problems.problem import Problem

# Smaller pieces stay with the thread that made them.
_LEAST_SHARED = 256
# Smaller graphs are done before a helper would wake, or anyone would cancel.
_LEAST_EDGES_FOR_THREADS = 8000
# The counters of the shared stack.
_STOP, _LOCK, _HEIGHT, _UNFINISHED, _NODES_DONE, _CUTS = 0, 16, 17, 18, 19, 20
_GATHERED = SETTLED + 1


class Pieces(NamedTuple):
    x: Floats
    # Under squared loss, a change of value below this is rounding.
    resolution: float
    # Under the others, a row (floor, ceiling) at each piece's begin: what the earlier cuts allow it.
    # Where a loss is flat, rounding alone could carry a piece beyond them.
    limits: Floats
    # Rows (begin, end) of the pieces that any thread may take.
    stack: Longs
    counters: Longs


def obstacle(problem: Problem) -> str | None:
    """Why cuts cannot solve the problem, if they cannot."""
    if len(problem.origin) > 1:
        return "needs one value per node: one target, at most two classes and no features"
    if not has_slopes(problem.loss) or problem.has_kinks:
        return "needs a built-in loss, without group or bounds"
    return "needs a penalty without a squared term" if problem.penalty.has_square else None


def has_ranges(problem: Problem) -> bool:
    """Ranges are reported where a value is in the target's units. Under hinge loss they can be endless."""
    return not (obstacle(problem) or problem.loss.is_classifier or problem.loss.is_for_counts)


def run(task: Task) -> Answer:
    level, monitor = task.level, task.monitor
    network, cost = level.network, level.cost
    np.clip(level.flow[:, 0], -network.capacity, network.capacity, out=level.flow[:, 0])
    x, arcs = task.problem.consensus.copy(), build_arcs(network, level.flow.ravel())
    slopes = slopes_at(cost, x.ravel())
    nodes = new_nodes(-cost.residual(x, network.outflow(level.flow))[:, 0])
    pieces = _first_pieces(task, slopes, x.ravel())

    def watch() -> None:
        monitor.report(fraction=pieces.counters[_NODES_DONE] / len(x))
        pieces.counters[_STOP] = monitor.should_stop()

    watch()
    if len(network.source) < _LEAST_EDGES_FOR_THREADS:
        _divide(0, arcs, nodes, slopes, pieces)
    else:
        task.team.run_watched(_divide, watch, arcs, nodes, slopes, pieces)
    monitor.count(int(pieces.counters[_CUTS]))
    low = high = None
    if not pieces.counters[_UNFINISHED]:
        low, high = optimal_ranges(network, arcs, slopes, x.ravel(), cost.labeled, pieces.resolution)
        x = (low + high)[:, None] / 2
    level.flow[:, 0] = arcs.load[arcs.of_edge, 0]
    del arcs
    level.slack[:] = network.capacity - np.abs(level.flow[:, 0])
    if isinstance(cost, RowSum):
        cost.table.point[:] = cost.predictions(x)
    ends = (low, high) if has_ranges(task.problem) else (None, None)
    return Answer(x, level.flow, certify(task.problem, level, x, level.flow), *ends)


def _first_pieces(task: Task, slopes: Slopes, x: Floats) -> Pieces:
    begins, cost = np.flatnonzero(task.problem.layout.roots), task.level.cost
    stack, counters = np.empty((len(begins) + len(x) // _LEAST_SHARED, 2), np.int64), np.zeros(32, np.int64)
    stack[: len(begins), 0], stack[: len(begins), 1] = begins, np.append(begins[1:], len(x))
    counters[_HEIGHT] = counters[_UNFINISHED] = len(begins)
    if isinstance(cost, Isotropic):
        return Pieces(x, ROUNDING * float(np.abs(cost.center).max()), np.empty((0, 2)), stack, counters)
    limits = np.empty((len(x), 2))
    limits[begins] = slopes.floor, slopes.ceiling
    return Pieces(x, 0.0, limits, stack, counters)


@kernel
def _divide(_member: int, arcs: Arcs, nodes: Nodes, slopes: Slopes, pieces: Pieces) -> None:
    counters, x = pieces.counters, pieces.x
    scratch = new_scratch(max(len(x), len(slopes.owner)))
    own = np.empty((len(x), 2), np.int64)
    while atomic_read(counters, _UNFINISHED) and not atomic_read(counters, _STOP):
        if not _take(pieces, own):
            nap()
            continue
        n_own, n_cuts, n_done = 1, 0, 0
        while n_own:
            n_own -= 1
            begin, end = own[n_own, 0], own[n_own, 1]
            members, limits, n_before = nodes.order[begin:end], pieces.limits[begin : begin + 1], n_own
            is_final = not move_to_balance(
                slopes, members, x, nodes.excess, limits, pieces.resolution, scratch
            )
            if not is_final and len(members) > 1:
                if not minimum_cut(arcs, nodes, begin, end, scratch, counters):
                    return
                n_cuts += 1
                n_own = _split(arcs, nodes, pieces, begin, end, own, n_own)
            if n_own == n_before:
                n_done += len(members)
            n_own = _share_large(pieces, own, n_before, n_own)
        atomic_add(counters, _CUTS, n_cuts)
        atomic_add(counters, _NODES_DONE, n_done)
        atomic_add(counters, _UNFINISHED, -1)


@inline
def _lock(counters: Longs) -> None:
    while not atomic_swap(counters, _LOCK, 0, 1):
        pass


@inline
def _take(pieces: Pieces, own: Longs) -> bool:
    _lock(pieces.counters)
    top = pieces.counters[_HEIGHT] - 1
    if top >= 0:
        own[0, 0], own[0, 1], pieces.counters[_HEIGHT] = pieces.stack[top, 0], pieces.stack[top, 1], top
    atomic_add(pieces.counters, _LOCK, -1)
    return bool(top >= 0)


@inline
def _share(pieces: Pieces, begin: int, end: int) -> None:
    atomic_add(pieces.counters, _UNFINISHED, 1)
    _lock(pieces.counters)
    top = pieces.counters[_HEIGHT]
    pieces.stack[top, 0], pieces.stack[top, 1], pieces.counters[_HEIGHT] = begin, end, top + 1
    atomic_add(pieces.counters, _LOCK, -1)


@inline
def _share_large(pieces: Pieces, own: Longs, first_new: int, n_own: int) -> int:
    for k in range(n_own - 1, first_new - 1, -1):
        if own[k, 1] - own[k, 0] >= _LEAST_SHARED:
            _share(pieces, own[k, 0], own[k, 1])
            n_own -= 1
            own[k, 0], own[k, 1] = own[n_own, 0], own[n_own, 1]
    return n_own


@inline
def _split(arcs: Arcs, nodes: Nodes, pieces: Pieces, begin: int, end: int, own: Longs, n_own: int) -> int:
    """Freeze the cut and stack the new pieces, if there are any. Returns the height of `own`."""
    members, n_above = nodes.order[begin:end], 0
    for node in members:
        n_above += nodes.is_above[node]
    if n_above == 0 or n_above == len(members):
        return n_own
    found, n_found, limits, value = nodes.queue[begin:end], 0, pieces.limits, pieces.x[members[0]]
    floor, ceiling = (limits[begin, 0], limits[begin, 1]) if len(limits) else (value, value)
    for seed in members:
        if nodes.height[seed] != _GATHERED:
            first, n_found = begin + n_found, _gather(arcs, nodes, seed, found, n_found)
            own[n_own, 0], own[n_own, 1] = first, begin + n_found
            n_own += 1
            if len(limits):
                limits[first, 0], limits[first, 1] = (
                    (value, ceiling) if nodes.is_above[seed] else (floor, value)
                )
    for k in range(len(members)):
        members[k] = found[k]
    return n_own


@inline
def _gather(arcs: Arcs, nodes: Nodes, seed: np.uint32, found: Indices, n_found: int) -> int:
    """Append the seed's component on its side of the cut. An arc across becomes a closed loop."""
    height, side, done = nodes.height, nodes.is_above[seed], n_found
    found[np.uint32(n_found)], height[seed] = seed, _GATHERED
    n_found += 1
    while done < n_found:
        node = found[np.uint32(done)]
        done += 1
        for arc in range(arcs.starts[node], arcs.starts[node + 1]):
            other = arcs.head[arc] & NODE
            is_across = nodes.is_above[other] != side
            arcs.head[arc] = node if is_across else arcs.head[arc]
            other = node if is_across else other
            if n_found < len(found):
                found[np.uint32(n_found)] = other
            n_found += height[other] != _GATHERED
            height[other] = _GATHERED
    return n_found
