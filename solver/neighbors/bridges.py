"""The shortest links that make one piece of a graph of neighbors, by Borůvka's method."""

import numpy as np

from solver.arrays import Flags, Floats, Ints, Longs
from solver.graphs.graph import Graph
from solver.neighbors.index import NeighborIndex
from solver.neighbors.search import Check


def shortest_links(index: NeighborIndex, graph: Graph, check: Check) -> tuple[Longs, Longs, Floats]:
    """Their ends, lower first, and their lengths. Points that are nowhere stay apart."""
    placed = index.is_placed
    source, target, lengths = graph.source.astype(np.int64), graph.target.astype(np.int64), np.empty(0)
    while (piece := _pieces(source, target, placed)).max() > 0:
        other, distance = _nearest_outside(index, piece, check)
        by_distance = np.lexsort((distance, piece))[np.count_nonzero(~placed) :]
        own = by_distance[np.diff(piece[by_distance], prepend=-1) > 0]
        # Two pieces that pick each other need only one link.
        partner = piece[other[own]]
        own = own[(partner[partner] != piece[own]) | (piece[own] < partner)]
        source = np.append(source, np.minimum(own, other[own]))
        target = np.append(target, np.maximum(own, other[own]))
        lengths = np.append(lengths, distance[own])
    return source[graph.n_edges :], target[graph.n_edges :], lengths


def _pieces(source: Longs, target: Longs, placed: Flags) -> Longs:
    """Numbered from 0, with -1 for a point that is nowhere."""
    piece = np.full(len(placed), -1)
    piece[placed] = np.unique(Graph(len(placed), source, target).components()[placed], return_inverse=True)[1]
    return piece


def _nearest_outside(index: NeighborIndex, piece: Longs, check: Check) -> tuple[Ints, Floats]:
    """Any two pieces differ in some bit of their numbers, so a search across each bit finds all pairs."""
    other, distance = np.zeros(len(piece), np.int32), np.full(len(piece), np.inf)
    for bit in range(int(piece.max()).bit_length()):
        for side in (0, 1):
            check()
            is_here = (piece >> bit) & 1 == side
            askers = np.flatnonzero(is_here & (piece >= 0))
            found, apart = index.only(~is_here).query(index.points[askers], 1)
            nearer = apart[:, 0] < distance[askers]
            other[askers[nearer]], distance[askers[nearer]] = found[nearer, 0], apart[nearer, 0]
    return other, distance
