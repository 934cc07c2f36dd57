"""What boosted trees may know of a table."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

import solver
from netlasso.design.columns import UNSEEN
from netlasso.design.design import Design
from netlasso.design.encoding import Encoding
from solver.arrays import Floats
from solver.boosting.neighborhood import LEAST_PLACES
from solver.boosting.terrain import strongest
from solver.neighbors.metrics import MetricName

_COMPARED_ON_MAP, _COMPARED_ON_GRAPH = 5, 24


class Outlook(BaseModel):
    """How trees look at a row's neighbors."""

    model_config = ConfigDict(frozen=True)

    # The places of the columns in which they compare it with them.
    compared: list[int]
    # None unless they find those on a map.
    metric: MetricName | None

    @classmethod
    def of(cls, design: Design, labels: Floats, places: Floats, metric: MetricName | None) -> Self:
        """`labels` has a column for each target or class, and `metric` is that of a map."""
        if (~np.isnan(places[design.labeled_nodes]).any(axis=1)).sum() < LEAST_PLACES:
            metric = None
        values = design.values[design.labeled_rows]
        columns = zip(design.encoding.columns, values.T, strict=True)
        ordered = [
            at
            for at, (column, cells) in enumerate(columns)
            if not (column.is_one_hot or np.isnan(cells).all())
        ]
        count = _COMPARED_ON_MAP if metric else _COMPARED_ON_GRAPH
        return cls(
            compared=[ordered[at] for at in strongest(values[:, ordered], labels, count)], metric=metric
        )

    def terrain(self, design: Design, graph: solver.Graph, places: Floats) -> solver.Terrain:
        values, labeled = for_trees(design.encoding, design.values), np.flatnonzero(design.labeled_rows)
        return solver.Terrain(graph, design.row_nodes, values, labeled, self.compared, places, self.metric)


def for_trees(encoding: Encoding, values: Floats) -> Floats:
    """A category that no label has counts as empty."""
    is_unseen = (values == UNSEEN) & encoding.are_one_hot
    return np.where(is_unseen, np.nan, values) if is_unseen.any() else values
