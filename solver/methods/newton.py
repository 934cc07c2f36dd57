"""`laplacian` without features is smooth: Newton's method, each step by conjugate gradients.

Under the squared loss that is one linear system.
"""

import math
from dataclasses import dataclass

import numpy as np

from solver.arrays import Floats
from solver.graphs.network import Network
from solver.methods.base import Answer, Task
from solver.methods.certificate import certify
from solver.methods.multigrid import Multigrid
from solver.problems.costs.expansion import Expansion
from solver.problems.penalties import Elastic, Laplacian
from solver.problems.problem import Problem

_MOST_ROUNDS, _MOST_STEPS, _MOST_HALVINGS, _MOST_PROOFS = 60, 100, 10, 5
_MOST_REWEIGHTINGS = 8
# Where so much fuses that the gap is more times the tolerance than this, steps are quicker than reweighting.
_WITHIN_REACH = 20.0
# A round ends once this share of its gain is left. An expansion is not worth solving more closely.
_LEFT_BY_ROUND = 0.02
# The proven gap is usually up to so many times the gain that is left.
_LOOSENESS = 30.0
# Only the edge term places unlabeled nodes, so errors are judged against no more than so many times it.
_EDGE_STAKE = 20.0
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Unclustered(Elastic):
    """`Elastic`, for a caller who needs the optimum within the tolerance but not its clusters."""


def applies(problem: Problem) -> bool:
    return isinstance(problem.penalty, Laplacian | Unclustered) and Expansion.exists_for(problem.cost)


def run(task: Task) -> Answer:
    """Leaves its point in `task.level`, from which steps can go on if the answer is not proven."""
    level, monitor = task.level, task.monitor
    if isinstance(task.problem.penalty, Elastic):
        return _reweighted(task, task.problem.penalty.fusion)
    descent, goal = Descent(task, level.network), monitor.tolerance / _LOOSENESS
    for _ in range(_MOST_PROOFS):
        has_arrived = descent.approach(goal)
        answer = Answer(level.x, level.flow, certify(task.problem, level, level.x, descent.set_flow()))
        monitor.report(gap=(gap := answer.certificate.gap))
        if gap <= monitor.tolerance or not has_arrived:
            break
        goal = min(goal, descent.left) * monitor.tolerance / min(gap, 1.0) / 4
    return answer


def _reweighted(task: Task, fusion: float) -> Answer:
    """Each round replaces `fusion |d|` by the square that touches it from above at the last lengths."""
    level, monitor = task.level, task.monitor
    network = heavier = level.network
    for _ in range(_MOST_REWEIGHTINGS):
        descent = Descent(task, heavier)
        has_arrived = descent.approach(monitor.tolerance / _LOOSENESS)
        answer = Answer(level.x, level.flow, certify(task.problem, level, level.x, descent.set_flow()))
        monitor.report(gap=answer.certificate.gap)
        scale = min(answer.certificate.objective, _EDGE_STAKE * descent.edge_value)
        if answer.certificate.excess <= monitor.tolerance * scale or not has_arrived:
            break
        if not scale > 0 or answer.certificate.gap > _WITHIN_REACH * monitor.tolerance:
            break
        # Rounding the norm off within this length costs a small part of the tolerance.
        shortest = monitor.tolerance * scale / (2 * fusion * network.capacity.sum())
        factor = 1 + fusion / (2 * np.maximum(network.lengths(level.x), shortest))
        heavier = network._replace(capacity=network.capacity * factor)
    return answer


class Descent:
    """Moves `task.level` toward the optimum under `laplacian` on `network`."""

    def __init__(self, task: Task, network: Network) -> None:
        self._task, self._level, self._network = task, task.level, network
        self._grid = Multigrid(network)
        # An estimate of the share of the objective that is still to gain.
        self.left = math.inf
        self.edge_value = 0.0

    def approach(self, goal: float) -> bool:
        """Whether `left` came down to `goal`."""
        level, is_quadratic = self._level, self._level.cost.has_closed_form
        objective, pull = self._evaluate(level.x)
        level.cost.follow(level.x)
        for _ in range(_MOST_ROUNDS):
            if not 0 < objective < math.inf or self._task.monitor.should_stop():
                return False
            model = Expansion.of(level.cost, level.x)
            share = 0.0 if is_quadratic else _LEFT_BY_ROUND
            aim = goal * self._stake(objective)
            move, first, last = self._solve(model, -(model.slope + pull), share, aim, objective)
            for _ in range(_MOST_HALVINGS):
                reached, pull = self._evaluate(x := level.x + move)
                if reached <= objective * (1 + _ROUNDING):
                    break
                move /= 2
            else:
                return False
            level.x[:], objective = x, reached
            level.cost.follow(level.x)
            self.left = max(last, share * first) / objective if objective > 0 else 0.0
            if self.left <= goal * self._stake(objective):
                return True
        return False

    def set_flow(self) -> Floats:
        level, network = self._level, self._network
        level.x.take(network.source, axis=0, out=level.flow, mode="clip")
        level.flow -= level.x.take(network.target, axis=0)
        level.flow *= 2 * network.capacity[:, None]
        return level.flow

    def _stake(self, objective: float) -> float:
        """The share of the objective against which an error is judged."""
        return (
            min(_EDGE_STAKE * self.edge_value / objective, 1.0)
            if min(self.edge_value, objective) > 0
            else 1.0
        )

    def _evaluate(self, x: Floats) -> tuple[float, Floats]:
        """The objective, and the gradient of its edge term."""
        pull = self._grid.edge_product(x)
        self.edge_value = _dot(pull, x) / 2
        return self._level.cost.value(x) + self.edge_value, pull

    def _solve(
        self, model: Expansion, residual: Floats, share: float, goal: float, objective: float
    ) -> tuple[Floats, float, float]:
        """The Newton step, and estimates of what was to gain before it and is after."""
        monitor, size = self._task.monitor, len(self._task.problem.origin)
        self._grid.set_diagonal(model.diagonal)
        # Only a faint ridge holds the sum of a softmax's logits, at 0, so no step may change it.
        centering = np.eye(residual.shape[1])
        centering[:size, :size] -= 1 / size

        def preconditioned() -> Floats:
            return self._grid.solve(residual) @ centering if model.is_softmax else self._grid.solve(residual)

        move, direction = np.zeros_like(residual), preconditioned()
        first = last = _dot(residual, direction)
        for _ in range(_MOST_STEPS):
            product = model.add_product(direction, self._grid.edge_product(direction))
            if not (curvature := _dot(direction, product)) > 0:
                break
            length = last / curvature
            move += length * direction
            residual -= length * product
            objective -= length * last / 2
            monitor.count(1)
            search = preconditioned()
            before, last = last, _dot(residual, search)
            if (
                last <= max(share * first, 2 * goal * objective, _ROUNDING**2 * first)
                or monitor.should_stop()
            ):
                break
            direction *= last / before
            direction += search
        return move, first / 2, last / 2


def _dot(a: Floats, b: Floats) -> float:
    # BLAS would start threads of its own.
    return float(np.einsum("ij,ij->", a, b))
