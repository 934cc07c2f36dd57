"""What the trees may know of a table and its graph, whichever labels are held out."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from solver.arrays import Floats, Ints, Longs
from solver.graphs import averaging
from solver.graphs.graph import Graph
from solver.neighbors.graph import Around
from solver.neighbors.metrics import MetricName

# In standard deviations.
_FARTHEST = 5.0


class Where(NamedTuple):
    """Each row's node, or -1 for a new one, with its place and the neighbors of the new ones."""

    nodes: NDArray[np.integer]
    places: Floats
    around: Around | None = None


@dataclass(frozen=True, eq=False)
class Terrain:
    """`values` has a row for each of `row_nodes`, labeled or not, and `places` one for each node.

    `labeled` are the rows of the problem. `compared` are the columns in which a row is compared with its
    neighbors. With a `metric`, the places are points on a map.
    """

    graph: Graph
    row_nodes: Longs
    values: Floats
    labeled: Longs
    compared: list[int]
    places: Floats
    metric: MetricName | None

    def at(self, nodes: Ints | Longs) -> Where:
        return Where(nodes, self.places[nodes])

    def standardized(self, values: Floats) -> Floats:
        """The compared columns, with 0 for an empty cell."""
        mean, spread = self._moments
        cells = (values.take(self.compared, axis=1) - mean) / spread
        return np.where(np.isnan(cells), 0.0, cells).clip(-_FARTHEST, _FARTHEST)

    @cached_property
    def over_neighbors(self) -> sparse.csr_array:
        return averaging.over_neighbors(self.graph)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        cells = self.values.take(self.compared, axis=1)
        spread = np.nanstd(cells, axis=0)
        return np.nanmean(cells, axis=0), np.where(spread > 0, spread, 1.0)


def strongest(values: Floats, labels: Floats, count: int) -> list[int]:
    """The columns that are most correlated with any column of `labels`."""
    cells, labels = np.nan_to_num(values - np.nanmean(values, axis=0)), labels - labels.mean(axis=0)
    cells, labels = (each / (np.linalg.norm(each, axis=0) + 1e-300) for each in (cells, labels))
    strength = np.abs(cells.T @ labels).max(axis=1)
    return sorted(np.argsort(-strength, kind="stable")[:count].tolist())
