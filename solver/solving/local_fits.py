"""The start of the path, where every labeled node is fitted alone."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np

from solver.arrays import Floats, Longs, pad
from solver.graphs.graph import Graph
from solver.methods import cuts
from solver.methods.base import Answer
from solver.methods.certificate import Certificate
from solver.problems.penalties import L2
from solver.problems.problem import Problem
from solver.problems.rows import Rows
from solver.problems.solution import Solution

# How far, relative to their spread, the labeled nodes may give way in the stand-in for lambda -> 0.
_GIVE = 1e-7


def local_answer(problem: Problem, solve: Callable[[Problem, float], Solution]) -> Answer:
    """Lambda 0: each labeled node's own fit, and for the others the limit as lambda falls to 0."""
    renumbering = problem.layout.renumbering
    network = renumbering.coarse
    rows = copy(problem.rows)
    rows.node = renumbering.group[rows.node]
    edgeless = replace(problem, graph=Graph(network.n_nodes, [], []), rows=rows, penalty=L2())
    alone = solve(edgeless, 1.0)
    x, labeled = alone.x - problem.origin, np.flatnonzero(problem.cost.labeled)
    low: Floats | None = x[:, 0]
    high = low
    if len(labeled) < len(x):
        graph = Graph(network.n_nodes, network.source, network.target, network.capacity)
        degree = np.bincount(np.concatenate([graph.source, graph.target]), np.tile(graph.weight, 2))
        spread = float(np.ptp(x[labeled], axis=0).max()) or 1.0
        penalty = problem.penalty if problem.penalty.is_convex else L2()
        pinned = Problem(graph, Rows(labeled, x[labeled]), penalty=penalty)
        between = solve(pinned, _GIVE * spread / (degree.max() * penalty.flow_per_capacity(spread)))
        if between.low is None or between.high is None:
            x, low, high = _take_leaders_fit(x, labeled, between), None, None
        else:
            low, high = (
                _take_nearest_fit(x[:, 0], labeled, between, bound) for bound in (between.low, between.high)
            )
            x = (low + high)[:, None] / 2
    # Where a node has several best fits, its neighbors decide among them, and the ranges above ignore that.
    if not cuts.has_ranges(problem) or alone.low is None or (alone.low != alone.high)[labeled].any():
        low = high = None
    x = pad(x if problem.bounds is None else np.clip(x, *problem.bounds))
    certificate = Certificate(alone.objective, (alone.gap or 0.0) * alone.objective)
    return Answer(x, np.zeros((len(network.source), x.shape[1])), certificate, low, high)


def _take_leaders_fit(fits: Floats, labeled: Longs, between: Solution) -> Floats:
    """A node that is fused to a labeled one takes that node's exact fit."""
    leader = np.full(between.n_clusters, -1)
    leader[between.clusters[labeled]] = labeled
    leader = leader[between.clusters]
    leader[labeled] = labeled
    return np.where(leader[:, None] >= 0, fits[leader], between.x)


def _take_nearest_fit(fits: Floats, labeled: Longs, between: Solution, bound: Floats) -> Floats:
    """An end of a range is the value of a labeled node; take that node's exact fit."""
    rising = labeled[np.argsort(between.x[labeled, 0])]
    exact: Floats = fits[rising.take(np.searchsorted(between.x[rising, 0], bound), mode="clip")]
    exact[labeled] = fits[labeled]
    return exact
