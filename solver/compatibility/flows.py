"""The flow test of Jung and Vesselinova (AISTATS 2019).

M labeled nodes resolve a partition with constants K and L if, for every choice of signs, some flow carries
+-L w on each boundary edge and at most w on each inner edge, with a demand of at most K / M at a labeled node
and none elsewhere. By the max-flow min-cut theorem that holds exactly if, for every set S inside a cluster,

    L * (weight from S to other clusters) <= (weight from S to its own cluster) + K / M * (labels in S)

So the worst signs send all boundary flow inward, and each constant is the extreme of a ratio over sets.
"""

import numpy as np

from solver.arrays import AnyArray, Flags, Floats
from solver.cancellation import Check
from solver.compatibility.closure import most_overloaded
from solver.compatibility.partition import Partition, components, degrees, induced, ties_beyond

_TIE_BREAK = 1e-12


def largest_l(partition: Partition, checkpoint: Check) -> Floats:
    """Per cluster, the largest L that some K allows. Infinite where every boundary node is labeled."""
    nothing = np.zeros(len(partition.pull))
    return np.abs(_greatest_ratios(partition, ~partition.labeled, nothing, partition.pull, checkpoint))


def least_k(partition: Partition, load: Floats, checkpoint: Check) -> Floats:
    """Per cluster, the least K for its L in `load`, which is finite and at most the largest."""
    inflow = load[partition.cluster] * partition.pull
    loaded = partition.count(inflow > 0)[partition.cluster] > 0
    demand = _greatest_ratios(partition, loaded, inflow, partition.labeled.astype(float), checkpoint)
    least: Floats = partition.labeled.sum() * np.maximum(demand, 0)
    return least


def loose_nodes(partition: Partition, overloaded: Flags) -> Flags:
    """Nodes with no path to their cluster's labels, and in `overloaded` clusters any that give at L = 1."""
    piece, n_pieces = partition.pieces
    loose: Flags = np.bincount(piece[partition.labeled], minlength=n_pieces)[piece] == 0
    free = overloaded[partition.cluster] & ~partition.labeled & ~loose
    # A little more at every node picks the largest of the sets that tie.
    inflow = partition.pull + _TIE_BREAK * (partition.pull + degrees(partition.inner))
    excess = inflow[free] - ties_beyond(partition.inner, free)
    loose[free] = most_overloaded(induced(partition.inner, free), excess)
    return loose


def _greatest_ratios(
    partition: Partition, among: Flags, gain: Floats, size: Floats, checkpoint: Check
) -> Floats:
    """Per cluster, the greatest (gain(S) - cut(S)) / size(S) over the sets of some size `among` these nodes.

    Dinkelbach's method, for all clusters in each minimum cut: the set that most exceeds the best ratio so far
    has a better one. The next such set lies inside it, so the graph shrinks as the ratios rise.
    """
    network, cluster = partition.inner, partition.cluster
    best = np.full(partition.n_clusters, -np.inf)
    while among.any():
        checkpoint()
        gain, size, cluster = gain[among] - ties_beyond(network, among), size[among], cluster[among]
        network = induced(network, among)
        piece, _ = components(network)
        before = best.copy()
        np.maximum.at(best, cluster, _ratio(np.bincount(piece, gain), np.bincount(piece, size))[piece])
        np.maximum.at(best, cluster, _ratio(gain - degrees(network), size))
        rising = (best > before)[cluster]
        excess = np.zeros(len(gain))
        excess[rising] = gain[rising] - best[cluster[rising]] * size[rising]
        among = rising & most_overloaded(network, excess)
    return best


def _ratio(gain: AnyArray, size: AnyArray) -> Floats:
    ratio: Floats = np.divide(gain, size, out=np.full(len(gain), -np.inf), where=size > 0)
    return ratio
