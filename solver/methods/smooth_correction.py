"""The coarse correction for a penalty with a squared term, where little or nothing is fused.

Neighbors stay apart, so a group cannot take one value. It takes one shift, found on a quadratic model of the
node cost, as in aggregation multigrid.
"""

from collections.abc import Callable

import numpy as np

from solver.arrays import Floats, aligned_zeros
from solver.graphs import forest
from solver.graphs.network import contract, group_means
from solver.methods.balance import balance_groups
from solver.methods.level import Level
from solver.problems.costs.isotropic import Isotropic
from solver.problems.penalties import Penalty

_LARGEST_GROUP = 8
_LEAST_NODES = 16
# Lets an unlabeled node's residual be written as a pull toward a far center.
_FAINT = 1e-8


def correct(penalty: Penalty, level: Level, cycle: Callable[[Level], None]) -> None:
    network = level.network
    edges = level.halo.inner(network, forest.by_falling_slack(level.slack)[0])
    group, n_groups, tree = forest.small_groups(network, edges, _LARGEST_GROUP)
    group, n_groups, halo = level.halo.grouped(group, n_groups)
    n_fine, n_coarse = level.halo.n_nodes(len(group)), halo.n_nodes(n_groups)
    if n_fine < _LEAST_NODES or n_coarse > n_fine / 2:
        return
    pull = 2 * network.capacity[:, None] * (level.x[network.source] - level.x[network.target])
    if penalty.fuses:
        # The norm's own pull jumps where the ends meet, so it is read from the flow.
        most = penalty.flow_per_capacity(0.0) * network.capacity
        strength = np.sqrt(np.einsum("ij,ij->i", level.flow, level.flow))
        pull += level.flow * (most / np.maximum(strength, most))[:, None]
    residual = level.cost.residual(level.x, network.outflow(pull))
    hessian = level.cost.curvature()
    hessian = hessian + _FAINT * hessian.max()
    model = Isotropic(*group_means(-residual / hessian[:, None], hessian, group, n_groups))

    contraction = contract(network, group, n_groups)
    # A shift in steps strains the edges more than the smooth one that it stands for.
    softer = contraction.coarse._replace(capacity=contraction.coarse.capacity * np.sqrt(n_coarse / n_fine))
    width = level.x.shape[1]
    stiffness = contraction.sum_edges(level.stiffness)
    # The flow's departure from the pull is noise that a heavy edge has amplified; the coarse flow undoes it.
    lag = contraction.sum_flow(level.flow - pull)
    coarse = Level.start(softer, model, aligned_zeros(n_groups, width), lag.copy(), stiffness, halo)
    cycle(coarse)

    def objective(x: Floats) -> float:
        edges, flow = level.halo.counted(network, level.flow)
        return float(level.halo.sum(level.cost.value(x) + penalty.evaluate(edges, x, flow).value))

    # The softer edges can overshoot, and the model knows nothing of kinks or of unusually steep directions.
    shift, before = coarse.x[group], objective(level.x)
    for share in (1.0, 0.5):
        if objective(level.x + share * shift) < before:
            level.x += share * shift
            level.flow += share * contraction.share_flow(coarse.flow - lag, network.capacity, width)
            balance_groups(level, group, n_groups, tree)
            return
