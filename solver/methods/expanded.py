"""`primal_dual` for the logistic loss without features, with each cycle on the loss's expansion."""

from collections.abc import Callable

from solver.methods import primal_dual
from solver.methods.base import Answer, Task
from solver.problems.costs.expansion import Expansion

# A solve whose rounds have grown this long ends on the loss itself.
_MOST_STEPS = 100
# Of a step's work. With one value per node, rows that take less are not worth replacing.
_LEAST_SHARE = 0.2


def run(task: Task) -> Answer:
    level = task.level
    is_costly = level.x.shape[1] > 1 or level.cost.work >= _LEAST_SHARE * level.work
    if not (task.problem.loss.is_classifier and is_costly and Expansion.exists_for(level.cost)):
        return primal_dual.run(task)
    level.cost.follow(level.x)
    return primal_dual.run(task, _Cycles(task))


class _Cycles:
    def __init__(self, task: Task) -> None:
        self._level, self._is_trusted = task.level, True
        self._ceiling = max(task.problem.consensus_objective, task.level.cost.value(task.level.x))

    def __call__(self, cycle: Callable[[int], None], steps: int) -> None:
        level, cost = self._level, self._level.cost
        if self._is_trusted and steps <= _MOST_STEPS:
            level.cost = model = Expansion.of(cost, level.x)
            cycle(steps)
            level.cost = cost
            # A cycle that fits the labels worse than the start did has been misled, and is taken back.
            self._is_trusted = cost.value(level.x) <= 2 * self._ceiling
            if self._is_trusted:
                cost.follow(level.x)
                return
            level.x[:] = model.anchor
        cycle(steps)
