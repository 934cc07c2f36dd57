"""The graph as the methods see it, and its contraction."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Indices, Ints
from solver.kernels.jit import kernel


class Network(NamedTuple):
    """Distinct edges with `source < target`, sorted by source. `capacity` is lambda times the weight."""

    n_nodes: int
    source: Indices
    target: Indices
    capacity: Floats

    def outflow(self, flow: Floats) -> Floats:
        """`D'y`: what leaves each node when `flow` runs from each source to its target."""
        return _outflow(self, flow)

    def lengths(self, x: Floats) -> Floats:
        """The distance between the ends of each edge."""
        return _lengths(self, x)


@dataclass(frozen=True)
class Contraction:
    """A network whose nodes are groups of another's, and the way between the two."""

    coarse: Network
    # The coarse node of each fine node, or -1 for one that is left out.
    group: Ints
    # The coarse edge of each fine edge, counted from 1 and negative if reversed; 0 inside a group.
    image: Ints

    def sum_flow(self, flow: Floats) -> Floats:
        return _sum_flow(self.image, flow, len(self.coarse.source))

    def sum_edges(self, values: Floats) -> Floats:
        return _sum_edges(self.image, values, len(self.coarse.source))

    def scale_edges(self, values: Floats, factor: Floats) -> None:
        """Multiply each fine edge's value by its coarse edge's factor."""
        _scale_edges(self.image, values, factor)

    def share_flow(self, coarse_flow: Floats, capacity: Floats, width: int) -> Floats:
        """Each fine edge's share, by capacity, of the first `width` columns of `coarse_flow`."""
        return _share_flow(self.image, self.coarse.capacity, coarse_flow, capacity, width)

    def spread_flow(self, before: Floats, after: Floats, capacity: Floats, flow: Floats, span: int) -> None:
        """Change `flow`, which sums to the coarse flow `before`, so that it sums to `after`.

        Each edge takes its share by capacity. What it carried beyond its share shrinks with the room that
        the coarse edge has left, since a full coarse edge means that all of its edges are full and parallel.
        The capacity bounds each run of `span` columns.
        """
        _spread_flow(self.image, self.coarse.capacity, before, after, capacity, flow, span)


def contract(network: Network, group: Ints, n_groups: int) -> Contraction:
    """Merge the nodes of each group, and add up the edges that then run in parallel."""
    source, target, capacity, image = _merge_edges(network, group, n_groups)
    return Contraction(Network(n_groups, source, target, capacity), group, image)


@kernel
def group_means(values: Floats, weight: Floats, group: Ints, n_groups: int) -> tuple[Floats, Floats]:
    """Each group's weighted mean row (zero without weight) and its weight. Exact for equal rows."""
    means = np.zeros((n_groups, values.shape[1]))
    seen = np.zeros(n_groups)
    for i in range(len(group)):
        if weight[i] > 0:
            g = np.uint32(group[i])
            seen[g] += weight[i]
            share = weight[i] / seen[g]
            for j in range(values.shape[1]):
                means[g, j] += share * (values[i, j] - means[g, j])
    return means, seen


@kernel
def _merge_edges(network: Network, group: Ints, n_groups: int) -> tuple[Indices, Indices, Floats, Ints]:
    _, source, target, capacity = network
    ends = np.zeros(n_groups + 1, np.uint32)
    crossing = np.empty(len(source) + 1, np.uint32)
    n_crossing = 0
    for e in range(len(source)):
        a, b = group[source[e]], group[target[e]]
        kept = (a != b) & (min(a, b) >= 0) & (capacity[e] > 0)
        crossing[n_crossing] = e
        n_crossing += kept
        ends[np.uint32(min(a, b) + 1)] += kept
    for g in range(n_groups):
        ends[g + 1] += ends[g]

    by_source = np.empty(n_crossing, np.uint32)
    far_end = np.empty(n_crossing, np.int32)
    for e in crossing[:n_crossing]:
        a, b = group[source[e]], group[target[e]]
        low = np.uint32(min(a, b))
        by_source[ends[low]] = e
        far_end[ends[low]] = b if a < b else -a
        ends[low] += 1

    image = np.zeros(len(source), np.int32)
    new_source, new_target = crossing, np.empty(n_crossing, np.uint32)
    new_capacity = np.zeros(n_crossing)
    latest_edge = np.full(n_groups, -1, np.int32)
    count = start = 0
    for g in range(n_groups):
        first = count
        for k in range(start, ends[g]):
            e, other = by_source[k], np.uint32(abs(far_end[k]))
            is_new = latest_edge[other] < first
            edge = np.uint32(count if is_new else latest_edge[other])
            count += is_new
            latest_edge[other] = edge
            new_source[edge], new_target[edge] = g, other
            new_capacity[edge] += capacity[e]
            image[e] = (edge + 1) * (1 if far_end[k] > 0 else -1)
        start = ends[g]
    return new_source[:count].copy(), new_target[:count].copy(), new_capacity[:count].copy(), image


@kernel
def _outflow(network: Network, flow: Floats) -> Floats:
    outflow = np.zeros((network.n_nodes, flow.shape[1]))
    for e in range(len(flow)):
        u, v = network.source[e], network.target[e]
        for j in range(flow.shape[1]):
            outflow[u, j] += flow[e, j]
            outflow[v, j] -= flow[e, j]
    return outflow


@kernel
def _lengths(network: Network, x: Floats) -> Floats:
    squares = np.zeros(len(network.source))
    for e in range(len(squares)):
        for j in range(x.shape[1]):
            squares[e] += (x[network.source[e], j] - x[network.target[e], j]) ** 2
    return np.sqrt(squares)


@kernel
def _sum_flow(image: Ints, flow: Floats, n_coarse: int) -> Floats:
    summed = np.zeros((n_coarse, flow.shape[1]))
    for e in range(len(image)):
        if image[e] != 0:
            edge, sign = np.uint32(abs(image[e]) - 1), 1.0 if image[e] > 0 else -1.0
            for j in range(flow.shape[1]):
                summed[edge, j] += sign * flow[e, j]
    return summed


@kernel
def _sum_edges(image: Ints, values: Floats, n_coarse: int) -> Floats:
    summed = np.zeros(n_coarse + 1)
    for e in range(len(image)):
        summed[np.uint32(abs(image[e]))] += values[e]
    return summed[1:]


@kernel
def _scale_edges(image: Ints, values: Floats, factor: Floats) -> None:
    for e in range(len(image)):
        if image[e] != 0:
            values[e] *= factor[np.uint32(abs(image[e]) - 1)]


@kernel
def _share_flow(
    image: Ints, joint_capacity: Floats, coarse_flow: Floats, capacity: Floats, width: int
) -> Floats:
    flow = np.zeros((len(image), width))
    for e in range(len(image)):
        if image[e] != 0:
            edge = np.uint32(abs(image[e]) - 1)
            share = np.sign(image[e]) * capacity[e] / joint_capacity[edge]
            for j in range(width):
                flow[e, j] = share * coarse_flow[edge, j]
    return flow


@kernel
def _spread_flow(
    image: Ints,
    joint_capacity: Floats,
    before: Floats,
    after: Floats,
    capacity: Floats,
    flow: Floats,
    span: int,
) -> None:
    kept = np.empty_like(before)
    for edge in range(len(kept)):
        for first in range(0, flow.shape[1], span):
            room_before = room_after = (1 - 1e-12) * joint_capacity[edge] ** 2
            for j in range(np.uint32(first), np.uint32(first + span)):
                room_before -= before[edge, j] ** 2
                room_after -= after[edge, j] ** 2
            share = np.sqrt(room_after / max(room_before, room_after)) if room_after > 0 else 0.0
            for j in range(np.uint32(first), np.uint32(first + span)):
                kept[edge, j] = share
    for e in range(len(image)):
        if image[e] != 0:
            joint = np.uint32(abs(image[e]) - 1)
            share = np.sign(image[e]) * capacity[e] / joint_capacity[joint]
            for j in range(flow.shape[1]):
                flow[e, j] = share * after[joint, j] + kept[joint, j] * (
                    flow[e, j] - share * before[joint, j]
                )
