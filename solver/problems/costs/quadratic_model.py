"""A smooth loss as weighted least squares, to second order about the current predictions."""

import numpy as np

from solver.arrays import Floats, pad
from solver.problems.costs.base import NodeCost
from solver.problems.costs.isotropic import Isotropic
from solver.problems.costs.regression import Regression
from solver.problems.costs.row_sum import RowSum
from solver.problems.costs.triangular import triangularize


def quadratic_model(cost: RowSum, z: Floats) -> NodeCost:
    curvature = cost.loss.model_curvature(z, cost.table)
    return least_squares(cost, z - cost.table.offset - cost.table.dual / curvature[:, None], curvature)


def least_squares(cost: RowSum, targets: Floats, curvature: Floats) -> Isotropic | Regression:
    """The cost's rows and ridges, with `curvature |z - target|^2 / 2` for their loss."""
    table, intercept, n_nodes = cost.table, cost.table.block - 1, len(cost.count)
    weights = table.weight * curvature
    owner, design = cost.owner, table.design
    if ridge := cost.terms.ridge[intercept]:
        # A row without features and with target zero is a ridge on the intercept.
        labeled = np.flatnonzero(cost.labeled).astype(np.int32)
        owner, weights = np.append(owner, labeled), np.append(weights, ridge * cost.count[labeled])
        targets = np.vstack([targets, np.zeros((len(labeled), targets.shape[1]))])
        design = np.vstack([design, np.tile(np.arange(design.shape[1]) == intercept, (len(labeled), 1))])
    if not intercept:
        return Isotropic(pad(targets), weights).contract(owner, n_nodes)
    scale = np.sqrt(weights)
    factors, _ = triangularize(design * scale[:, None], targets[:, 0] * scale, intercept, owner, n_nodes)
    return Regression(factors, cost.terms.ridge[0] * cost.count)
