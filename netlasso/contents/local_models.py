"""One step of a model in its least form, from which all its lists follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

import solver
from solver.arrays import Floats

NO_CLUSTER = -1


@dataclass(frozen=True)
class LocalModels:
    """`clusters` gives each node's row of `parameters`, or `NO_CLUSTER`. Values are in the solver's units.

    Unless the penalty fuses, those numbers are no clusters to show.
    """

    clusters: NDArray[np.int32]
    parameters: Floats
    # Each node's `low` and `high`, where they are computed.
    ranges: Mapping[str, Floats]

    @classmethod
    def of(cls, solution: solver.Solution) -> Self:
        members = np.flatnonzero(solution.clusters != NO_CLUSTER)
        any_member = np.empty(solution.n_clusters, np.intp)
        any_member[solution.clusters[members]] = members
        ends = {"low": solution.low, "high": solution.high}
        ranges = {name: end for name, end in ends.items() if end is not None}
        return cls(solution.clusters, solution.x[any_member], ranges)

    @classmethod
    def from_frames(cls, read: Callable[[str], pl.DataFrame]) -> Self:
        nodes = read("nodes")
        clusters = nodes["cluster"].to_numpy(writable=True)
        parameters = read("parameters")["value"].to_numpy(writable=True).reshape(clusters.max() + 1, -1)
        values = pl.Series(rows_of(parameters[:, 0], clusters))
        ranges = {end.name: end.fill_null(values).to_numpy() for end in nodes.drop("cluster")}
        return cls(clusters, parameters, ranges)

    def to_frames(self) -> dict[str, pl.DataFrame]:
        """Most ends of ranges are the node's own value. Those are left null, which takes no room."""
        values = rows_of(self.parameters[:, 0], self.clusters)
        ends = {name: np.where(end == values, np.nan, end) for name, end in self.ranges.items()}
        return {
            "nodes": pl.DataFrame({"cluster": self.clusters, **ends}, nan_to_null=True),
            "parameters": pl.DataFrame({"value": self.parameters.ravel()}),
        }

    def of_nodes(self, nodes: NDArray[np.integer]) -> Floats:
        return rows_of(self.parameters, self.clusters[nodes])


def rows_of(values: Floats, positions: NDArray[np.integer]) -> Floats:
    """The rows at these positions, and NaN for a negative one."""
    rows: Floats = values[positions]
    rows[positions < 0] = np.nan
    return rows
