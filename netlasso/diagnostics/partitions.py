"""The partition that a column of the fitted table describes."""

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.contents.local_models import NO_CLUSTER
from netlasso.design.design import Design
from netlasso.errors import Invalid, blaming, quoted
from netlasso.tables.table import Table
from solver.arrays import Ints


def choose(contents: Contents, column: str | None, table: Table | None) -> tuple[Ints, pl.Series] | None:
    """None where the model's own clusters are to be examined."""
    spec = contents.manifest.spec
    with blaming("partition"):
        if column is None and not spec.fuses:
            raise Invalid(f"A fit under the {spec.penalty} penalty has no clusters. Name a column of them.")
        if column is None:
            return None
        if table is None or table.n_rows != len(contents.design().row_nodes):
            raise Invalid("It is a column of the table that was fitted, which is not at hand. Leave it out.")
        return _from_column(table, contents.design(), column)


def _from_column(table: Table, design: Design, column: str) -> tuple[Ints, pl.Series]:
    """Each node's place among the column's values, or `NO_CLUSTER` if it has none; and those values."""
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
