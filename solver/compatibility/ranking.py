"""Which unlabeled nodes are most worth labeling next.

The flow test asks whether the labels can drain what flows in. Its answer rests on the one worst cut, so the
ranking uses its smooth relative: a current enters at each node, more where the fit is in doubt, and drains at
the labels. The best node to label is the one whose grounding saves the most energy. That also lowers the
potential all around it, which keeps the next choice away.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from solver.arrays import Flags, Floats, Longs
from solver.compatibility.partition import adjacency, components, only_edges
from solver.graphs.network import Network

# Each node also drains by this share of the median degree, so that one far from any label stays finite.
_LEAK = 1e-3
# The share of the current that follows the doubt. The rest is even, and finds what no label hints at.
_DOUBT = 0.7
# Degrees count up to this quantile. A hub holds many nodes, but its label is often unlike theirs.
_HUB_QUANTILE = 0.8
_DOUBT_DIMENSIONS = 4
_MAX_STEPS = 500


def rank(
    network: Network, x: Floats, labeled: Flags, count: int, progress: Callable[[float], None]
) -> tuple[Longs, Floats]:
    """Up to `count` nodes, best first, and the share of the energy that each saves after those before it."""
    count = min(count, int((~labeled).sum()))
    chosen, gains = np.empty(count, np.int64), np.empty(count)
    if count == 0:
        return chosen, gains
    circuit = _Circuit(network, labeled)
    current = _current(circuit, x)
    potential = circuit.potential(current)
    energy = current @ potential
    for place in range(count):
        progress(place / count)
        best = int(np.where(circuit.free, potential**2 / circuit.rough_resistances(), -1).argmax())
        response = circuit.potential(np.arange(len(potential)) == best)
        chosen[place], gains[place] = circuit.nodes[best], potential[best] ** 2 / (response[best] * energy)
        potential -= response * (potential[best] / response[best])
        circuit.ground(best)
    return chosen, gains


class _Circuit:
    """The unlabeled `nodes`, with the weights as conductances. Its vectors follow their order."""

    def __init__(self, network: Network, labeled: Flags) -> None:
        weights = adjacency(network)
        degree = weights.sum(axis=1)
        usual, most = np.quantile(degree[degree > 0], [0.5, _HUB_QUANTILE]) if degree.any() else (1.0, 1.0)
        order = csgraph.reverse_cuthill_mckee(weights, symmetric_mode=True)
        self.nodes, self.labels = order[~labeled[order]], np.flatnonzero(labeled)
        self.free = np.ones(len(self.nodes), np.bool_)
        weights = sparse.csr_array(weights[self.nodes] / usual)
        self.to_labels = weights[:, self.labels]
        self._degree = degree[self.nodes] / usual + _LEAK
        self._laplacian = sparse.csr_array(sparse.diags_array(self._degree) - weights[:, self.nodes])
        self._own_resistance = 1 / np.minimum(self._degree, most / usual)
        piece, _ = components(only_edges(network, ~labeled[network.source] & ~labeled[network.target]))
        self._piece = piece[self.nodes]
        self._drain = np.bincount(self._piece, self.to_labels.sum(axis=1) + _LEAK)

    def potential(self, current: Floats | Flags) -> Floats:
        shape, scale = self._laplacian.shape, self.free / self._degree
        # The preconditioner keeps every step at zero on the grounded nodes.
        laplacian = linalg.LinearOperator(
            shape, lambda step: self.free * (self._laplacian @ step), dtype=float
        )
        jacobi = linalg.LinearOperator(shape, lambda residual: scale * residual, dtype=float)
        # One node's current, spread evenly over all, must still count as a residual.
        tolerance = 0.1 / np.sqrt(len(scale) + 1e4)
        found, _ = linalg.cg(laplacian, current.astype(float), rtol=tolerance, maxiter=_MAX_STEPS, M=jacobi)
        return np.asarray(found, np.float64)

    def rough_resistances(self) -> Floats:
        """To the ground: through a node's own edges, and then those that leave its connected piece."""
        resistances: Floats = self._own_resistance + 1 / self._drain[self._piece]
        return resistances

    def ground(self, node: int) -> None:
        self.free[node] = False
        self._drain[self._piece[node]] += self._degree[node]


def _current(circuit: _Circuit, x: Floats) -> Floats:
    """A node's doubt is the mean squared difference between its fit and that at the label where a random walk
    from it ends. A walk that leaks away counts with the variance over all labels.
    """
    centered = np.nan_to_num(x - x[circuit.labels].mean(axis=0))
    if x.shape[1] > _DOUBT_DIMENSIONS:
        _, axes = np.linalg.eigh(centered[circuit.labels].T @ centered[circuit.labels])
        centered = centered @ axes[:, -_DOUBT_DIMENSIONS:]
    own, at_labels = centered[circuit.nodes], centered[circuit.labels]
    squares = (at_labels**2).sum(axis=1)
    arrival, mean_square, *mean = (
        circuit.potential(circuit.to_labels @ values)
        for values in (np.ones(len(squares)), squares, *at_labels.T)
    )
    doubt = mean_square + (own * (arrival[:, None] * own - 2 * np.transpose(mean))).sum(axis=1)
    doubt = np.maximum(doubt + (1 - arrival) * squares.mean(), 0)
    current: Floats = 1 - _DOUBT + _DOUBT * doubt / (doubt.mean() or 1.0)
    return current
