"""The labeled rows that are nearest to a node in the graph."""

from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Indices, Ints
from solver.graphs.graph import Graph
from solver.kernels.jit import kernel
from solver.kernels.sorting import sort_by_owner

_MOST_LABELS = 24
# The search widens until it has this many, or has looked along this many edges.
_ENOUGH_LABELS, _MOST_EDGES = 8, 2000
_MOST_OF_OWN_NODE, _MOST_OF_OTHER_NODE = 16, 2


class NearestLabels(NamedTuple):
    """For each query, rows and their weights. Unused places have weight 0."""

    rows: Ints
    weights: Floats

    def sums(self, values: Floats) -> Floats:
        """Each query's weighted sum of `values` over its nearest rows."""
        return _sums(self, np.ascontiguousarray(values))


def find_nearest_labels(graph: Graph, node: Ints, queries: Ints | None = None) -> NearestLabels:
    """Of the rows at `node`, those nearest to the nodes `queries`; by default, to each row but itself.

    A row on the query's own node weighs 1. Each edge on the way halves that, and more if it is light.
    """
    tails, heads = np.append(graph.source, graph.target), np.append(graph.target, graph.source)
    starts, order = sort_by_owner(tails, graph.n_nodes)
    arcs = starts, heads[order], np.tile(graph.weight, 2)[order]
    return _search(
        *arcs, *sort_by_owner(node, graph.n_nodes), node if queries is None else queries, queries is None
    )


@kernel
def _search(
    starts: Indices,
    heads: Ints,
    weights: Floats,
    row_starts: Indices,
    rows: Indices,
    queries: Ints,
    is_own: bool,
) -> NearestLabels:
    found = NearestLabels(
        np.zeros((len(queries), _MOST_LABELS), np.int32), np.zeros((len(queries), _MOST_LABELS))
    )
    seen_by = np.full(len(starts), -1, np.int32)
    queue, mass = np.empty(_MOST_EDGES + 1, np.int32), np.empty(_MOST_EDGES + 1)
    for query in range(len(queries)):
        queue[0], mass[0], seen_by[queries[query]] = queries[query], 1.0, query
        done, n_queued, level_end, n_found, n_edges = 0, 1, 1, 0, 0
        while done < n_queued and n_found < _MOST_LABELS:
            node = queue[done]
            first, n_rows = np.int64(row_starts[node]), np.int64(row_starts[node + 1]) - row_starts[node]
            for k in range(min(n_rows, _MOST_OF_OTHER_NODE if done else _MOST_OF_OWN_NODE)):
                # Scattered, since rows that follow each other in a sorted table are alike.
                row = rows[first + (query * 2_654_435_761 + k * 1_000_003) % n_rows]
                if n_found < _MOST_LABELS and not (is_own and row == query):
                    found.rows[query, n_found], found.weights[query, n_found] = row, mass[done]
                    n_found += 1
            done += 1
            if done < level_end:
                continue
            if n_found >= _ENOUGH_LABELS:
                break
            # Widen by a level. Nodes of earlier levels have no unseen neighbors left.
            for place in range(done - 1, -1, -1):
                if mass[place] < 0:
                    break
                begin = np.int64(starts[queue[place]])
                end = min(np.int64(starts[queue[place] + 1]), begin + _MOST_EDGES - n_edges)
                n_edges += int(end - begin)
                heaviest = weights[begin:end].max() if end > begin else 1.0
                for arc in range(begin, end):
                    if seen_by[heads[arc]] != query and weights[arc] > 0:
                        seen_by[heads[arc]], queue[n_queued] = query, heads[arc]
                        mass[n_queued] = mass[place] * weights[arc] / heaviest / 2
                        n_queued += 1
                mass[place] = -1.0
            level_end = n_queued
    return found


@kernel
def _sums(nearest: NearestLabels, values: Floats) -> Floats:
    sums = np.zeros((len(nearest.rows), values.shape[1]))
    for query in range(len(sums)):
        for k in range(nearest.rows.shape[1]):
            if nearest.weights[query, k] > 0:
                for c in range(values.shape[1]):
                    sums[query, c] += nearest.weights[query, k] * values[nearest.rows[query, k], c]
    return sums
