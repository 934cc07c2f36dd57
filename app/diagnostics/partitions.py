"""The partition that a column of a job's dataset describes."""

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from app.datasets import store as datasets
from app.jobs.schemas import ResolvedSpec
from app.results.points import NO_CLUSTER
from netlasso.design.design import Design
from netlasso.errors import Invalid, quoted


def from_column(
    connection: sa.Connection, spec: ResolvedSpec, design: Design, column: str
) -> tuple[NDArray[np.int32], pl.Series]:
    """Each node's place among the column's values, or `NO_CLUSTER` if it has none; and those values."""
    table = datasets.load(connection, spec.dataset, [column])
    cells = table.categories(column)
    rows = cells.is_not_null().arg_true().to_numpy()
    values = cells.gather(rows)
    names, places = values.unique().sort(), values.rank("dense").to_numpy().astype(np.int32) - 1
    nodes = design.row_nodes[rows]
    cluster = np.full(len(design.nodes), NO_CLUSTER, np.int32)
    _, first = np.unique(nodes, return_index=True)
    cluster[nodes[first]] = places[first]
    if (differs := cluster[nodes] != places).any():
        at = int(differs.argmax())
        node, earlier = design.nodes[int(nodes[at])], names[int(cluster[nodes[at]])]
        reason = (
            f"An earlier row puts node {quoted([node])} in {quoted([earlier])}. Give each node one cluster."
        )
        raise table.refusal(column, rows[at], reason)
    if not design.labeled_nodes[nodes].any():
        raise Invalid(f"No labeled node has a value for {column!r}. Name another column.", column=column)
    return cluster, names
