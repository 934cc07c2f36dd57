"""Linear effects of columns' averages over the graph, under one ridge. The averages are never formed.

Each node sends a *message*: slopes times its own columns, plus other slopes times their diffusion. A row
gets the weighted mean of its neighbors' messages, plus third slopes times its own columns.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from solver.arrays import Floats, Longs
from solver.graphs import averaging
from solver.graphs.graph import Graph
from solver.problems.losses import Loss

# With so many labels for each column, any faint ridge will do. With fewer, a search starts at the first.
_LABELS_PER_COLUMN, _FAINT_RIDGE = 30, 3e-4
_RIDGES = (0.03, 0.01, 0.003, 3e-4, 0.3, 3.0, 30.0, 300.0)
# The ridge weighs least on the diffusion, which is the least noisy.
_OWN, _NEXT = 0.3, 0.15
_HOPS, _PASSED_ON = 8, 0.85
_STEPS, _SETTLED = 8, 1e-6
# So few columns are quicker to average once than in every step.
_FEW_COLUMNS = 40


class Smoothed(NamedTuple):
    """A row adds `its values @ own + level` and the mean of its neighbors' `messages`."""

    own: Floats
    level: Floats
    messages: Floats


class Smoothing:
    """`values` has a row for each of `row_nodes`, labeled or not. `labeled` are the rows of the problem."""

    def __init__(self, graph: Graph, row_nodes: Longs, values: sparse.csr_array, labeled: Longs) -> None:
        self.n_columns = values.shape[1]
        self._values, self._labeled_values, self._nodes = values, values[labeled], row_nodes[labeled]
        self._graph, self._over_rows = graph, averaging.over_rows(row_nodes, graph.n_nodes)

    @property
    def ridges(self) -> Sequence[float]:
        """Those worth trying: the usual one, then ever smaller ones, then ever larger ones."""
        return [_FAINT_RIDGE] if len(self._nodes) >= _LABELS_PER_COLUMN * self.n_columns else _RIDGES

    def fit(
        self,
        loss: Loss,
        rows: Longs,
        target: Floats,
        offset: Floats | None,
        row_weight: Floats,
        ridge: float,
        should_stop: Callable[[], bool],
    ) -> Floats:
        """The slopes, from the labels of `rows`, which index the labeled ones."""
        design, target = self._design, loss.encode(target)
        given = np.zeros_like(target) if offset is None else offset
        level = loss.intercept_for(target.mean(axis=0, keepdims=True)) - given.mean(axis=0)
        slopes, fitted = np.zeros((design.shape[1], target.shape[1])), np.zeros_like(target)
        weight, response = np.zeros((2, design.shape[0], target.shape[1]))
        for _ in range(loss.newton_rounds + loss.is_classifier):
            slope, weight[rows] = loss.newton_terms(given + level + fitted, target)
            response[rows] = level + fitted - slope / weight[rows]
            weight[rows] *= row_weight[:, None]
            slopes = _ridge_fit(design, weight, response, ridge, slopes, should_stop)
            fitted = (design @ slopes)[rows]
            level = np.average(response[rows] - fitted, axis=0, weights=weight[rows])
        return slopes

    def offsets(self, slopes: Floats) -> Floats:
        """What they add to each labeled row, centered."""
        added: Floats = self._design @ slopes
        return added - added.mean(axis=0)

    def parts(self, slopes: Floats) -> Smoothed:
        own, messages = _OWN * slopes[: self.n_columns], self._messages(slopes)
        level = -(self._labeled_values @ own).mean(axis=0)
        return Smoothed(own, level, messages - self.received(messages)[self._nodes].mean(axis=0))

    def received(self, messages: Floats) -> Floats:
        """By each node."""
        return np.asarray(self._hop @ messages)

    @cached_property
    def _hop(self) -> sparse.csr_array:
        """A node without neighbors stands in for them itself."""
        hop = averaging.over_neighbors(self._graph)
        return sparse.csr_array(hop + sparse.diags_array((hop.sum(axis=1) == 0) * 1.0))

    @cached_property
    def _design(self) -> Floats | LinearOperator:
        shape = len(self._nodes), 3 * self.n_columns
        if self.n_columns <= _FEW_COLUMNS:
            columns, own = (self._over_rows @ self._values).toarray(), self._labeled_values.toarray()
            near, far = (
                self.received(each)[self._nodes] for each in (columns, _diffused(self._hop, columns))
            )
            return np.hstack([_OWN * own, _NEXT * near, far])
        return LinearOperator(shape, self._forward, self._backward, self._forward, np.float64, self._backward)

    def _messages(self, slopes: Floats) -> Floats:
        near, far = (self._over_rows @ (self._values @ each) for each in np.split(slopes, 3)[1:])
        return np.asarray(_NEXT * near + _diffused(self._hop, far))

    def _forward(self, slopes: Floats) -> Floats:
        own = _OWN * (self._labeled_values @ slopes[: self.n_columns])
        return np.asarray(own + self.received(self._messages(slopes))[self._nodes])

    def _backward(self, of_rows: Floats) -> Floats:
        of_nodes, back = np.zeros((self._graph.n_nodes, *of_rows.shape[1:])), self._hop.T
        np.add.at(of_nodes, self._nodes, of_rows)
        sent = back @ of_nodes
        near, far = (self._values.T @ (self._over_rows.T @ each) for each in (sent, _diffused(back, sent)))
        return np.concatenate([_OWN * (self._labeled_values.T @ of_rows), _NEXT * near, far])


def _diffused(hop: sparse.csr_array | sparse.csc_array, values: Floats) -> Floats:
    spread, kept = values, (1 - _PASSED_ON) * values
    for _ in range(_HOPS):
        spread = kept + _PASSED_ON * (hop @ spread)
    return spread


def _ridge_fit(
    design: Floats | LinearOperator,
    weight: Floats,
    response: Floats,
    ridge: float,
    slopes: Floats,
    should_stop: Callable[[], bool],
) -> Floats:
    """Conjugate gradients from `slopes`, for all outputs at once, each with a free intercept."""

    def pull(values: Floats) -> Floats:
        return np.asarray(design.T @ (weight * (values - np.average(values, axis=0, weights=weight))))

    direction = residual = pull(response - design @ slopes) - ridge * slopes
    first = size = np.square(residual).sum(axis=0)
    # A matrix is small, and takes many more steps in the same time.
    for _ in range(_STEPS * (5 if isinstance(design, np.ndarray) else 1)):
        if (size <= _SETTLED * first).all() or should_stop():
            break
        bent = pull(design @ direction) + ridge * direction
        step = size / ((direction * bent).sum(axis=0) + 1e-300)
        slopes, residual = slopes + step * direction, residual - step * bent
        size, before = np.square(residual).sum(axis=0), size
        direction = residual + size / (before + 1e-300) * direction
    return slopes
