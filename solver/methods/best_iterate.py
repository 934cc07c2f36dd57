"""The heuristic of Hallac et al. for the `log` penalty: ADMM for a fixed count, keeping the best iterate."""

from collections.abc import Callable

import numpy as np

from solver.methods.base import Answer, Task
from solver.methods.finishing import snap
from solver.methods.reweighting import scored
from solver.methods.smoother import Smoother
from solver.problems.problem import Problem

_STEPS = 1000
_ONE_PLAIN_STEP = np.array([[1.0, 0.0, 0.0]])
_START_TOLERANCE = 1e-3
# The paper's `rho`, relative to that at which the convex start begins.
_STIFFENING = 10.0


def run(task: Task, convex: Problem, solve_convex: Callable[[Task], Answer]) -> Answer:
    level, monitor = task.level, task.monitor
    if task.is_warm:
        best = scored(task, task.starting_point())
    else:
        capacity = task.limits.flow_per_capacity * level.network.capacity
        best = scored(task, solve_convex(task.convex_part(convex, capacity, None, _START_TOLERANCE)))
        level.x[:], level.flow[:] = best.x, best.flow
    level.stiffness = _STIFFENING * task.limits.initial(level.network.capacity)
    smoother = Smoother(task)
    for step in range(_STEPS):
        if monitor.should_stop():
            break
        smoother.sweep(level, _ONE_PLAIN_STEP)
        trial = scored(task, Answer(snap(task.problem, level), level.flow, best.certificate))
        if trial.certificate.objective < best.certificate.objective:
            best = Answer(trial.x, level.flow.copy(), trial.certificate)
        monitor.report(fraction=step / _STEPS)
    return best
