"""A summary of the labels around a row. Those on the row's own node are never among them."""

import math
from typing import Protocol

import numpy as np

from solver.arrays import Floats, Longs
from solver.boosting.terrain import Terrain, Where
from solver.graphs import averaging
from solver.neighbors.index import NeighborIndex
from solver.problems.losses import Loss
from solver.problems.penalties.weber import neighbor_mean

_NEAREST, _NEAR = 20, 10
# Fewer labeled places than this make no map.
LEAST_PLACES = 60
_ANGLES = np.radians(np.arange(0, 180, 30))
_AXES = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_MOST_PLACE_COLUMNS = 32


class Neighborhood(Protocol):
    @property
    def nbytes(self) -> int: ...

    def describe(self, where: Where, values: Floats, effects: Floats) -> Floats:
        """Inputs for the trees, of rows with these `values`, to which the shared effects add `effects`."""


def neighborhood(terrain: Terrain, loss: Loss, rows: Longs, target: Floats, effects: Floats) -> Neighborhood:
    """From the labels `target` of the terrain's `rows`."""
    encoded = loss.encode(target)
    level = loss.intercept_for(encoded.mean(axis=0, keepdims=True)) - effects.mean(axis=0)
    for _ in range(loss.newton_rounds):
        slope, curvature = loss.newton_terms(level + effects, encoded)
        level = level - slope.sum(axis=0) / curvature.sum(axis=0)
    outputs = slice(-effects.shape[1], None)
    labels = loss.as_response(target)[:, outputs]
    residuals = labels - loss.response(level + effects)[:, outputs]
    if terrain.metric is None:
        return _OnGraph(terrain, rows, np.hstack([residuals, labels - labels.mean(axis=0)]))
    return _OnMap(terrain, rows, residuals, labels, effects)


class _OnMap:
    """The nearest labeled nodes as the crow flies, however the graph runs."""

    def __init__(
        self, terrain: Terrain, rows: Longs, residuals: Floats, labels: Floats, effects: Floats
    ) -> None:
        assert terrain.metric is not None
        self._terrain, self._n_outputs, self._unit = terrain, labels.shape[1], float(effects.std()) or 1.0
        self._nodes, node = np.unique(terrain.row_nodes[rows], return_inverse=True)
        table = np.hstack([residuals, labels, self._traits(terrain.values[rows], effects)])
        self._table = averaging.over_rows(node, len(self._nodes)) @ table
        self._origin = terrain.places[np.isfinite(terrain.places).all(axis=1).argmax()]
        places = terrain.places[self._nodes]
        # A fold may have kept only labels that are nowhere. It then scores no row either.
        self._index = NeighborIndex(np.where(np.isnan(places).all(), self._origin, places), terrain.metric)

    @property
    def nbytes(self) -> int:
        return int(self._table.nbytes) + self._index.nbytes

    def describe(self, where: Where, values: Floats, effects: Floats) -> Floats:
        found, distances = self._nearest(where)
        table, c = self._table[found], self._n_outputs
        residuals, labels = table[:, :, :c], table[:, :, c : 2 * c]
        unlike = table[:, :, 2 * c :] - self._traits(values, effects)[:, None]
        reach = distances[:, :_NEAR][:, -1:]
        near = 1 / (1 + 1.5 * distances / (reach + 1e-300))
        alike = near * np.exp(-3 * np.abs(unlike).mean(axis=2))
        weights = np.stack([near**2, near / (1 + 9 * unlike[:, :, 0] ** 2), alike], axis=1) + 1e-300
        weights /= weights.sum(axis=2, keepdims=True)
        running = residuals.cumsum(axis=1) / np.arange(1, found.shape[1] + 1)[:, None]
        ordered = np.sort(residuals[:, :_NEAR], axis=1)
        parts = [
            self._flat(where.places) @ _AXES,
            distances[:, :1],
            reach,
            running.take([0, 2, _NEAR - 1, _NEAREST - 1], axis=1, mode="clip"),
            ordered[:, ordered.shape[1] // 2],
            ordered.std(axis=1),
            weights @ residuals,
            weights[:, ::2] @ labels,
            unlike[:, :_NEAR].mean(axis=1),
        ]
        return np.hstack([each.reshape(len(values), math.prod(each.shape[1:])) for each in parts])

    def _nearest(self, where: Where) -> tuple[Longs, Floats]:
        """A row that is nowhere gets those of the origin."""
        places = np.where(np.isnan(where.places), self._origin, where.places)
        found, distances = self._index.query(places, _NEAREST + 1)
        if found.shape[1] == 1:
            return found.astype(np.int64), distances
        is_other = self._nodes[found] != where.nodes[:, None]
        is_other[:, -1] &= ~is_other.all(axis=1)
        shape = len(found), found.shape[1] - 1
        return found[is_other].reshape(shape).astype(np.int64), distances[is_other].reshape(shape)

    def _traits(self, values: Floats, effects: Floats) -> Floats:
        return np.hstack([effects[:, -1:] / self._unit, self._terrain.standardized(values)])

    def _flat(self, places: Floats) -> Floats:
        steps: Floats = places - self._origin
        if self._terrain.metric != "great_circle":
            return steps
        east = ((steps[:, 1] + 180) % 360 - 180) * np.cos(np.radians(self._origin[0]))
        return np.column_stack([east, steps[:, 0]])


class _OnGraph:
    """Means over one and two hops: of the columns, of having a label, and of labels and residuals."""

    def __init__(self, terrain: Terrain, rows: Longs, outcomes: Floats) -> None:
        n_nodes, hop, self._n_outputs = terrain.graph.n_nodes, terrain.over_neighbors, outcomes.shape[1]
        columns = averaging.over_rows(terrain.row_nodes, n_nodes) @ terrain.standardized(terrain.values)
        labels = np.column_stack([np.ones(len(rows)), outcomes])
        own = np.hstack([averaging.over_rows(terrain.row_nodes[rows], n_nodes) @ labels, columns])
        first, back = hop @ own, (hop * hop.T).sum(axis=1)[:, None]
        second = hop @ first - back * own
        # What is left of a node's own label is only rounding, but a tree would find it.
        second[np.abs(second) < 1e-9 * back * np.abs(own)] = 0.0
        self._own, self._seen = own, np.hstack([first, second])
        # In a graph of nearest neighbors, a new node's count says nothing.
        self._degrees = None if terrain.places.size else np.diff(hop.indptr)

    @property
    def nbytes(self) -> int:
        return int(self._own.nbytes + self._seen.nbytes)

    def describe(self, where: Where, values: Floats, effects: Floats) -> Floats:
        seen, width, is_new = self._seen[where.nodes], self._own.shape[1], where.nodes < 0
        degrees = np.zeros(len(seen)) if self._degrees is None else self._degrees[where.nodes]
        if where.around is not None:
            indptr, nodes, weights = where.around
            theirs = np.hstack([self._own[nodes], self._seen[nodes, :width]])
            seen[is_new] = neighbor_mean(theirs, indptr, np.arange(len(nodes)), weights)[0][is_new]
            degrees[is_new] = np.diff(indptr)[is_new] * (self._degrees is not None)
        among_labeled = [
            seen[:, start + 1 : start + 1 + self._n_outputs] / (seen[:, [start]] + 1e-3)
            for start in (0, width)
        ]
        return np.column_stack([seen, *among_labeled, degrees, where.places[:, :_MOST_PLACE_COLUMNS]])
