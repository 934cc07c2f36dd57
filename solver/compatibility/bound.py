"""Jung and Vesselinova's bound on the error of a scalar squared fit, in total variation.

With L > 3, 1 < K < L - 2, kappa = (K + 3) / (L - 3) and lambda = eta / (308 kappa^2) in mean-loss units, the
error exceeds eta with probability at most

      2 |F| exp(-|C| eta^2 / (8 * 308^2 kappa^2 sigma^2))
    + 2 M exp(-M^2 rho^2 eta^2 / (64 * 308^2 kappa^4 sigma^2 max W))

for |F| clusters of at least |C| nodes and spectral gaps of at least rho. Multiplying the weights by s and
dividing lambda by s gives the same fit with K multiplied by s, which is how the condition on K is met.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from solver.arrays import Ints
from solver.cancellation import Check
from solver.compatibility.flows import least_k
from solver.compatibility.partition import Partition
from solver.problems.losses import Squared
from solver.problems.penalties import L1, L2
from solver.problems.problem import Problem
from solver.problems.rows import Rows

LEAST_L = 3.0

_THEOREM_CONSTANT = 308.0
_RISK = 0.05
# Where any L would do, more than this gains the bound under 6%.
_AMPLE_L = 100.0
_SHARES_OF_L = (1.0, 0.7, 0.4, 0.1)
_STRICTLY = 1 - 1e-6


@dataclass(frozen=True)
class ErrorBound:
    """If the true values are constant on each cluster and the labels have Gaussian noise `sigma`, the fit's
    error in total variation exceeds `error` with at most this `probability`, which may be above 1.

    At lambda `lam_95` it would be at most `error_95` with probability 0.95. These four are in the problem's
    own units; `K` and `condition_number` are for the weights multiplied by `weight_scale`.
    """

    error: float
    probability: float
    lam_95: float
    error_95: float
    sigma: float
    weight_scale: float
    K: float
    condition_number: float


def condition_number(k: float, load: float) -> float:
    return (k + 3) / (load - LEAST_L)


def best_constants(partition: Partition, largest: float, checkpoint: Check) -> tuple[float, float]:
    """K and L for the whole partition: of a few L up to the `largest`, the one that gives the best bound."""
    top = min(largest, _AMPLE_L)
    loads = [LEAST_L + share * (top - LEAST_L) for share in _SHARES_OF_L] if top > LEAST_L else [top]
    pairs = [
        (least_k(partition, np.full(partition.n_clusters, load), checkpoint).max(), load) for load in loads
    ]
    # The exponents grow with the weights' scale over kappa, which is the inverse of this.
    k, load = min(pairs, key=lambda pair: pair[0] * (pair[1] + 1) / ((pair[1] - 2) * (pair[1] - 3) or 1.0))
    return float(k), load


def why_not_covered(problem: Problem) -> str | None:
    """Why the theorem does not speak of this kind of fit."""
    rows = problem.rows
    if not isinstance(problem.loss, Squared) or rows.n_features or rows.target.shape[1] > 1:
        return "it covers only the squared loss with one value per node"
    if not isinstance(problem.penalty, L1 | L2):
        return "it covers only total variation, which is the l2 or the l1 penalty"
    if problem.has_kinks:
        return "it does not cover `group` or `bounds`"
    if len(np.unique(rows.node)) < len(rows.node):
        return "it assumes one label per node, and some nodes have several"
    return None


def estimate_sigma(rows: Rows, cluster: Ints) -> float | None:
    """The pooled spread of the labels around their cluster's mean. None if they show none."""
    inside = cluster[rows.node] >= 0
    labels = rows.net_target[inside, 0]
    _, group, count = np.unique(cluster[rows.node[inside]], return_inverse=True, return_counts=True)
    residuals = labels - (np.bincount(group, labels) / count)[group]
    if np.abs(residuals).max() <= 1e-14 * np.abs(labels).max():
        return None
    return float(np.sqrt(residuals @ residuals / (len(labels) - len(count))))


def error_bound(
    problem: Problem, lam: float, partition: Partition, k: float, load: float, stiffness: float, sigma: float
) -> ErrorBound:
    """`stiffness` is the least spectral gap over the heaviest weight: rho / sqrt(max W)."""
    n_labeled = int(partition.labeled.sum())
    # The bound improves as the weights grow, so K goes to the top of its range.
    scaled_k = 1 + _STRICTLY * (load - LEAST_L)
    scale, kappa = scaled_k / k, condition_number(scaled_k, load)
    error_per_lambda = _THEOREM_CONSTANT * kappa**2 / (scale**2 * problem.loss_weight * n_labeled)
    # Rescaling multiplies eta by s, rho by s^2 and W by s^2. Each term is count * exp(-(rate * error)^2).
    counts = 2.0 * np.array([partition.n_clusters, n_labeled])
    rates = np.array([np.sqrt(partition.count().min() / 8), n_labeled * stiffness * scale / (8 * kappa)])
    rates *= scale / (_THEOREM_CONSTANT * kappa * sigma)

    def probability(error: float) -> float:
        with np.errstate(over="ignore"):
            return float(counts @ np.exp(-((rates * error) ** 2)))

    unit = 1 / rates.min()
    error_95 = unit * optimize.brentq(lambda units: probability(unit * units) - _RISK, 1.0, 10.0)
    return ErrorBound(
        error=error_per_lambda * lam,
        probability=probability(error_per_lambda * lam),
        lam_95=float(error_95 / error_per_lambda),
        error_95=float(error_95),
        sigma=sigma,
        weight_scale=scale,
        K=scaled_k,
        condition_number=kappa,
    )
