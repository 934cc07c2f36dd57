"""From a table and a graph's nodes to the arrays of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.design import node_ids
from netlasso.design.classes import read_classes
from netlasso.design.columns import Column, read_columns, read_numbers
from netlasso.design.encoding import Encoding, LabelKind, Transform, target_columns
from netlasso.design.node_ids import EXAMPLES, UNKNOWN, IdMatch, Positions
from netlasso.errors import Invalid, quoted
from netlasso.tables.rounded_ids import refuse_rounded_ids
from netlasso.tables.table import Table
from solver.arrays import Floats

# Postgres indexes keys of up to about 2,700 bytes.
MAX_ID_BYTES = 2000


@dataclass(frozen=True)
class Design:
    """`nodes` holds the graph's ids and the dataset's, sorted as text. Positions refer to it."""

    nodes: pl.Series
    graph_nodes: Positions
    row_nodes: Positions
    # In the user's units, or as class numbers, a column per target; NaN in unlabeled rows.
    targets: Floats
    # Of the encoding's columns.
    values: Floats
    labeled_rows: NDArray[np.bool_]
    labeled_nodes: NDArray[np.bool_]
    encoding: Encoding


def build_design(
    table: Table,
    graph_ids: pl.Series | None,
    *,
    node: str | None,
    id_match: IdMatch | None,
    target: str | list[str],
    label_kind: LabelKind,
    transform: Transform,
    features: Sequence[str],
    shared: Sequence[str],
    categorical: Sequence[str],
    standardize: bool,
    slope_scale: float,
) -> Design:
    classes, targets = _read_targets(table, target_columns(target), label_kind, transform)
    labeled_rows = _find_labeled(table, target_columns(target), targets)
    names = list(dict.fromkeys([*features, *shared]))
    columns = [Column.learn(table, name, labeled_rows, name in categorical) for name in names]
    values = read_columns(table, columns)
    for name, is_empty in zip(names, np.isnan(values)[labeled_rows].T, strict=True):
        if is_empty.all():
            field = "features" if name in features else "shared"
            raise Invalid(f"No labeled row has a value for {name!r}. Leave it out of `{field}`.", column=name)
    encoding = Encoding.learn(
        columns,
        len(features),
        values[labeled_rows],
        standardize,
        target=target,
        transform=transform,
        classes=classes,
        slope_scale=slope_scale,
        shared=[names.index(name) for name in shared],
    )
    ids = pl.int_range(table.n_rows, eager=True).cast(pl.String) if node is None else read_ids(table, node)
    nodes, graph_nodes, row_nodes = _place_rows(ids, graph_ids, id_match)
    return Design(
        nodes=nodes,
        graph_nodes=graph_nodes,
        row_nodes=row_nodes,
        targets=targets,
        values=values,
        labeled_rows=labeled_rows,
        labeled_nodes=np.bincount(row_nodes[labeled_rows], minlength=len(nodes)) > 0,
        encoding=encoding,
    )


def read_ids(table: Table, column: str) -> pl.Series:
    ids = table.text(column)
    if ids.has_nulls():
        raise table.refusal(
            column, ids.is_null().arg_true()[0], "The node id is empty. Fill it in, or drop the row."
        )
    refuse_rounded_ids(table, column)
    return ids


def _read_targets(
    table: Table, columns: list[str], kind: LabelKind, transform: Transform
) -> tuple[list[str] | None, Floats]:
    if kind == "class":
        classes, places = read_classes(table, columns[0])
        return classes, places[:, None]
    targets = read_numbers(table, columns)
    if kind == "count":
        reason = 'The loss "poisson" needs counts of 0 or more. Empty the cell, or choose another `loss`.'
        _refuse_first(table, columns, targets < 0, reason)
    if transform == "log":
        reason = (
            'The "log" transform needs targets above 0. Empty the cell, declare its value `missing` '
            "in the upload, or leave out `transform`."
        )
        _refuse_first(table, columns, targets <= 0, reason)
    return None, targets


def _find_labeled(table: Table, columns: list[str], targets: Floats) -> NDArray[np.bool_]:
    empty = np.isnan(targets)
    labeled = np.asarray(~empty.all(axis=1))
    if not labeled.any():
        raise Invalid(
            f"No row has a value for {quoted(columns)}. A fit needs at least one label.", field="target"
        )
    reason = "This target is empty while others of its row are not. Fill all of them, or none."
    _refuse_first(table, columns, empty & labeled[:, None], reason)
    return labeled


def _refuse_first(table: Table, columns: Sequence[str], faulty: NDArray[np.bool_], reason: str) -> None:
    if faulty.any():
        place = int(faulty.argmax()) % len(columns)
        table.refuse_cells(columns[place], pl.Series(faulty[:, place]), lambda _: reason)


def _place_rows(
    ids: pl.Series, graph_ids: pl.Series | None, id_match: IdMatch | None
) -> tuple[pl.Series, Positions, Positions]:
    """All nodes, and where the graph's nodes and the table's rows stand among them."""
    if graph_ids is None:
        # The graph is yet to be built, on the table's own nodes.
        ids = node_ids.unify_spellings(ids) if id_match == "loose" else ids
        graph_ids = ids.unique().sort()
    row_nodes = node_ids.match(ids, graph_ids, id_match)
    outside = row_nodes == UNKNOWN
    if outside.all():
        raise Invalid(
            f"The dataset and the graph have no node in common: column {ids.name!r} has "
            f"{quoted(ids.unique(maintain_order=True).head(EXAMPLES))}, and the graph has "
            f"{quoted(graph_ids.head(EXAMPLES))}. Name the column of the graph's ids in `node`.",
            field="node",
        )
    nodes, graph_nodes = graph_ids, np.arange(len(graph_ids), dtype=np.int64)
    if outside.any():
        strays = ids.filter(outside)
        if id_match == "loose":
            strays = node_ids.unify_spellings(strays)
        nodes = pl.concat([graph_ids, strays.unique()]).sort()
        graph_nodes = node_ids.locate(graph_ids, nodes)
        row_nodes = graph_nodes[row_nodes]
        row_nodes[outside] = node_ids.locate(strays, nodes)
    too_long = nodes.filter(nodes.str.len_bytes() > MAX_ID_BYTES)
    if len(too_long):
        raise Invalid(
            f"A node id is over {MAX_ID_BYTES} bytes: {quoted(too_long, 1)}. Shorten it.", field="node"
        )
    return nodes, graph_nodes, row_nodes
