"""Places for nodes that have none, in time that is linear in the graph's size."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

# A smaller graph affords more pivots and more rounds.
_LEAST_PIVOTS, _MOST_PIVOTS, _PAIRS_IN_A_ROUND = 20, 150, 400_000
_MOST_ROUNDS, _PAIRS_IN_ALL_ROUNDS = 50, 10_000_000
# Smaller components, and any beyond so many, are plain discs.
_LEAST_DRAWN_SIZE, _MOST_DRAWN = 4, 100
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_MARGIN = 1.5

# Not the solver's, which a process that only draws would take a second to import.
Floats = NDArray[np.float64]
# A place is a complex number here, so that a distance is an absolute value.
_Places = NDArray[np.complex128]


def of_graph(n_nodes: int, source: NDArray[np.integer], target: NDArray[np.integer]) -> _Places:
    """Each component by itself, with distances that follow the number of hops."""
    edges = csr_array((np.ones(len(source)), (source, target)), shape=(n_nodes, n_nodes))
    edges = csr_array(edges + edges.T)
    components = csgraph.connected_components(edges, directed=False)[1]
    sizes, places = np.bincount(components), _in_discs(components)
    n_pivots = min(max(_PAIRS_IN_A_ROUND // n_nodes, _LEAST_PIVOTS), _MOST_PIVOTS)
    rounds = min(_PAIRS_IN_ALL_ROUNDS // (n_nodes * n_pivots + 2 * len(source)), _MOST_ROUNDS)
    for component in np.argsort(-sizes, kind="stable")[:_MOST_DRAWN]:
        if sizes[component] >= _LEAST_DRAWN_SIZE:
            members = np.flatnonzero(components == component)
            places[members] = _drawn(edges[members][:, members], n_pivots, rounds)
    return _side_by_side(places, components)


def of_groups(groups: NDArray[np.integer]) -> _Places:
    """A disc for each group, whose area follows its size."""
    numbers = np.unique(groups, return_inverse=True)[1]
    return _side_by_side(_in_discs(numbers), numbers)


def _in_discs(groups: NDArray[np.integer]) -> _Places:
    """Like a sunflower's seeds, each group around 0."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    ranks = np.empty(len(groups))
    ranks[order] = np.arange(len(groups)) - (sizes.cumsum() - sizes).repeat(sizes)
    return np.asarray(np.sqrt(ranks / np.pi) * np.exp(1j * _GOLDEN_ANGLE * ranks))


def _drawn(edges: csr_array, n_pivots: int, rounds: int) -> _Places:
    """A connected graph around 0, about as wide as its disc would be."""
    pivots, hops = _far_apart(edges, n_pivots)
    places = _relaxed(_pivot_mds(hops), edges, pivots, hops, rounds)
    places -= places.mean()
    return np.asarray(places * np.sqrt(len(places)) / max(np.ptp(places.real), np.ptp(places.imag)) * 1.5)


def _far_apart(edges: csr_array, n_pivots: int) -> tuple[list[int], Floats]:
    """Some pivots, and a column of hops to each."""
    pivots, hops, nearest = [], [], np.full(edges.shape[0], np.inf)
    for _ in range(min(n_pivots, edges.shape[0])):
        pivots.append(int(nearest.argmax()))
        hops.append(csgraph.dijkstra(edges, indices=pivots[-1:])[0])
        nearest = np.minimum(nearest, hops[-1])
    return pivots, np.column_stack(hops)


def _pivot_mds(hops: Floats) -> _Places:
    """Brandes and Pich's scaling, in which a hop is about 1 long."""
    squares = hops**2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    y, x = (squares @ np.linalg.eigh(squares.T @ squares)[1][:, -2:]).T
    # Nodes with the same hops to every pivot would hide each other.
    jitter = np.random.default_rng(0).normal(scale=0.1, size=(len(x), 2)) @ np.array([1, 1j])
    return np.asarray((x + 1j * y) * hops.max() / np.ptp(x) + jitter)


def _relaxed(places: _Places, edges: csr_array, pivots: list[int], hops: Floats, rounds: int) -> _Places:
    """Stress majorization over the edges and the pivots. Each pivot stands in for the nodes around it."""
    near, far = edges.nonzero()
    degrees = np.diff(edges.indptr)
    weights = np.bincount(hops.argmin(axis=1)) ** 0.75 / np.where(hops > 0, hops, np.inf) ** 2
    for _ in range(rounds):
        by_edges = np.add.reduceat(places[far] + np.sign(places[near] - places[far]), edges.indptr[:-1])
        by_pivots = places[pivots] + hops * np.sign(places[:, None] - places[pivots])
        places = (by_edges + (weights * by_pivots).sum(axis=1)) / (degrees + weights.sum(axis=1))
    return places


def _side_by_side(places: _Places, groups: NDArray[np.integer]) -> _Places:
    points = np.column_stack([places.real, places.imag])
    low, high = (np.full((groups.max() + 1, 2), end) for end in (np.inf, -np.inf))
    np.minimum.at(low, groups, points)
    np.maximum.at(high, groups, points)
    corners = _packed(high - low + _MARGIN)
    return np.asarray((points + (corners - low)[groups]) @ np.array([1, 1j]))


def _packed(boxes: Floats) -> Floats:
    """Each box's lower left corner. From the tallest on, they fill columns like the words of a newspaper."""
    full_height = max(boxes[:, 1].max(), np.sqrt(boxes.prod(axis=1).sum() / 1.6))
    corners = np.empty_like(boxes)
    left = right = x = top = bottom = 0.0
    for box in np.argsort(-boxes[:, 1], kind="stable").tolist():
        width, height = boxes[box].tolist()
        if x + width > right:
            if bottom + height > full_height:
                left, bottom = right, 0.0
            right = max(right, left + width, left + full_height / 5)
            x, top, bottom = left, bottom, bottom + height
        corners[box] = x, -top - height
        x += width
    return corners
