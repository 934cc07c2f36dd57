"""The shortest links that make one piece of a graph, by Borůvka's method."""

from collections.abc import Callable

import numpy as np

from solver.arrays import AnyArray, Flags, Floats, Longs
from solver.cancellation import Check
from solver.graphs.graph import Graph

# For each of some nodes, the nearest of those that a mask marks, and its distance.
Nearest = Callable[[Longs, Flags], tuple[AnyArray, Floats]]


def shortest_links(
    graph: Graph, placed: Flags, nearest: Nearest, check: Check
) -> tuple[Longs, Longs, Floats]:
    """Their ends, lower first, and their lengths. Nodes that are nowhere stay apart."""
    source, target, lengths = graph.source.astype(np.int64), graph.target.astype(np.int64), np.empty(0)
    while (piece := _pieces(source, target, placed)).max() > 0:
        other, distance = _nearest_outside(nearest, piece, check)
        by_distance = np.lexsort((distance, piece))[np.count_nonzero(~placed) :]
        own = by_distance[np.diff(piece[by_distance], prepend=-1) > 0]
        has_asked = distance[own] < np.inf
        # Two pieces that pick each other need only one link.
        partner = piece[other[own]]
        is_mutual = (partner[partner] == piece[own]) & has_asked[partner]
        own = own[has_asked & (~is_mutual | (piece[own] < partner))]
        source = np.append(source, np.minimum(own, other[own]))
        target = np.append(target, np.maximum(own, other[own]))
        lengths = np.append(lengths, distance[own])
    return source[graph.n_edges :], target[graph.n_edges :], lengths


def _pieces(source: Longs, target: Longs, placed: Flags) -> Longs:
    """Numbered from 0, with -1 for a node that is nowhere."""
    piece = np.full(len(placed), -1)
    piece[placed] = np.unique(Graph(len(placed), source, target).components()[placed], return_inverse=True)[1]
    return piece


def _nearest_outside(nearest: Nearest, piece: Longs, check: Check) -> tuple[Longs, Floats]:
    """Any two pieces differ in some bit of their numbers, so a search across each bit finds all pairs.

    The largest piece need not ask, since the others come to it.
    """
    other, distance = np.full(len(piece), np.argmax(piece)), np.full(len(piece), np.inf)
    may_ask = (piece >= 0) & (piece != np.bincount(piece[piece >= 0]).argmax())
    for bit in range(int(piece.max()).bit_length()):
        for side in (0, 1):
            check()
            is_here = (piece >> bit) & 1 == side
            if len(askers := np.flatnonzero(is_here & may_ask)):
                found, apart = nearest(askers, ~is_here & (piece >= 0))
                nearer = apart < distance[askers]
                other[askers[nearer]], distance[askers[nearer]] = found[nearer], apart[nearer]
    return other, distance
