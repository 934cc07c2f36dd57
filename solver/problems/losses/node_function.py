from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from solver.arrays import Floats, Ints
from solver.errors import ProblemError
from solver.problems.costs.base import NodeCost
from solver.problems.costs.row_table import RowTable
from solver.problems.costs.supplied import Supplied
from solver.problems.losses.base import Loss
from solver.problems.rows import NodeProblem


class NodeFunction(Loss):
    """Any convex, non-negative function of a node's parameters, one for each of the problem's `Rows`.

    Write `cost` and `prox` in NumPy. Both get all rows at once, in the order of `Rows`, as `(m, k)` arrays.
    The `target` of `Rows` sets `k`, and is where the solver starts.
    """

    @abstractmethod
    def cost(self, x: Floats, target: Floats) -> Floats:
        """Each row's function at its row of `x`; infinite where a constraint is broken."""

    @abstractmethod
    def prox(self, center: Floats, weight: Floats, target: Floats) -> Floats:
        """Each row's `argmin cost(x) + weight |x - center|^2 / 2`. `weight` is `(m, 1)`, of any size."""

    def checked_prox(self, center: Floats, weight: Floats, target: Floats) -> Floats:
        point = np.asarray(self.prox(center.copy(), weight, target), np.float64)
        if point.shape != center.shape or not np.isfinite(point).all():
            raise ProblemError(f"prox must return finite numbers of shape {center.shape}.")
        return point

    def encoded_value(self, z: Floats, target: Floats) -> Floats:
        value = np.asarray(self.cost(z, target), np.float64)
        if value.shape != (len(z),) or not (value >= 0).all():
            raise ProblemError(
                f"cost must return {len(z)} numbers, none negative; add a constant if need be."
            )
        return value

    def check(self, problem: NodeProblem) -> None:
        if problem.rows.n_features or problem.rows.offset is not None or problem.has_kinks:
            raise ProblemError(
                "A NodeFunction takes no features, offset, group or bounds; make them part of it."
            )

    def node_cost(self, problem: NodeProblem, node: Ints, n_nodes: int) -> NodeCost:
        table = self._table(problem, slice(None), None)
        return Supplied(self, table, node, *self._terms(problem, table, node, n_nodes))

    def step(self) -> Callable[..., None]:
        raise NotImplementedError("The steps of a NodeFunction run in NumPy.")

    def constants(self, target: Floats) -> Floats:
        """A typical curvature: about the weight at which a proximal step goes halfway to the least point."""
        center = np.roll(target, len(target) // 2, axis=0) + (target.std() or 1.0)
        weights = np.logspace(-30, 30, 61)
        points = (self.checked_prox(center, np.full((len(target), 1), weight), target) for weight in weights)
        moves = np.array([np.abs(point - center).sum() for point in points])
        halfway = weights[np.argmax(moves <= (moves[0] + moves[-1]) / 2)]
        return np.array([halfway if moves[0] > moves[-1] else 1.0])

    def fenchel_gap(self, z: Floats, table: RowTable) -> Floats:
        """Each dual is a subgradient at its `point`, which gives the conjugate."""
        rise = self.encoded_value(z, table.target) - self.encoded_value(table.point, table.target)
        gap: Floats = rise - (table.dual * (z - table.point)).sum(axis=1)
        return gap

    def dual_range(self, target: Floats) -> tuple[float, float]:
        return -np.inf, np.inf

    def curvature(self, table: RowTable) -> Floats:
        return np.full(len(table.target), table.constants[0])
