"""Minimum cuts by push-relabel, in waves.

A wave labels the nodes by a breadth-first search from the sinks, then pushes downhill. Nodes that the search
cannot reach are settled for good, so the late waves touch only a few. Pushing is quick to gather and slow to
hand out; where deficits far outnumber excesses, the roles are swapped and the deficits travel.
"""

from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Indices, Longs
from solver.graphs.network import Network
from solver.kernels.jit import inline, kernel
from solver.kernels.prefetch import prefetch
from solver.kernels.team import atomic_read

# An arc's head shares a word with two flags, so that a search reads four bytes per arc.
NODE = (1 << 30) - 1
CAN_SEND, CAN_RECEIVE = 1 << 30, 1 << 31
SETTLED, UNSEEN = 1 << 31, 1 << 30
# After this many waves the direction stays, which makes it plain push-relabel and sure to end.
_WAVES_WITH_A_CHOICE = 64
_RELABELS_PER_NODE = 0.2
# The search copies arcs this many at a time, and filters them in batches.
_ARCS_AT_ONCE, _BATCH = 8, 1024
# A queue tells which arcs come next. They are fetched this many nodes ahead, which saves a fifth of the time.
AHEAD = 8


class Arcs(NamedTuple):
    """Both directions of every edge, by tail: node `i` has the arcs from `starts[i]`."""

    starts: Indices
    head: Indices
    twin: Indices
    # A row (flow from tail to head, capacity) per arc.
    load: Floats
    # The arc from each edge's source.
    of_edge: Indices


class Nodes(NamedTuple):
    """Per node. A thread works in its own piece's range of `order` and `queue`."""

    excess: Floats
    height: Indices
    is_above: Flags
    order: Indices
    queue: Indices


def new_nodes(excess: Floats) -> Nodes:
    n = len(excess)
    return Nodes(
        excess,
        np.empty(n, np.uint32),
        np.zeros(n, np.bool_),
        np.arange(n, dtype=np.uint32),
        np.empty(n, np.uint32),
    )


@kernel
def build_arcs(network: Network, flow: Floats) -> Arcs:
    """The arcs of `network`, carrying a `flow` that fits them."""
    n_nodes, source, target, capacity = network
    starts = np.zeros(n_nodes + 2, np.uint32)
    for e in range(len(source)):
        starts[source[e] + 2] += 1
        starts[target[e] + 2] += 1
    for i in range(n_nodes):
        starts[i + 2] += starts[i + 1]
    n_arcs = 2 * len(source)
    head, twin, load = (
        np.empty(n_arcs + _ARCS_AT_ONCE, np.uint32),
        np.empty(n_arcs, np.uint32),
        np.empty((n_arcs, 2)),
    )
    of_edge = np.empty(len(source), np.uint32)
    for e in range(len(source)):
        u, v, most = source[e], target[e], capacity[e]
        out, back, carried = starts[u + 1], starts[v + 1], flow[e]
        starts[u + 1], starts[v + 1] = out + 1, back + 1
        of_edge[e], twin[out], twin[back] = out, back, out
        load[out, 0], load[out, 1], load[back, 0], load[back, 1] = carried, most, -carried, most
        head[out], head[back] = v | open_flags(carried, most), u | open_flags(-carried, most)
    return Arcs(starts[:-1], head, twin, load, of_edge)


@inline
def open_flags(flow: float, capacity: float) -> int:
    return CAN_SEND * (flow < capacity) + CAN_RECEIVE * (flow > -capacity)


@kernel
def new_scratch(n_nodes: int) -> Indices:
    return np.empty(n_nodes + _BATCH + _ARCS_AT_ONCE, np.uint32)


@inline
def minimum_cut(arcs: Arcs, nodes: Nodes, begin: int, end: int, scratch: Indices, stop: Longs) -> bool:
    """Route what excess can reach a deficit among `order[begin:end]`, and mark the cut in `is_above`.

    No arc with room leads from above to below, no deficit is above and no excess below. False if stopped.
    """
    active, sign, waves = nodes.order[begin:end], 1.0, 0
    while not atomic_read(stop, 0):
        queue = nodes.queue[begin : begin + len(active)]
        n_sinks, n_sources = _seed(nodes, active, queue, sign)
        if n_sinks == 0 or n_sources == 0:
            for node in active:
                nodes.is_above[node] = (n_sinks == 0) == (sign > 0)
            return True
        if n_sinks > 3 * n_sources and waves < _WAVES_WITH_A_CHOICE:
            sign = -sign
            continue
        n_reached = _search(arcs, nodes.height, queue, n_sinks, sign, scratch)
        active = active[: _settle_unreached(nodes, active, sign)]
        _wave(arcs, nodes, queue[:n_reached], sign)
        waves += 1
    return False


@inline
def _seed(nodes: Nodes, active: Indices, queue: Indices, sign: float) -> tuple[int, int]:
    n_sinks = n_sources = 0
    for node in active:
        is_sink = sign * nodes.excess[node] < 0
        nodes.height[node] = 0 if is_sink else UNSEEN
        queue[np.uint32(n_sinks)] = node
        n_sinks += is_sink
        n_sources += sign * nodes.excess[node] > 0
    return n_sinks, n_sources


@inline
def _search(arcs: Arcs, height: Indices, queue: Indices, n_queued: int, sign: float, batch: Indices) -> int:
    """Give each node its distance to the queued sinks, in plain loops that seldom mispredict a branch."""
    inward = CAN_RECEIVE if sign > 0 else CAN_SEND
    done = level_end = distance = 0
    while done < n_queued < len(queue):
        if done == level_end:
            level_end, distance = n_queued, distance + 1
        count = 0
        while done < level_end and count < _BATCH:
            node = queue[np.uint32(done)]
            done += 1
            prefetch(arcs.head, arcs.starts[queue[np.uint32(min(done + AHEAD, n_queued - 1))]])
            first, end = arcs.starts[node], arcs.starts[node + 1]
            while True:
                for k in range(_ARCS_AT_ONCE):
                    batch[np.uint32(count + k)] = arcs.head[np.uint32(first + k)]
                count += min(_ARCS_AT_ONCE, end - first)
                first += _ARCS_AT_ONCE
                if first >= end:
                    break
        n_new = 0
        for k in range(count):
            word = batch[k]
            batch[np.uint32(n_new)] = word & NODE
            n_new += ((word & inward) != 0) & (height[word & NODE] == UNSEEN)
        for k in range(n_new):
            other = batch[k]
            if n_queued < len(queue):
                queue[np.uint32(n_queued)] = other
            n_queued += height[other] == UNSEEN
            height[other] = distance
    return n_queued


@inline
def _settle_unreached(nodes: Nodes, active: Indices, sign: float) -> int:
    n_kept = 0
    for k in range(len(active)):
        node = active[k]
        if nodes.height[node] == UNSEEN:
            nodes.height[node], nodes.is_above[node] = SETTLED, sign > 0
        else:
            active[k], active[np.uint32(n_kept)] = active[np.uint32(n_kept)], node
            n_kept += 1
    return n_kept


@inline
def _fetch_arcs(arcs: Arcs, node: np.uint32) -> None:
    first = arcs.starts[node]
    prefetch(arcs.head, first)
    prefetch(arcs.twin, first)
    # A cache line holds eight numbers.
    for line in range(3):
        prefetch(arcs.load, 2 * first + 8 * line)


@inline
def _wave(arcs: Arcs, nodes: Nodes, queue: Indices, sign: float) -> None:
    """Push downhill, farthest node first. Then go on, first in first out, for a number of relabels."""
    excess, height, size = nodes.excess, nodes.height, len(queue)
    outward = CAN_SEND if sign > 0 else CAN_RECEIVE
    # The queue is a ring read backwards, and holds a node at most once.
    read = write = size - 1
    n_waiting, n_unvisited, relabels = size, size, int(size * _RELABELS_PER_NODE)
    while n_waiting > 0 and (n_unvisited > 0 or relabels > 0):
        node = queue[np.uint32(read)]
        read = read - 1 if read else size - 1
        _fetch_arcs(arcs, queue[np.uint32(max(read - AHEAD, 0))])
        n_waiting -= 1
        n_unvisited -= 1
        left = sign * excess[node]
        if left <= 0:
            continue
        own, lowest = height[node], UNSEEN
        for arc in range(arcs.starts[node], arcs.starts[node + 1]):
            other = arcs.head[arc] & NODE
            reachable_height = height[other] if arcs.head[arc] & outward else UNSEEN
            if reachable_height >= own:
                lowest = min(lowest, reachable_height)
                continue
            flow, capacity = sign * arcs.load[arc, 0], arcs.load[arc, 1]
            sent = min(left, capacity - flow)
            flow = sign * (min(flow + sent, capacity) if sent < capacity - flow else capacity)
            back = arcs.twin[arc]
            arcs.load[arc, 0], arcs.load[back, 0] = flow, -flow
            arcs.head[arc], arcs.head[back] = (
                other | open_flags(flow, capacity),
                node | open_flags(-flow, capacity),
            )
            had = sign * excess[other]
            excess[other] = sign * (had + sent)
            if n_unvisited < 0 and had <= 0 < had + sent:
                queue[np.uint32(write)] = other
                write = write - 1 if write else size - 1
                n_waiting += 1
            left -= sent
            if left == 0:
                break
        excess[node] = sign * left
        if left > 0 and lowest < size:
            # In the first pass, a raised node would draw excess away from nodes that are yet to be visited.
            if n_unvisited < 0:
                height[node] = lowest + 1
                relabels -= 1
            queue[np.uint32(write)] = node
            write = write - 1 if write else size - 1
            n_waiting += 1
        elif left > 0:
            height[node] = UNSEEN
