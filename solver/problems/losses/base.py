"""What a loss provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from solver.arrays import Floats, Ints
from solver.errors import ProblemError
from solver.kernels.jit import address_of
from solver.kernels.sorting import sort_by_owner
from solver.problems.costs.base import NodeCost
from solver.problems.costs.row_cost import RowCost
from solver.problems.costs.row_sum import design_matrix
from solver.problems.costs.row_table import ROW_STEP, RowTable
from solver.problems.costs.terms import Terms
from solver.problems.rows import NodeProblem

# Of a logit or a logarithm.
_LONGEST_MOVE = 4.0


class Loss(ABC):
    """A convex, non-negative function of each row's linear predictions `z`, which has a column per output."""

    # Whether `z = target` minimizes it.
    is_least_at_target: ClassVar[bool] = False
    # Each labeled node adds this times its squared intercepts.
    intercept_ridge: ClassVar[float] = 0.0
    # What a step on one output costs, in numbers updated.
    work: ClassVar[int] = 8
    # The name of the mean `error`.
    metric: ClassVar[str] = "loss"
    is_classifier: ClassVar[bool] = False
    is_for_counts: ClassVar[bool] = False
    # How many times shared effects are refitted on `newton_terms` before they are near enough.
    newton_rounds: ClassVar[int] = 3

    def value(self, z: Floats, target: Floats) -> Floats:
        """The loss of each row, with `target` as in `Rows`."""
        return self.encoded_value(z, self.encode(np.reshape(target, (len(z), -1))))

    def response(self, z: Floats) -> Floats:
        """What linear predictions say about the target."""
        return z

    def as_response(self, target: Floats) -> Floats:
        """The `response` that would be exactly right."""
        return target

    def error(self, response: Floats, target: Floats) -> Floats:
        """How a held-out row is scored."""
        return self.value(response, target)

    def newton_terms(self, z: Floats, target: Floats) -> tuple[Floats, Floats]:
        """The slope and curvature, per output, of a smooth stand-in on which shared effects are fitted."""
        raise ProblemError(f"{type(self).__name__} has no shared effects.")

    def gradient_terms(self, z: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Like `newton_terms`, but repeated steps on these lead to the loss's own minimum."""
        return self.newton_terms(z, target)

    def information(self, z: Floats, target: Floats, weight: Floats, n_fitted: int) -> tuple[Floats, Floats]:
        """For standard errors: each row's expected curvature, and the variance of its slope.

        Both are weighted, and matrices over the outputs. `n_fitted` coefficients per output have given `z`.
        """
        raise ProblemError(f"{type(self).__name__} has no standard errors.")

    def check(self, problem: NodeProblem) -> None:
        """Raise `ProblemError` if the problem does not suit this loss."""
        return

    def encode(self, target: Floats) -> Floats:
        """The targets as the methods below take them, with a column per output."""
        return target

    def origin(self, problem: NodeProblem) -> Floats:
        """The parameters that the node cost measures from; its length is the number of parameters."""
        return np.zeros((problem.rows.n_features + 1) * self.encode(problem.rows.target[:1]).shape[1])

    def node_cost(self, problem: NodeProblem, node: Ints, n_nodes: int) -> NodeCost:
        """The problem's rows as a cost on `n_nodes` nodes, row `r` belonging to `node[r]`."""
        _, order = sort_by_owner(node, n_nodes)
        features = problem.rows.features
        table = self._table(problem, order, None if features is None else features[order])
        table = table._replace(step=address_of(self.step(), ROW_STEP))
        return RowCost(self, table, node[order], *self._terms(problem, table, node, n_nodes))

    def _table(self, problem: NodeProblem, order: slice | np.ndarray, features: Floats | None) -> RowTable:
        block = problem.rows.n_features + 1
        target = self.encode(problem.rows.target[order]) - problem.origin[block - 1 :: block]
        norms = np.zeros(len(target)) if features is None else np.einsum("ij,ij->i", features, features)
        design, dual, point = design_matrix(features, len(target)), self.dual_at_zero(target), 0 * target
        weight = problem.loss_weight * problem.rows.weight[order]
        offset = np.zeros_like(target) if problem.rows.offset is None else problem.rows.offset[order]
        return RowTable(
            design, norms, target, offset, dual, point, block, weight, 0, self.constants(target - offset)
        )

    def _terms(self, problem: NodeProblem, table: RowTable, node: Ints, n_nodes: int) -> tuple[Floats, Terms]:
        count = np.zeros(n_nodes)
        count[node] = 1.0
        return count, Terms.of(problem, table.target.shape[1], self.intercept_ridge)

    @abstractmethod
    def encoded_value(self, z: Floats, target: Floats) -> Floats: ...

    @abstractmethod
    def step(self) -> Callable[..., None]:
        """A Numba-compilable routine with the signature `ROW_STEP`.

        It sets `dual` to the `u` that minimizes `conjugate(u) - u . score + softness |u - dual|^2 / 2`.
        It may keep in `point` the prediction at which `u` is the gradient, and may overwrite `score`.
        """

    @abstractmethod
    def fenchel_gap(self, z: Floats, table: RowTable) -> Floats:
        """Per row, `loss(z) + conjugate(dual) - dual . z`."""

    @abstractmethod
    def curvature(self, table: RowTable) -> Floats:
        """Per row, the second derivative at its dual, or what stands in for one. Positive."""

    @abstractmethod
    def dual_range(self, target: Floats) -> tuple[Floats | float, Floats | float]:
        """The least and the greatest slope of the loss in each output."""

    def room(self, table: RowTable) -> Floats:
        """Per row, in proportion to how far its dual can move at little cost."""
        return self.curvature(table)

    @property
    def is_smooth(self) -> bool:
        return False

    def model_curvature(self, z: Floats, table: RowTable) -> Floats:
        """For a smooth loss, a curvature per row at which its quadratic model does not run far."""
        curvature: Floats = np.maximum(self.curvature(table), np.abs(table.dual).max(axis=1) / _LONGEST_MOVE)
        return curvature

    def constants(self, target: Floats) -> Floats:
        """What `step` gets as `constants`."""
        return np.zeros(1)

    def dual_at_zero(self, target: Floats) -> Floats:
        """For a loss that uses `point`, the gradient at `z = 0`."""
        return np.zeros_like(target)

    def intercept_for(self, mean_target: Floats) -> Floats:
        """A good start for rows with this mean."""
        return mean_target


def check_classes(problem: NodeProblem, n_classes: int) -> None:
    target = problem.rows.target
    if target.shape[1] > 1:
        raise ProblemError("A classifier takes one target column, of class numbers.")
    is_known = np.isin(target[:, 0], np.arange(-(n_classes == 2), n_classes))
    if not is_known.all():
        at = np.argmin(is_known)
        raise ProblemError(
            f"target[{at}] is {target[at, 0]:g}, but classes are numbered 0 to {n_classes - 1}."
        )
