"""A score test for local slopes: it costs a pass over the labels, where a trial costs a solve per fold."""

import numpy as np

from solver.arrays import Floats
from solver.graphs.nearest_labels import NearestLabels

# In standard errors, for all features together and for the best one.
_JOINT_EVIDENCE, _SINGLE_EVIDENCE = 2.5, 3.5


def slopes_vary(nearest: NearestLabels, features: Floats, residuals: Floats) -> bool:
    """Whether rows pull on some slope as their neighbors do, beyond what local intercepts explain."""

    def agreement(values: Floats) -> Floats:
        products: Floats = (values * nearest.sums(values)).sum(axis=1)
        return products

    residuals = residuals - residuals.mean(axis=0)
    of_intercepts, mass = agreement(residuals), nearest.weights.sum() or 1.0
    joint = np.zeros(len(residuals))
    for column in features.T:
        feature = (column - column.mean())[:, None] / (column.std() or 1.0)
        # Where neighbors are alike in a feature, a local intercept alone makes them agree on its slope.
        terms = agreement(residuals * feature) - agreement(feature).sum() / mass * of_intercepts
        if _stands_out(terms, _SINGLE_EVIDENCE):
            return True
        joint += terms
    return _stands_out(joint, _JOINT_EVIDENCE)


def _stands_out(terms: Floats, errors: float) -> bool:
    """A pair of neighbors may count in the terms of both, which doubles the variance of their sum."""
    return bool(terms.sum() > errors * np.sqrt(2 * np.square(terms).sum()))
