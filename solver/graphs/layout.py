"""Renumbering of the caller's graph, so that neighbors are close in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solver.arrays import Flags, Floats, Indices, Ints, Longs
from solver.graphs.graph import Graph
from solver.graphs.halo import WHOLE, Halo, Sets
from solver.graphs.network import Contraction, Network, contract
from solver.kernels.jit import kernel

# One breadth-first search would order a large planar graph in long, thin rings, which no cache holds.
_PATCH = 512
_NEW, _BORDERING, _PLACED = 0, 1, 2


@dataclass(frozen=True)
class Layout:
    """The components that hold a label, one after the other, each as a sequence of compact patches."""

    renumbering: Contraction
    components: Sets
    halo: Halo = WHOLE

    @property
    def component(self) -> Ints:
        return self.components.label

    @property
    def n_components(self) -> int:
        return self.components.count

    @cached_property
    def roots(self) -> Flags:
        """One labeled node of each component: the first."""
        return np.diff(self.component, prepend=np.int32(-1)) > 0

    def totals(self, values: Floats) -> Floats:
        """The sum of each component's rows."""
        return np.add.reduceat(values, np.flatnonzero(self.roots))


def lay_out(graph: Graph, labeled_nodes: Ints) -> Layout:
    position, components = order_nodes(adjacency_of(graph), labeled_nodes)
    return Layout(contract(_as_network(graph), position, len(components.label)), components)


def adjacency_of(graph: Graph) -> tuple[Indices, Indices]:
    """Node `i` has the neighbors from `starts[i]` to `starts[i + 1]`. `starts` has a spare entry."""
    return _adjacency(_as_network(graph))


def order_nodes(adjacency: tuple[Indices, Indices], labeled_nodes: Ints | Longs) -> tuple[Ints, Sets]:
    """Each node's position, or -1 out of the labels' reach; and the components of the positions."""
    labeled = np.zeros(len(adjacency[0]) - 2, np.bool_)
    labeled[labeled_nodes] = True
    position, component, n_components = _grow_patches(*adjacency, labeled)
    return position, Sets(component, n_components)


def _as_network(graph: Graph) -> Network:
    return Network(graph.n_nodes, graph.source.view(np.uint32), graph.target.view(np.uint32), graph.weight)


@kernel
def _adjacency(network: Network) -> tuple[Indices, Indices]:
    n_nodes, source, target, weight = network
    starts = np.zeros(n_nodes + 2, np.uint32)
    for e in range(len(source)):
        if weight[e] > 0:
            starts[source[e] + 2] += 1
            starts[target[e] + 2] += 1
    for i in range(n_nodes):
        starts[i + 2] += starts[i + 1]
    neighbors = np.empty(starts[-1], np.uint32)
    for e in range(len(source)):
        if weight[e] > 0:
            u, v = source[e], target[e]
            neighbors[starts[u + 1]] = v
            starts[u + 1] += 1
            neighbors[starts[v + 1]] = u
            starts[v + 1] += 1
    return starts, neighbors


@kernel
def _grow_patches(starts: Indices, neighbors: Indices, labeled: Flags) -> tuple[Ints, Ints, int]:
    """Each patch is a breadth-first search of limited size, from a node that borders an earlier patch."""
    n_nodes = len(labeled)
    state = np.zeros(n_nodes, np.uint8)
    queue, border = np.empty(n_nodes + 1, np.uint32), np.empty(n_nodes + 1, np.uint32)
    position = np.full(n_nodes, -1, np.int32)
    component = np.empty(n_nodes, np.int32)
    head = tail = n_components = 0
    for root in range(n_nodes):
        if state[root] != _NEW or not labeled[root]:
            continue
        border[0], n_tried, n_border = root, 0, 1
        while n_tried < n_border:
            seed = border[n_tried]
            n_tried += 1
            if state[seed] == _PLACED:
                continue
            state[seed], queue[tail] = _PLACED, seed
            tail += 1
            full = tail + _PATCH
            while head < tail:
                node = queue[head]
                position[node], component[head] = head, n_components
                head += 1
                if tail < full:
                    for other in neighbors[starts[node] : starts[node + 1]]:
                        queue[tail] = other
                        tail += state[other] != _PLACED
                        state[other] = _PLACED
                else:
                    for other in neighbors[starts[node] : starts[node + 1]]:
                        border[n_border] = other
                        n_border += state[other] == _NEW
                        state[other] = max(state[other], _BORDERING)
        n_components += 1
    return position, component[:tail], n_components
