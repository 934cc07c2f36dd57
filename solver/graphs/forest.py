"""Joining nodes along edges: groups, clusters and spanning forests, all by union-find."""

import numpy as np

from solver.arrays import Flags, Floats, Indices, Ints, Singles
from solver.graphs.network import Network
from solver.kernels.jit import inline, kernel

# The top bits of a float32 rank it to within a factor of 1.5.
_RANK_SHIFT = 22
_RANKS = 1 << (32 - _RANK_SHIFT)


@inline
def _root(parent: Indices, node: np.uint32) -> np.uint32:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@inline
def _number_sets(parent: Indices, label: Ints) -> int:
    """Number the sets by their first node, which keeps the order's locality. Parents precede children."""
    count = 0
    for node in range(len(parent)):
        is_root = parent[node] == node
        label[node] = count if is_root else label[parent[node]]
        count += is_root
    return count


@kernel
def connected_sets(network: Network, joined: Flags) -> tuple[Ints, int]:
    """The components of the `joined` edges, and their number."""
    parent = np.arange(network.n_nodes).astype(np.uint32)
    for e in range(len(joined)):
        if joined[e]:
            a, b = _root(parent, network.source[e]), _root(parent, network.target[e])
            parent[max(a, b)] = min(a, b)
    label = np.empty(network.n_nodes, np.int32)
    return label, _number_sets(parent, label)


@kernel
def by_falling_slack(slack: Singles) -> tuple[Indices, int]:
    """Edges in roughly falling order of `slack`, and how many of them, at the front, have some.

    An edge without slack holds minus its capacity, and the larger capacity comes first.
    """
    bits = slack.view(np.uint32)
    starts = np.zeros(_RANKS + 1, np.uint32)
    flip = _RANKS // 2 - 1
    for e in range(len(bits)):
        starts[((bits[e] >> _RANK_SHIFT) ^ flip) + 1] += 1
    for rank in range(_RANKS):
        starts[rank + 1] += starts[rank]
    n_slack = starts[_RANKS // 2]
    order = np.empty(len(bits), np.uint32)
    for e in range(len(bits)):
        rank = (bits[e] >> _RANK_SHIFT) ^ flip
        order[starts[rank]] = e
        starts[rank] += 1
    return order, n_slack


@kernel
def small_groups(network: Network, edges: Indices, largest: int) -> tuple[Ints, int, Indices]:
    """Join nodes along `edges`, taken in order, into pairs, then fours, up to groups of `largest`.

    Returns the groups, their number, and the edges that join them. Overwrites `edges`.
    """
    parent = np.arange(network.n_nodes).astype(np.uint32)
    size = np.ones(network.n_nodes, np.uint32)
    tree = np.empty(network.n_nodes, np.uint32)
    n_joins, n_left, limit = 0, len(edges), 2
    while limit <= largest:
        waiting, n_left = edges[:n_left], 0
        for e in waiting:
            a, b = _root(parent, network.source[e]), _root(parent, network.target[e])
            # In the last round a lone node joins any group, or the leaves of a hub would never merge.
            fits = size[a] + size[b] <= limit or (limit == largest and min(size[a], size[b]) == 1)
            if fits and a != b:
                parent[max(a, b)] = min(a, b)
                size[min(a, b)] = size[a] + size[b]
                tree[n_joins] = e
                n_joins += 1
            else:
                edges[n_left] = e
                n_left += a != b
        limit *= 2
    label = np.empty(network.n_nodes, np.int32)
    return label, _number_sets(parent, label), tree[:n_joins]


@kernel
def spanning_forest(network: Network, edges: Indices, sinks: Flags) -> Indices:
    """The `edges`, taken greedily in order, that connect every node to exactly one of the `sinks`."""
    parent = np.arange(network.n_nodes).astype(np.uint32)
    first_sink, n_others = np.argmax(sinks), 0
    for node in range(network.n_nodes):
        if sinks[node]:
            parent[node] = first_sink
        else:
            n_others += 1
    tree, n_joins = np.empty(n_others, np.uint32), 0
    for e in edges:
        if n_joins == n_others:
            break
        a, b = _root(parent, network.source[e]), _root(parent, network.target[e])
        if a != b:
            parent[max(a, b)] = min(a, b)
            tree[n_joins] = e
            n_joins += 1
    return tree[:n_joins]


@kernel
def drain(network: Network, tree: Indices, sinks: Flags, excess: Floats, flow: Floats) -> None:
    """Change `flow` along the `tree` edges until each tree's `excess` of outflow is all at its sink.

    A tree without a sink collects it at any one node.
    """
    n_nodes, source, target, _ = network
    # The XOR of a node's tree edges is its last edge once it has become a leaf.
    degree, last_edge = np.zeros(n_nodes, np.uint32), np.zeros(n_nodes, np.uint32)
    for e in tree:
        for end in (source[e], target[e]):
            degree[end] += 1
            last_edge[end] ^= e
    for start in range(n_nodes):
        leaf = np.uint32(start)
        while degree[leaf] == 1 and not sinks[leaf]:
            e = last_edge[leaf]
            other = np.uint32(source[e] ^ target[e] ^ leaf)
            sign = 1.0 if source[e] == leaf else -1.0
            for j in range(flow.shape[1]):
                flow[e, j] -= sign * excess[leaf, j]
                excess[other, j] += excess[leaf, j]
                excess[leaf, j] = 0.0
            degree[leaf] = 0
            degree[other] -= 1
            last_edge[other] ^= e
            leaf = other
