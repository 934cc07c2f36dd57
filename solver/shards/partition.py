"""Which shard owns which node: runs of compact patches with equal work, mended where many edges cross."""

from typing import NamedTuple

import numpy as np

from solver.arrays import Indices, Ints, Longs
from solver.graphs.graph import Graph
from solver.graphs.layout import adjacency_of, order_nodes
from solver.kernels.jit import kernel

# What a node costs a step beside its edges, in edges' ends.
_NODE_WORK = 4
_SMALL_CUT = 0.05
_PASSES, _IMBALANCE = 8, 1.03


class Partition(NamedTuple):
    """Shard `r` owns the positions from `starts[r]`. A node out of the labels' reach is at -1."""

    position: Ints
    starts: Longs

    @classmethod
    def of(cls, graph: Graph, labeled_nodes: Ints, n_shards: int) -> Partition:
        """Each shard gets a label, so there may be fewer than asked."""
        adjacency, labeled = adjacency_of(graph), np.flatnonzero(np.bincount(labeled_nodes))
        position, _ = order_nodes(adjacency, labeled)
        order = np.empty(position.max() + 2, np.int32)
        order[position] = np.arange(graph.n_nodes, dtype=np.int32)
        order, n_shards = order[:-1], min(n_shards, len(labeled))
        work = np.diff(adjacency[0][:-1]).astype(np.int64) + _NODE_WORK
        shard, done = np.full(graph.n_nodes, -1, np.int32), work[order].cumsum()
        shard[order] = (done - 1) * n_shards // done[-1]
        if (share := _cut_share(*adjacency, shard)) > _SMALL_CUT:
            mended = _restreamed(*adjacency, order, work, shard.copy(), n_shards)
            shard = mended if _cut_share(*adjacency, mended) < share else shard
        while not (counts := np.bincount(shard[labeled], minlength=n_shards)).all():
            shard[labeled[np.argmax(shard[labeled] == counts.argmax())]] = counts.argmin()
        order = order[np.argsort(shard[order].astype(np.int16), kind="stable")]
        position[order] = np.arange(len(order), dtype=np.int32)
        return cls(position, np.append(0, np.bincount(shard[order]).cumsum()))


@kernel
def _cut_share(starts: Indices, neighbors: Indices, shard: Ints) -> float:
    n_cut = 0
    for node in range(len(shard)):
        for arc in range(starts[node], starts[node + 1]):
            n_cut += shard[neighbors[arc]] != shard[node]
    return n_cut / max(len(neighbors), 1)


@kernel
def _restreamed(
    starts: Indices, neighbors: Indices, order: Ints, work: Longs, shard: Ints, n_shards: int
) -> Ints:
    """Each node joins the shard with most of its neighbors, discounted by how full that is in this pass.

    This is restreaming linear deterministic greedy (Nishimura and Ugander, 2013).
    """
    room, votes, load = 0.0, np.zeros(n_shards), np.zeros(n_shards)
    for node in order:
        room += _IMBALANCE * work[node] / n_shards
    for _ in range(_PASSES):
        load[:] = 0.0
        for node in order:
            for arc in range(starts[node], starts[node + 1]):
                votes[np.uint32(shard[neighbors[arc]])] += 1
            best, most = 0, -np.inf
            for other in range(n_shards):
                score, votes[other] = (votes[other] + 1e-3) * (room - load[other]), 0.0
                best, most = (other, score) if score > most else (best, most)
            shard[node] = best
            load[best] += work[node]
    return shard
