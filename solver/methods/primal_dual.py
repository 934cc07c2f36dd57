"""Restarted Halpern primal-dual steps in multilevel cycles.

A step carries information across one edge, so plain steps slow down as clusters widen. A cycle joins
fused nodes into small groups, solves that smaller problem the same way, and expands the result. The steps
on the finer graph then undo any wrong join.
"""

from collections.abc import Callable
from functools import partial
from operator import call

from solver.graphs import forest
from solver.methods import smooth_correction
from solver.methods.balance import balance_groups
from solver.methods.base import Answer, Task
from solver.methods.finishing import iterate
from solver.methods.level import Level
from solver.methods.smoother import Smoother, halpern
from solver.problems.penalties import Laplacian, Penalty

_LARGEST_GROUP = 16
# A coarser level must remove at least this share of the nodes.
_LEAST_REDUCTION = 0.1


def run(task: Task, run_cycle: Callable[[Callable[[int], None], int], None] = call) -> Answer:
    smoother = Smoother(task)
    cycle = partial(_cycle, smoother, task.problem.penalty, level=task.level)
    return iterate(task, smoother, partial(run_cycle, cycle))


def _cycle(smoother: Smoother, penalty: Penalty, steps: int, level: Level) -> None:
    """As a closure it would refer to itself, and keep its arrays until the garbage collector came."""
    smoother.sweep(level, halpern(steps), penalty)
    if not smoother.should_stop():
        has_joined = penalty.fuses and _join(penalty, level, partial(_cycle, smoother, penalty, steps))
        if penalty.has_square and not has_joined:
            smooth_correction.correct(penalty, level, partial(_cycle, smoother, Laplacian(), steps))
    smoother.sweep(level, halpern(steps), penalty)


def _join(penalty: Penalty, level: Level, cycle: Callable[[Level], None]) -> bool:
    """Correct `level` on groups of fused nodes, unless too few are fused."""
    edges, n_slack = forest.by_falling_slack(level.slack)
    group, n_groups, tree = forest.small_groups(
        level.network, level.halo.inner(level.network, edges[:n_slack]), _LARGEST_GROUP
    )
    del edges
    group, n_groups, halo = level.halo.grouped(group, n_groups)
    if halo.n_nodes(n_groups) > (1 - _LEAST_REDUCTION) * level.halo.n_nodes(len(group)):
        return False
    coarse, contraction = level.coarsen(group, n_groups, halo)
    flow_before, stiffness_before = coarse.flow.copy(), coarse.stiffness.copy()
    cycle(coarse)
    coarse.x.take(group, axis=0, out=level.x, mode="clip")
    level.cost.follow(level.x)
    span = 1 if penalty.is_separable else level.x.shape[1]
    contraction.spread_flow(flow_before, coarse.flow, level.network.capacity, level.flow, span)
    contraction.scale_edges(level.stiffness, coarse.stiffness / stiffness_before)
    balance_groups(level, group, n_groups, tree)
    return True
