from dataclasses import dataclass

import numpy as np

from solver.arrays import Floats, Ints
from solver.problems.costs.base import NodeCost
from solver.problems.costs.isotropic import Isotropic
from solver.problems.costs.regression import Regression
from solver.problems.losses.piecewise import Pieces, Piecewise
from solver.problems.rows import NodeProblem


@dataclass(frozen=True)
class Squared(Piecewise):
    """`(y - z)^2` per row, summed over the target columns."""

    metric = "mse"

    @property
    def pieces(self) -> Pieces:
        return Pieces(-np.inf, np.inf, rounding=0.5)

    def encoded_value(self, z: Floats, target: Floats) -> Floats:
        misfit = z - target
        return np.asarray(np.einsum("rc,rc->r", misfit, misfit))

    def node_cost(self, problem: NodeProblem, node: Ints, n_nodes: int) -> NodeCost:
        if problem.has_kinks:
            return super().node_cost(problem, node, n_nodes)
        rows, weight = problem.rows, problem.loss_weight * problem.rows.weight
        targets = rows.net_target - problem.origin[rows.n_features :]
        if rows.features is None:
            return Isotropic.of_rows(node, n_nodes, targets, weight)
        return Regression.of_rows(node, n_nodes, rows.features, targets[:, 0], weight, problem.ridge)
