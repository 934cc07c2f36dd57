"""The nodes that each new row draws on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from netlasso.design.node_ids import Positions
from solver.arrays import Flags, Floats


class Links(NamedTuple):
    """Row `i` draws on the model's `nodes[indptr[i]:indptr[i + 1]]`."""

    indptr: Positions
    nodes: NDArray[np.integer]
    weights: Floats

    @classmethod
    def of_grid(cls, nodes: NDArray[np.integer], weights: Floats) -> Links:
        """From as many for each row."""
        return cls(np.arange(0, nodes.size + 1, nodes.shape[1]), nodes.ravel(), weights.ravel())

    @classmethod
    def none(cls, n_rows: int) -> Links:
        return cls(np.zeros(n_rows + 1, np.int64), np.empty(0, np.int64), np.empty(0))

    def only(self, kept: Flags) -> Links:
        kept_before = np.concatenate([[0], kept.cumsum()])
        return Links(kept_before[self.indptr], self.nodes[kept], self.weights[kept])

    def between(self, rows: slice) -> Links:
        indptr = self.indptr[rows.start : rows.stop + 1]
        span = slice(indptr[0], indptr[-1])
        return Links(indptr - indptr[0], self.nodes[span], self.weights[span])

    def filled(self, empty_rows: Flags, others: Links) -> Links:
        """With `others`, which has a row for each of `empty_rows`."""
        added = np.zeros(len(self.indptr), np.int64)
        added[1:][empty_rows] = np.diff(others.indptr)
        at = self.indptr.repeat(added)
        return Links(
            self.indptr + added.cumsum(),
            np.insert(self.nodes, at, others.nodes),
            np.insert(self.weights, at, others.weights),
        )
