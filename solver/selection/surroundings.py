"""What the labels around a row say: their mean, how far off they are, and how much they disagree."""

import numpy as np

from solver.arrays import Floats, Ints
from solver.graphs.distances import Distances, Ruler
from solver.graphs.nearest_labels import find_nearest_labels
from solver.neighbors.graph import Around
from solver.problems.penalties.weber import neighbor_mean
from solver.problems.problem import Problem

# The weight, in neighbors, of the overall mean among the nearest labels.
_TRACE_OF_MEAN = 0.01


def label_means(problem: Problem, nodes: Ints | None = None) -> Floats:
    """For `nodes`, or for each, the weighted mean of the nearest labels, on the scale of `loss.response`."""
    return _near_mean(problem, problem.loss.as_response(problem.rows.target), nodes)


def surroundings(problem: Problem, ruler: Ruler) -> Floats:
    """A row per node: its distance to the nearest label, and the spread of the nearest, less offsets."""
    rows = problem.rows
    net = problem.loss.intercept_for(rows.target) - (0.0 if rows.offset is None else rows.offset)
    net = net - net.mean(axis=0)
    mean, squares = np.hsplit(_near_mean(problem, np.hstack([net, net**2])), 2)
    spread = np.sqrt(np.maximum(squares - mean**2, 0).mean(axis=1))
    return np.column_stack([Distances(problem.graph, ruler).to_nearest(rows.node)[0], spread])


def seen_from(of_nodes: Floats, around: Around, ruler: Ruler) -> Floats:
    """The `surroundings` of new nodes, from those of their neighbors."""
    indptr, neighbors, weights = around
    through = np.append(of_nodes[neighbors, 0] + ruler.lengths(weights), np.inf)
    distance = np.where(indptr[1:] > indptr[:-1], np.minimum.reduceat(through, indptr[:-1]), np.inf)
    spread = neighbor_mean(of_nodes[neighbors, 1:], indptr, np.arange(len(neighbors)), weights)[0]
    return np.column_stack([np.maximum(distance, 0.0), spread])


def _near_mean(problem: Problem, values: Floats, nodes: Ints | None = None) -> Floats:
    nodes = np.arange(problem.graph.n_nodes, dtype=np.int32) if nodes is None else nodes
    nearest = find_nearest_labels(problem.graph, problem.rows.node, nodes)
    weight = problem.rows.relative_weight[:, None]
    mass, values = nearest.sums(weight), weight * values
    trace = _TRACE_OF_MEAN * np.where(mass > 0, mass, 1.0)
    mean: Floats = (nearest.sums(values) + trace * values.mean(axis=0)) / (mass + trace)
    return mean
