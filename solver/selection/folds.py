"""Which labels are held out, and how. A fold hides them just as they will be hidden in use."""

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Ints, Longs
from solver.errors import ProblemError
from solver.graphs.graph import Graph
from solver.neighbors.graph import Neighbors
from solver.problems.problem import Problem

LEAST_LABELS_TO_SELECT = 10
_PARTS = 5
# Folds are added until this many labels are held out, or all are.
_ENOUGH_HELD_OUT = 6000
_MANY_ROWS_PER_NODE = 2


class Scheme(StrEnum):
    new_nodes = "new_nodes"
    hidden_labels = "hidden_labels"
    held_out_rows = "held_out_rows"


class Split(NamedTuple):
    """Rows to fit and rows to score. With `around`, the latter's nodes are not in `graph`."""

    graph: Graph
    kept: Longs
    held: Longs
    around: tuple[Longs, Ints, Floats] | None = None


def choose_scheme(problem: Problem, neighbors: Neighbors | None) -> Scheme:
    node = problem.rows.node
    if len(node) < LEAST_LABELS_TO_SELECT:
        raise ProblemError(
            f"Choosing lambda needs {LEAST_LABELS_TO_SELECT} labeled rows; there are {len(node)}."
        )
    if len(node) >= _MANY_ROWS_PER_NODE * np.count_nonzero(np.bincount(node)):
        return Scheme.held_out_rows
    return Scheme.hidden_labels if neighbors is None else Scheme.new_nodes


def splits(
    problem: Problem, scheme: Scheme, neighbors: Neighbors | None, sqrt_weights: bool, seed: int
) -> list[Split]:
    node, n_nodes = problem.rows.node, problem.graph.n_nodes
    unit = np.arange(len(node)) if scheme is Scheme.held_out_rows else np.unique(node, return_inverse=True)[1]
    part = (np.random.default_rng(seed).permutation(unit.max() + 1) % _PARTS)[unit]
    found = []
    for number in range(min(math.ceil(_PARTS * _ENOUGH_HELD_OUT / len(node)), _PARTS)):
        split = Split(problem.graph, np.flatnonzero(part != number), np.flatnonzero(part == number))
        if scheme is Scheme.new_nodes and neighbors is not None:
            keep = np.bincount(node[split.held], minlength=n_nodes) == 0
            graph, (indptr, nearest, weights) = (
                neighbors.graph(keep),
                neighbors.around(node[split.held], keep),
            )
            power = 0.5 if sqrt_weights else 1.0
            graph = Graph(n_nodes, graph.source, graph.target, graph.weight**power)
            split = split._replace(graph=graph, around=(indptr, nearest, weights**power))
        found.append(split)
    return found
