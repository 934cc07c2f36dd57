"""How many neighbors a node gets, and how their weights fall, by how well they predict a label left out."""

import math
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from solver.arrays import Floats
from solver.graphs import averaging
from solver.neighbors.falloff import Falloff
from solver.neighbors.graph import Neighbors
from solver.problems.problem import Problem
from solver.shared import Columns, fit_shared

_MOST_QUERIES = 6000
# Twice the neighbors cost twice the time, and must gain this share.
_PRICE_OF_DOUBLING = 0.01
_LEAST_GAIN, _LEAST_ERRORS = 0.01, 2.0
# In mean residuals.
_TAMEST = 5.0


def choose_graph(
    problem: Problem,
    columns: Columns | None,
    neighbors: Neighbors,
    counts: Sequence[int],
    falloffs: Sequence[Falloff],
    should_stop: Callable[[], bool],
) -> tuple[int, Falloff]:
    """The first of each, unless others are clearly better. Every node of `problem` has a label."""
    over_rows = averaging.over_rows(problem.rows.node, problem.graph.n_nodes)
    residuals = over_rows @ row_residuals(problem, columns, should_stop)
    asked = slice(None, None, 1 + len(residuals) // _MOST_QUERIES)
    distances, theirs, own = neighbors.distances[asked], residuals[neighbors.indices[asked]], residuals[asked]
    errors = {}
    for k, falloff in product(counts, falloffs):
        # Labels at the very same place may be copies.
        weights = falloff.weights(distances[:, :k], neighbors.with_k(k).scale) * (distances[:, :k] > 0)
        guess = np.einsum("ik,ikc->ic", weights, theirs[:, :k]) / (
            weights.sum(axis=1, keepdims=True) + 1e-300
        )
        share = np.clip((guess * own).sum() / (np.square(guess).sum() + 1e-300), 0, 1)
        errors[k, falloff] = np.square(own - share * guess).sum(axis=1)
    usual = counts[0], falloffs[0]
    best = min(errors, key=lambda each: errors[each].mean() * (1 + _PRICE_OF_DOUBLING * math.log2(each[0])))
    gain = errors[usual] - errors[best]
    least = max(_LEAST_GAIN * errors[usual].mean(), _LEAST_ERRORS * gain.std() / math.sqrt(len(gain)))
    return best if gain.mean() > least else usual


def row_residuals(problem: Problem, columns: Columns | None, should_stop: Callable[[], bool]) -> Floats:
    """What the shared curves leave of the labels."""
    loss, rows = problem.loss, problem.rows
    scores = loss.intercept_for(loss.encode(rows.target).mean(axis=0, keepdims=True))
    if columns is not None:
        scores = scores + fit_shared(problem, columns, interactions=False, should_stop=should_stop).offset(
            columns.values
        )
    residuals = loss.as_response(rows.target) - loss.response(scores)
    residuals -= residuals.mean(axis=0)
    limit = _TAMEST * np.abs(residuals).mean(axis=0)
    return np.asarray(residuals.clip(-limit, limit))
