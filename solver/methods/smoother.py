"""Runs sweeps on a level: splits them among threads, owns their scratch memory, heeds the monitor."""

from functools import lru_cache

import numpy as np

from solver.arrays import Floats, aligned_zeros
from solver.graphs.network import Network
from solver.kernels.jit import kernel
from solver.kernels.team import new_board
from solver.methods.base import Task
from solver.methods.level import Level
from solver.methods.sweep import run_sweep
from solver.methods.sweep_state import Parts, Sweep
from solver.problems.costs.supplied import Supplied
from solver.problems.penalties import Penalty

_LEAST_WORK_PER_THREAD = 12_000
_WORK_BETWEEN_CHECKS = 50_000_000
# Shards stop together, and asking all takes a message to each.
_STEPS_BETWEEN_VOTES = 32


@lru_cache(maxsize=8)
def halpern(steps: int) -> Floats:
    """Reflected Halpern steps, `z <- a (2 T(z) - z) + (1 - a) z0`, `a = (k + 1) / (k + 2)`; then `T(z)`."""
    share = np.arange(1, steps + 1) / np.arange(2, steps + 2)
    blend = np.column_stack([2 * share, -share, 1 - share])
    blend[-1] = 1, 0, 0
    return blend


class Smoother:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._x = aligned_zeros(*task.level.x.shape)
        self._flow = aligned_zeros(*task.level.flow.shape)
        self._pull = task.level.x[:0].copy()
        self._projection = task.problem.penalty.projection()
        self.limits = task.limits
        self.should_stop = task.monitor.should_stop

    def spare_copy(self, flow: Floats) -> Floats:
        """A copy of the full graph's flow that takes no new memory, and lasts until the next sweep."""
        self._flow[:] = flow
        return self._flow

    def sweep(self, level: Level, blend: Floats, penalty: Penalty | None = None) -> None:
        """Advance `level` by the steps of `blend`, or by fewer if the monitor says stop.

        A coarse level may have another `penalty` than the problem.
        """
        projection = penalty.projection() if penalty else self._projection
        network, stiffness, work = level.network, level.stiffness, level.work
        n_nodes, width = level.x.shape
        parts = _split(network, max(1, min(self._task.team.size, work // _LEAST_WORK_PER_THREAD)))
        n_parts = len(parts.offset)
        if len(self._pull) < (n_rows := parts.offset[-1] + n_nodes):
            self._pull = aligned_zeros(n_rows, width)
        level.firmness = _firmness(network, stiffness, level.cost.least_weight())
        cost = level.cost.proximal(level.firmness)
        sweep = Sweep(
            network, parts, projection, stiffness, level.firmness, blend,
            level.x, self._x, level.flow, self._flow, self._pull, level.slack, self.limits,
        )  # fmt: skip
        deferred = level.cost if isinstance(level.cost, Supplied) else None
        halo = level.halo
        stride = 1 if deferred or halo.is_shard else max(1, _WORK_BETWEEN_CHECKS // work)
        step = 0
        while step < len(sweep.blend):
            if (step % _STEPS_BETWEEN_VOTES == 0 or not halo.is_shard) and self.should_stop():
                if step == 0:
                    break
                sweep = sweep._replace(blend=np.vstack([blend[:step], blend[-1:]]))
            end = min(step + stride, len(sweep.blend))
            self._task.team.run(run_sweep, n_parts, new_board(n_parts), sweep, cost, step, end)
            x = level.x if end == len(sweep.blend) else self._x[:n_nodes]
            if deferred:
                x += sweep.blend[step, 0] * deferred.solve_proximal(level.firmness, cost.linear)
            halo.refresh(x)
            if level is self._task.level:
                self._task.monitor.count(end - step)
            step = end
        halo.agree(network, level.flow, stiffness, level.slack)


@kernel
def _firmness(network: Network, stiffness: Floats, least: Floats) -> Floats:
    firmness = np.zeros(network.n_nodes)
    for e in range(len(stiffness)):
        firmness[network.source[e]] += stiffness[e]
        firmness[network.target[e]] += stiffness[e]
    for i in range(network.n_nodes):
        firmness[i] = max(firmness[i], least[i])
    return firmness


def _split(network: Network, n_parts: int) -> Parts:
    """Parts of equal work. Fewer, if their private rows would outgrow the graph itself."""
    while True:
        parts = _equal_parts(network, n_parts)
        if n_parts <= 2 or parts.offset[-1] <= len(network.source):
            return parts
        n_parts = max(2, n_parts * 3 // 4)


@kernel
def _equal_parts(network: Network, n_parts: int) -> Parts:
    n_nodes, source, target, _ = network
    nodes, edges = np.zeros(n_parts + 1, np.int64), np.zeros(n_parts + 1, np.int64)
    low, high, offset = np.zeros(n_parts, np.int64), np.zeros(n_parts, np.int64), np.zeros(n_parts, np.int64)
    n_rows = 0
    for part in range(n_parts):
        nodes[part + 1] = n_nodes * (part + 1) // n_parts
        edges[part + 1] = len(source) * (part + 1) // n_parts
        low[part], high[part] = nodes[part], nodes[part + 1]
        if edges[part + 1] > edges[part]:
            farthest = np.uint32(0)
            for e in range(np.uint32(edges[part]), np.uint32(edges[part + 1])):
                farthest = max(farthest, target[e])
            low[part], high[part] = min(low[part], source[edges[part]]), max(high[part], farthest + 1)
        offset[part] = n_rows - low[part]
        n_rows += high[part] - low[part]
    return Parts(nodes, edges, low, high, offset)
