"""Moves nodes across the boundaries of regions. Each chooses between its own and its *rival*, the nearest."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from solver.arrays import Floats, Ints, Longs
from solver.graphs.network import Network
from solver.kernels.jit import kernel

_SWEEPS = 18
# A smaller change of a node's chance of moving does not wake its neighbors.
_NOTICED = 0.02
# The neighbors' pull rises from this share, so that a node's own labels speak first.
_FIRST_PULL = 0.3


class Adjacency(NamedTuple):
    starts: Longs
    neighbors: Ints
    weights: Floats

    @classmethod
    def of(cls, network: Network) -> Adjacency:
        n_nodes, source, target, weight = network
        upper = sparse.csr_array((weight, (source.view(np.int32), target.view(np.int32))), (n_nodes, n_nodes))
        both = sparse.csr_array(upper + upper.T)
        return cls(both.indptr.astype(np.int64), both.indices.astype(np.int32, copy=False), both.data)


@kernel
def find_rivals(graph: Adjacency, region: Ints, most_hops: int) -> tuple[Ints, Ints]:
    """Each node's rival, or its own region if none is in reach; and the nodes with one, nearest first."""
    starts, neighbors, weights = graph
    rival, band, size = region.copy(), np.empty(len(region), np.int32), 0
    for node in range(len(region)):
        heaviest = 0.0
        for arc in range(starts[node], starts[node + 1]):
            if region[neighbors[arc]] != region[node] and weights[arc] > heaviest:
                rival[node], heaviest = region[neighbors[arc]], weights[arc]
        band[size] = node
        size += heaviest > 0
    done = 0
    for _ in range(most_hops - 1):
        if done == size:
            break
        end = size
        for node in band[done:end]:
            for other in neighbors[starts[node] : starts[node + 1]]:
                if rival[other] == region[other] == region[node]:
                    rival[other], band[size] = rival[node], other
                    size += 1
        done = end
    return rival, band[:size]


@kernel
def by_mean_field(graph: Adjacency, region: Ints, rival: Ints, band: Ints, gain: Floats, pull: float) -> Ints:
    """`gain` is the log-likelihood of a move, and `pull` that of an edge of weight 1 within a region."""
    starts, neighbors, weights = graph
    chance, is_awake = np.zeros(len(region)), np.ones(len(region), np.bool_)
    for node in band:
        chance[node] = 0.5
    for sweep in range(_SWEEPS):
        strength = pull * min(1.0, _FIRST_PULL + 1.5 * sweep / _SWEEPS)
        for node in band:
            if not is_awake[node]:
                continue
            own, other, toward = region[node], rival[node], 0.0
            for arc in range(starts[node], starts[node + 1]):
                near = np.uint32(neighbors[arc])
                stays = (region[near] == other) - (region[near] == own)
                moves = (rival[near] == other) - (rival[near] == own)
                toward += weights[arc] * (stays + chance[near] * (moves - stays))
            before, chance[node] = chance[node], 1 / (1 + np.exp(-gain[node] - strength * toward))
            is_awake[node] = strength < pull and (toward > 0) != (chance[node] > 0.5)
            if abs(chance[node] - before) > _NOTICED:
                is_awake[node] = True
                for arc in range(starts[node], starts[node + 1]):
                    is_awake[np.uint32(neighbors[arc])] = True
    moved = region.copy()
    for node in band:
        moved[node] = rival[node] if chance[node] > 0.5 else region[node]
    return moved


@kernel
def along_chains(graph: Adjacency, region: Ints, rival: Ints, gain: Floats, room: Longs) -> Ints:
    """Each break goes to its best place. A region gives up at most its `room` at either end."""
    starts, neighbors, _ = graph
    moved, path = region.copy(), np.empty((2, len(region)), np.int32)
    for node in range(len(region)):
        for other in neighbors[starts[node] : starts[node + 1]]:
            if region[node] < region[other]:
                most, side, length = 0.0, 0, 0
                for way in range(2):
                    before, at = (other, np.int32(node)) if way else (np.int32(node), other)
                    own, taker, total = region[at], region[before], 0.0
                    for step in range(room[own]):
                        if rival[at] != taker or starts[at + 1] - starts[at] < 2:
                            break
                        path[way, step], total = at, total + gain[at]
                        if total > most:
                            most, side, length = total, way, step + 1
                        before, at = at, neighbors[starts[at]] ^ neighbors[starts[at] + 1] ^ before
                for at in path[side, :length]:
                    moved[at] = rival[at]
    return moved
