"""The rows of a request as arrays, and the nodes that each draws on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.inference.schemas import Method
from netlasso.design.node_ids import Positions
from solver.arrays import Flags, Floats


class Links(NamedTuple):
    """Row `i` draws on the model's `nodes[indptr[i]:indptr[i + 1]]`."""

    indptr: Positions
    nodes: NDArray[np.integer]
    weights: Floats

    @classmethod
    def of_grid(cls, nodes: NDArray[np.integer], weights: Floats) -> "Links":
        """From as many for each row."""
        return cls(np.arange(0, nodes.size + 1, nodes.shape[1]), nodes.ravel(), weights.ravel())

    @classmethod
    def none(cls, n_rows: int) -> "Links":
        return cls(np.zeros(n_rows + 1, np.int64), np.empty(0, np.int64), np.empty(0))

    def only(self, kept: Flags) -> "Links":
        if np.count_nonzero(kept) == len(kept):
            return self
        kept_before = np.concatenate([[0], kept.cumsum()])
        return Links(kept_before[self.indptr], self.nodes[kept], self.weights[kept])

    def of_rows(self, wanted: Flags) -> "Links":
        """Without the links of the other rows."""
        return self.only(wanted.repeat(np.diff(self.indptr)))

    def between(self, start: int, stop: int) -> "Links":
        indptr = self.indptr[start : stop + 1]
        span = slice(indptr[0], indptr[-1])
        return Links(indptr - indptr[0], self.nodes[span], self.weights[span])

    def filled(self, empty_rows: Flags, others: "Links") -> "Links":
        """With `others`, which has a row for each of `empty_rows`."""
        if len(others.indptr) == len(self.indptr):
            return others
        added = np.zeros(len(self.indptr), np.int64)
        added[1:][empty_rows] = np.diff(others.indptr)
        at = self.indptr.repeat(added)
        return Links(
            self.indptr + added.cumsum(),
            np.insert(self.nodes, at, others.nodes),
            np.insert(self.weights, at, others.weights),
        )


class Queries(NamedTuple):
    """A row has given neighbors, or is a known node and its own only link, or is yet to be placed."""

    names: Sequence[str | None] | pl.Series
    # Of the encoding's columns.
    values: Floats
    links: Links
    is_known: Flags
    is_placed: Flags
    # Of the graph's columns. They matter only where `is_placed`.
    points: Floats
    method: Method

    def between(self, start: int, stop: int) -> "Queries":
        at = slice(start, stop)
        return Queries(
            self.names[at],
            self.values[at],
            self.links.between(start, stop),
            self.is_known[at],
            self.is_placed[at],
            self.points[at],
            self.method,
        )
