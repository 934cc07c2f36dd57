"""From a table of edges to a simple undirected graph, with an account of every row."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.edge_lists import matrix
from netlasso.edge_lists.columns import choose_columns, edge_list_shape
from netlasso.edge_lists.ids import index_ids
from netlasso.edge_lists.pairs import label_components, merge_pairs, pack_pairs
from netlasso.edge_lists.schemas import EdgeColumns, EdgeOptions, GraphReport
from netlasso.edge_lists.weights import read_weights
from netlasso.errors import quoted
from netlasso.graphs.edge_list import EdgeList
from netlasso.tables.numbers import is_number
from netlasso.tables.read import read_table
from netlasso.tables.table import Table

_LISTED_COMPONENTS = 100
_SAMPLE_ROWS = 100


def read_edge_list(file: BinaryIO, options: EdgeOptions) -> tuple[EdgeList, GraphReport]:
    shape = edge_list_shape(options)
    table = read_table(file.read(), options, shape)
    if not shape.has_named_columns:
        table = matrix.as_edges(table)
    columns = choose_columns(table, options)
    # Ids that are stored as numbers are spelled once.
    table = replace(table, cells=table.cells.with_columns(map(table.text, (columns.source, columns.target))))
    if options.delimiter is None and table.reading.format == "csv":
        _refuse_uncut_ids(table, columns)
    nodes, source, target = _index_ends(table, columns)
    is_edge = source != target
    weight, distance_scale = read_weights(table, columns.weight, options.weight_is, is_edge)
    doubts_about_first_edge = _doubts_about_first_edge(table, columns) if options.header is None else []
    n_rows, reading, first_node, warnings = table.n_rows, table.reading, source[0], list(table.warnings)
    del table  # The text is the largest thing in memory.

    n_loops = n_rows - int(np.count_nonzero(is_edge))
    is_edge &= weight > 0
    n_kept = int(np.count_nonzero(is_edge))
    pairs = pack_pairs(len(nodes), source, target)
    del source, target
    if n_kept < n_rows:
        pairs = pairs[is_edge]
        weight = weight[is_edge]
    edges, n_reversed = merge_pairs(len(nodes), pairs, weight, options.duplicates)
    del pairs, weight

    component = label_components(len(nodes), edges)
    sizes = np.bincount(component)
    warnings += _doubts_about_lookalikes(nodes)
    if len(sizes) > 1 and sizes[component[first_node]] == 2:
        warnings += doubts_about_first_edge
    report = GraphReport(
        rows=n_rows,
        self_loops=n_loops,
        zero_weights=n_rows - n_loops - n_kept,
        repeated=n_kept - n_reversed - len(edges.weight),
        reversed=n_reversed,
        duplicates=options.duplicates,
        distance_scale=distance_scale,
        n_components=len(sizes),
        component_sizes=np.sort(sizes)[::-1][:_LISTED_COMPONENTS].tolist(),
        isolated_nodes=int((sizes == 1).sum()),
        columns=columns,
        read=reading,
        warnings=warnings,
    )
    return EdgeList(nodes, edges), report


def _refuse_uncut_ids(table: Table, columns: EdgeColumns) -> None:
    """`1 2 0,5` cut at its comma would make a fine edge from `1 2 0` to `5`."""
    for column in (columns.source, columns.target):
        if (
            table.text(column)
            .head(_SAMPLE_ROWS)
            .str.contains(r"[\t;]|^[0-9]+ +[0-9]+ +[0-9]+$")
            .fill_null(False)
            .all()
        ):
            reason = f"{quoted(table.text(column).head(1))} looks like several cells. Pass `delimiter`."
            raise table.refusal(column, 0, reason)


def _index_ends(table: Table, columns: EdgeColumns) -> tuple[pl.Series, NDArray[np.int32], NDArray[np.int32]]:
    for column in (columns.source, columns.target):
        if table.text(column).has_nulls():
            row = table.text(column).is_null().arg_true()[0]
            raise table.refusal(column, row, "the node id is empty. Fill it in, or remove the row.")
    ids = [table.text(columns.source), table.text(columns.target)]
    nodes, index = index_ids(pl.concat(ids if table.nodes is None else [*ids, table.nodes]))
    return nodes.alias("node"), index[: table.n_rows], index[table.n_rows : 2 * table.n_rows]


def _doubts_about_first_edge(table: Table, columns: EdgeColumns) -> list[str]:
    ends = pl.Series([table.text(columns.source)[0], table.text(columns.target)[0]])
    if table.reading.header or table.nodes is not None or is_number(ends).any():
        return []
    return [
        f"Line {table.line(0)} ({quoted(ends)}) was read as an edge. If it is a header, pass `header=true`."
    ]


def _doubts_about_lookalikes(nodes: pl.Series) -> list[str]:
    """Ids stay as typed, though a no-break space, a decomposed accent or `.0` seldom tells two apart."""
    unusual = nodes.filter(nodes.str.len_bytes() > nodes.str.len_chars())
    usual = unusual.str.normalize("NFKC")
    # pandas writes 7 as 7.0 in a column that has a gap.
    whole = nodes.filter(nodes.str.ends_with(".0")).str.strip_suffix(".0")
    twins = nodes.filter(nodes.is_in(pl.concat([usual.filter(usual != unusual), whole]).implode()))
    if twins.is_empty():
        return []
    return [
        f"Other ids look the same as {quoted(twins, 5)}, but are other nodes. Retype them if they are not."
    ]
