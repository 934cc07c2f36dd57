"""Where nodes lie: where their rows do."""

import numpy as np

from netlasso.design.design import Design
from netlasso.errors import Invalid, quoted
from netlasso.graphs.base import GraphKind
from netlasso.tables.table import Table
from solver.arrays import Floats


def of_nodes(table: Table, graph: GraphKind, design: Design) -> Floats:
    """A node's rows may leave a cell empty, but not differ."""
    rows = graph.read_places(table, design.encoding.place_columns)
    places = np.full((len(design.nodes), rows.shape[1]), np.nan)
    columns = [graph.place_columns[graph.column_of_axis(axis)] for axis in range(graph.n_axes)]
    for axis, column in enumerate(columns):
        _agree(table, column, design, rows[:, axis], places[:, axis])
    if (is_empty := np.isnan(places).all(axis=0)).any():
        named = dict.fromkeys(column for column, empty in zip(columns, is_empty, strict=True) if empty)
        raise Invalid(f"graph: No row has a place in {quoted(named)}. Name other columns.", field="graph")
    return places


def _agree(table: Table, column: str, design: Design, values: Floats, of_nodes: Floats) -> None:
    """Write each node's one value to `of_nodes`."""
    filled = np.flatnonzero(~np.isnan(values))
    nodes = design.row_nodes[filled]
    first = np.full(len(of_nodes), len(values))
    np.minimum.at(first, nodes, filled)
    if (differs := values[filled] != values[first[nodes]]).any():
        at = int(differs.argmax())
        node, earlier = design.nodes[int(nodes[at])], int(first[nodes[at]])
        reason = (
            f"Node {quoted([node])} has {quoted([table.text(column)[earlier]])} on line {table.line(earlier)}"
            ', and its rows must agree on its place. Correct it, or set "node": null to make each row a node.'
        )
        raise table.refusal(column, filled[at], reason)
    of_nodes[nodes] = values[filled]
