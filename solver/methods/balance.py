"""The flow inside groups, after a coarse level has set the flow between them."""

import numpy as np

from solver.arrays import Floats, Indices, Ints
from solver.graphs import forest
from solver.kernels.jit import kernel
from solver.methods.level import Level


def balance_groups(level: Level, group: Ints, n_groups: int, tree: Indices) -> None:
    """The coarse flow balances each group as a whole; route it inside so that it balances each member."""
    excess = level.cost.residual(level.x, level.network.outflow(level.flow))
    _remove_group_sums(excess, level.firmness, group, n_groups)
    forest.drain(level.network, tree, np.zeros(len(group), np.bool_), excess, level.flow)


@kernel
def _remove_group_sums(excess: Floats, weight: Floats, group: Ints, n_groups: int) -> None:
    sums, weights = np.zeros((n_groups, excess.shape[1])), np.zeros(n_groups)
    for i in range(len(group)):
        g = np.uint32(group[i])
        weights[g] += weight[i]
        for j in range(excess.shape[1]):
            sums[g, j] += excess[i, j]
    for i in range(len(group)):
        g = np.uint32(group[i])
        share = weight[i] / weights[g]
        for j in range(excess.shape[1]):
            excess[i, j] -= share * sums[g, j]
