"""`primal_dual` for a smooth loss without features, with each cycle on the loss's expansion."""

from collections.abc import Callable
from functools import partial

from solver.methods import primal_dual
from solver.methods.base import Answer, Task
from solver.problems.costs.expansion import Expansion

# An expansion may mislead, so a solve whose rounds have grown this long ends on the loss itself.
_MOST_STEPS = 100
# Of a step's work. With one value per node, rows that take less are not worth replacing.
_LEAST_SHARE = 0.2


def run(task: Task) -> Answer:
    cost = task.level.cost
    has_classes = not cost.has_closed_form and task.level.x.shape[1] > 1
    is_costly = not cost.has_closed_form and cost.work >= _LEAST_SHARE * task.level.work
    if not (Expansion.exists_for(cost) and (is_costly or has_classes)):
        return primal_dual.run(task)
    cost.follow(task.level.x)
    return primal_dual.run(task, partial(_on_expansion, task))


def _on_expansion(task: Task, cycle: Callable[[int], None], steps: int) -> None:
    level, cost = task.level, task.level.cost
    if steps > _MOST_STEPS:
        cycle(steps)
        return
    level.cost = Expansion.of(cost, level.x)
    cycle(steps)
    level.cost = cost
    cost.follow(level.x)
