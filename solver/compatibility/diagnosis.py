"""`diagnose`: whether the labels resolve a partition, and where to label next."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from solver import checks
from solver.arrays import Flags, Floats, Ints, Longs
from solver.cancellation import Check
from solver.compatibility import bound, flows
from solver.compatibility.partition import Partition, induced
from solver.compatibility.ranking import rank
from solver.compatibility.result import ClusterDiagnostics, Diagnostics, Verdict
from solver.compatibility.spectrum import spectral_gaps
from solver.errors import ProblemError
from solver.graphs.network import Network
from solver.problems.problem import Problem

# An L that exceeds a threshold by less than this share is a tie, and falls short.
_ROUNDING = 1e-9
# The spectral gaps and the bound square the weights.
_WEIGHT_RANGE = 1e100


class Fitted(Protocol):
    """What the diagnostics read of a `Solution`."""

    @property
    def x(self) -> Floats: ...
    @property
    def clusters(self) -> Ints: ...
    @property
    def lam(self) -> float: ...


def diagnose(
    problem: Problem,
    solution: Fitted,
    partition: ArrayLike | None = None,
    *,
    sigma: float | None = None,
    n_suggestions: int = 20,
    progress: Callable[[float], None] | None = None,
) -> Diagnostics:
    """Run the flow test on the solution's clusters, or on a `partition`: numbers from 0, with -1 for none.

    `sigma`, the standard deviation of the labels' noise, enters only the error bound; by default it is their
    spread inside the clusters. `progress` gets the fraction done, and may raise to stop the work.
    """
    if sigma is not None:
        checks.positive("sigma", sigma)
    network, labeled = _prepare(problem, solution, n_suggestions)
    cluster = _checked(solution.clusters if partition is None else partition, labeled)
    report = progress or _ignore
    divided = Partition.of(network, cluster, labeled)

    loose = ~labeled
    each, loose[cluster >= 0] = _examine(divided, report)
    k, load = bound.best_constants(divided, float(each.L.min()), lambda: report(0.5))
    gap = float(np.nanmin(each.spectral_gap, initial=math.inf))
    why_not = bound.why_not_covered(problem) or _why_not_met(network, cluster, each, gap)
    if why_not is None and sigma is None:
        sigma = bound.estimate_sigma(problem.rows, cluster)
        why_not = None if sigma else "the labels show no noise inside the clusters, so `sigma` must be given"
    error_bound = None
    if why_not is None and sigma is not None:
        stiffness = gap / network.capacity.max()
        error_bound = bound.error_bound(problem, solution.lam, divided, k, load, stiffness, sigma)
    suggestions, gains = rank(
        network, solution.x, labeled, n_suggestions, lambda done: report(0.7 + 0.3 * done)
    )
    return Diagnostics(
        resolved=bool((each.verdict == Verdict.resolved).all()),
        K=k,
        L=load,
        condition_number=bound.condition_number(k, load) if _exceeds(load, bound.LEAST_L) else None,
        spectral_gap=gap if math.isfinite(gap) else None,
        bound=error_bound,
        why_no_bound=why_not,
        clusters=each,
        loose=loose,
        suggestions=suggestions,
        gains=gains,
    )


def suggest_labels(problem: Problem, solution: Fitted, n_suggestions: int = 20) -> tuple[Longs, Floats]:
    """Only the `suggestions` and `gains` of `diagnose`."""
    network, labeled = _prepare(problem, solution, n_suggestions)
    return rank(network, solution.x, labeled, n_suggestions, _ignore)


def _ignore(fraction: float) -> None:
    pass


def _prepare(problem: Problem, solution: Fitted, n_suggestions: int) -> tuple[Network, Flags]:
    """The graph without loops and repeats, and its labeled nodes."""
    checks.non_negative("n_suggestions", n_suggestions)
    graph = problem.graph
    labeled = np.bincount(problem.rows.node, minlength=graph.n_nodes) > 0
    if len(solution.x) != graph.n_nodes or np.isnan(solution.x[labeled]).any():
        raise ProblemError("solution must come from this problem, with parameters for each labeled node.")
    if (heaviest := graph.weight.max(initial=0)) and not 1 / _WEIGHT_RANGE <= heaviest <= _WEIGHT_RANGE:
        raise ProblemError(
            f"The largest weight is {heaviest:g}, which cannot be squared; rescale the weights."
        )
    given = Network(graph.n_nodes, graph.source.view(np.uint32), graph.target.view(np.uint32), graph.weight)
    return induced(given, np.ones(graph.n_nodes, np.bool_)), labeled


def _checked(clusters: ArrayLike, labeled: Flags) -> Ints:
    cluster = np.asarray(clusters)
    if cluster.shape != labeled.shape or cluster.dtype.kind not in "iu":
        raise ProblemError(f"partition must hold a whole number for each of the {len(labeled)} nodes.")
    used = np.unique(cluster[cluster != -1])
    if not np.array_equal(used, np.arange(len(used))):
        raise ProblemError("partition must be numbered from 0 without gaps, with -1 for a node in none.")
    if (cluster[labeled] == -1).all():
        raise ProblemError("No labeled node is in a cluster; at least one is needed.")
    return cluster.astype(np.int32)


def _exceeds(load: Floats | float, threshold: float) -> Flags:
    return np.greater(load, threshold * (1 + _ROUNDING))


def _examine(partition: Partition, report: Callable[[float], None]) -> tuple[ClusterDiagnostics, Flags]:
    def at(fraction: float) -> Check:
        return lambda: report(fraction)

    load = flows.largest_l(partition, at(0.0))
    limited = np.isfinite(load)
    k = np.where(limited, flows.least_k(partition, np.where(limited, load, 0.0), at(0.1)), np.nan)
    loose = flows.loose_nodes(partition, ~_exceeds(load, 1.0))
    n_labeled, n_loose = partition.count(partition.labeled), partition.count(loose)
    verdict = np.select(
        [n_labeled == 0, (n_loose > 0) | ~_exceeds(load, 1.0), ~_exceeds(load, bound.LEAST_L)],
        [Verdict.unlabeled, Verdict.loose, Verdict.held],
        Verdict.resolved,
    )
    boundary = np.bincount(partition.cluster, partition.pull).astype(float)
    gaps, converged = spectral_gaps(partition, at(0.2))
    each = ClusterDiagnostics(
        verdict, partition.count(), n_labeled, n_loose, boundary, load, k, gaps, converged
    )
    return each, loose


def _why_not_met(network: Network, cluster: Ints, each: ClusterDiagnostics, gap: float) -> str | None:
    """The first of the theorem's conditions on the partition that fails."""
    assigned = cluster >= 0
    failures = {
        "it needs L above 3, and labels in every cluster": (each.verdict != Verdict.resolved).any(),
        "some nodes that affect the fit are in no cluster": (
            assigned[network.source] != assigned[network.target]
        ).any(),
        "no edge runs between clusters, so there is no boundary to resolve": not each.boundary.any(),
        "some cluster is not connected, so its spectral gap is 0": gap == 0,
        "some spectral gap did not converge": not each.gap_converged.all(),
    }
    return next((reason for reason, fails in failures.items() if fails), None)
