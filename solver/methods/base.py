"""What a method is given and what it returns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, aligned_zeros, pad
from solver.kernels.team import Team
from solver.methods.certificate import Certificate
from solver.methods.level import Level
from solver.methods.monitor import Monitor
from solver.methods.stiffness import StiffnessLimits
from solver.problems.problem import Problem
from solver.problems.solution import Memory


@dataclass(frozen=True)
class Answer:
    """Parameters that are identical within each cluster, and their proof, in the layout's order."""

    x: Floats
    flow: Floats
    certificate: Certificate
    # The range of optimal values, for one value per node.
    low: Floats | None = None
    high: Floats | None = None
    memory: Memory | None = None


class Start(NamedTuple):
    x: Floats
    flow: Floats
    memory: Memory | None


@dataclass(frozen=True)
class Task:
    problem: Problem
    # The full graph, at the starting point. A method may change it.
    level: Level
    limits: StiffnessLimits
    is_warm: bool
    team: Team
    monitor: Monitor

    @classmethod
    def of(
        cls, problem: Problem, capacity: Floats, start: Start | None, team: Team, monitor: Monitor
    ) -> Task:
        """Takes over the arrays of `start`."""
        # Beyond these, squares of flows leave the range of floating point; no answer depends on it.
        network = problem.layout.renumbering.coarse._replace(capacity=np.clip(capacity, 1e-140, 1e140))
        limits, width = StiffnessLimits.of(problem), problem.consensus.shape[1]
        x, flow, memory = start or (pad(problem.consensus), aligned_zeros(len(capacity), width), None)
        if memory and memory.origin is problem.cost:
            cost, stiffness = memory.cost.fork(), memory.stiffness.copy()
        else:
            cost, stiffness = problem.cost.fork(x if start else None), limits.initial(network.capacity)
        return cls(
            problem,
            Level.start(network, cost, x, flow, stiffness, problem.layout.halo),
            limits,
            bool(start),
            team,
            monitor,
        )

    def convex_part(self, problem: Problem, capacity: Floats, after: Answer | None, tolerance: float) -> Task:
        """A solve on the same graph that is one step of this one."""
        start = Start(pad(after.x), pad(after.flow), after.memory) if after else None
        return Task.of(problem, capacity, start, self.team, self.monitor.part(tolerance))

    def starting_point(self) -> Answer:
        return Answer(self.level.x.copy(), self.level.flow.copy(), Certificate(np.inf, np.inf))
