"""The `log` penalty by majorization: solve the `l2` problem that touches it from above, again and again.

Every round lowers the objective, and the start decides where it ends. So several convex fits, from soft to
firm, each descend roughly, and the lowest goes on to the tolerance.
"""

from collections.abc import Callable

from solver.arrays import Floats
from solver.methods.base import Answer, Task
from solver.methods.certificate import Certificate, objective_of
from solver.problems.penalties import Log
from solver.problems.problem import Problem

# Of the capacities at which the `l2` penalty pulls as hard as `log` does at a typical distance.
_START_MULTIPLES = (1.0, 3.0, 10.0, 30.0)
_ROUGH = 1e-3
_MOST_ROUNDS = 200


def run(task: Task, convex: Problem, solve_convex: Callable[[Task], Answer]) -> Answer:
    monitor, network, penalty = task.monitor, task.level.network, task.problem.penalty
    assert isinstance(penalty, Log)
    rough = max(_ROUGH, monitor.tolerance)

    def solve(capacity: Floats, start: Answer | None, tolerance: float) -> Answer:
        return scored(task, solve_convex(task.convex_part(convex, capacity, start, tolerance)))

    def descend(answer: Answer, tolerance: float) -> Answer:
        for _ in range(_MOST_ROUNDS):
            if monitor.should_stop():
                break
            before, trial = answer, solve(penalty.tangent_capacity(network, answer.x), answer, tolerance)
            answer = min(trial, before, key=_objective)
            if _objective(trial) >= (1 - tolerance) * _objective(before):
                break
        return answer

    ends = [descend(scored(task, task.starting_point()), rough)] if task.is_warm else []
    start = None
    for place, multiple in enumerate(_START_MULTIPLES):
        start = solve(multiple * task.limits.flow_per_capacity * network.capacity, start, rough)
        ends = [min([*ends, descend(start, rough)], key=_objective)]
        monitor.report(fraction=0.7 * (place + 1) / len(_START_MULTIPLES))
        if monitor.should_stop():
            break
    return descend(ends[0], monitor.tolerance)


def scored(task: Task, answer: Answer) -> Answer:
    """The answer under the task's own penalty, for which nothing is proven."""
    objective = objective_of(task.problem, task.level, answer.x)
    return Answer(answer.x, answer.flow, Certificate(objective, objective), memory=answer.memory)


def _objective(answer: Answer) -> float:
    return answer.certificate.objective
