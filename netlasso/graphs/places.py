"""Where rows and nodes lie, from the columns that a kind of graph names."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from netlasso.design.columns import Column, read_columns
from netlasso.design.design import Design
from netlasso.errors import Invalid, quoted
from netlasso.graphs.base import GraphKind
from netlasso.tables.table import Table
from solver.arrays import Floats


def learn_columns(table: Table, graph: GraphKind) -> list[Column]:
    for column, uses in Counter(graph.place_columns).items():
        if uses > 1:
            reason = "is named twice. Name each column once"
        elif (kind := table.type_of(column)) == "empty":
            reason = "is empty, so it places no node. Name another"
        elif kind != "number":
            reason = f"holds {kind} values, and distances need numbers. Name a column of numbers"
        else:
            continue
        raise Invalid(f"graph: The column {column!r} {reason}.", field="graph", column=column)
    return [Column.of_numbers(table, name) for name in graph.place_columns]


def of_rows(table: Table, graph: GraphKind, columns: Sequence[Column], *, is_new: bool = False) -> Floats:
    return graph.check_places(read_columns(table, columns, is_new=is_new), table.refusal)


def of_nodes(table: Table, graph: GraphKind, design: Design) -> Floats:
    """A node lies where its rows do. They may leave a cell empty, but not differ."""
    rows = of_rows(table, graph, design.encoding.place_columns)
    places = np.full((len(design.nodes), rows.shape[1]), np.nan)
    for axis, column in enumerate(graph.place_columns):
        _agree(table, column, design, rows[:, axis], places[:, axis])
    if (is_empty := np.isnan(places).all(axis=0)).any():
        columns = [column for column, empty in zip(graph.place_columns, is_empty, strict=True) if empty]
        raise Invalid(f"graph: No row has a place in {quoted(columns)}. Name other columns.", field="graph")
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
