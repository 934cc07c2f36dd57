"""The end of the path, where each component is one cluster."""

from dataclasses import replace

import numpy as np

from solver.graphs import forest
from solver.methods import cuts
from solver.methods.base import Answer, Task
from solver.methods.certificate import certify


def attempt(task: Task) -> Answer | None:
    """Consensus, if a spanning forest alone can carry the flow that proves it."""
    problem, level = task.problem, replace(task.level, cost=task.problem.cost)
    network, x, roots = level.network, problem.consensus, problem.layout.roots
    most = network.capacity * task.limits.flow_per_capacity
    excess = problem.cost.residual(x, np.zeros_like(x))
    if len(most) and np.abs(excess).max() > most.max():
        return None
    flow = np.zeros_like(level.flow)
    widest_first, _ = forest.by_falling_slack(level.slack)
    forest.drain(network, forest.spanning_forest(network, widest_first, roots), roots, excess, flow)
    if (np.abs(flow) >= (1 - 1e-9) * most[:, None]).any():
        return None
    certificate = certify(problem, level, x, flow)
    if certificate.gap > task.monitor.tolerance and (len(flow) or not problem.cost.has_closed_form):
        return None
    value = None if cuts.obstacle(problem) else x[:, 0]
    return Answer(x, flow, certificate, value, value)
