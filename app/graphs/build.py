"""From a table of edges to a simple undirected graph, with an account of every row."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from app.errors import Invalid, quoted
from app.graphs.columns import choose_columns
from app.graphs.schemas import EdgeColumns, GraphOptions, GraphReport, Merge
from app.graphs.store import StoredGraph
from app.tables import Table
from app.tables.numbers import is_number

_LISTED_COMPONENTS = 100
_SAMPLE_ROWS = 100


def build_graph(table: Table, options: GraphOptions) -> tuple[StoredGraph, GraphReport]:
    columns = choose_columns(table, options)
    if options.delimiter is None and table.reading.format == "csv":
        _refuse_uncut_ids(table, columns)
    nodes, source, target = _index_ends(table, columns)
    weight = _weights(table, columns.weight)

    is_loop = source == target
    is_edge = ~is_loop & (weight > 0)
    graph, n_reversed = _merge_pairs(
        nodes, source[is_edge], target[is_edge], weight[is_edge], options.duplicates
    )

    component = _label_components(graph)
    sizes = np.bincount(component)
    warnings = _doubts_about_lookalikes(nodes)
    first_edge_stands_alone = len(sizes) > 1 and sizes[component[source[0]]] == 2
    if first_edge_stands_alone and options.header is None:
        warnings += _doubts_about_first_edge(table, columns)
    report = GraphReport(
        rows=table.n_rows,
        self_loops=int(is_loop.sum()),
        zero_weights=int((~is_loop & ~is_edge).sum()),
        repeated=int(is_edge.sum()) - n_reversed - len(graph.weight),
        reversed=n_reversed,
        duplicates=options.duplicates,
        n_components=len(sizes),
        component_sizes=np.sort(sizes)[::-1][:_LISTED_COMPONENTS].tolist(),
        isolated_nodes=int((sizes == 1).sum()),
        columns=columns,
        read=table.reading,
        warnings=warnings,
    )
    return graph, report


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
    ids = pl.concat([table.text(columns.source), table.text(columns.target)]).alias("node")
    nodes = (ids if table.nodes is None else pl.concat([ids, table.nodes])).unique().sort()
    index = ids.cast(pl.Enum(nodes)).to_physical().cast(pl.Int32).to_numpy()
    return nodes, index[: table.n_rows], index[table.n_rows :]


def _weights(table: Table, column: str | None) -> NDArray[np.float64]:
    if column is None:
        return np.ones(table.n_rows)
    weight = table.numbers(column)
    if len(rows := np.flatnonzero(~(weight >= 0))):
        fault = "negative" if weight[rows[0]] < 0 else "missing"
        mend = "Give a number of 0 or more, or pass an empty `weight=` for equal weights."
        raise table.refusal(column, rows[0], f"the weight is {fault}. {mend}")
    return weight


def _merge_pairs(
    nodes: pl.Series,
    source: NDArray[np.int32],
    target: NDArray[np.int32],
    weight: NDArray[np.float64],
    merge: Merge,
) -> tuple[StoredGraph, int]:
    """Make one edge of each pair, and count the pairs that came in both directions."""
    low, high = np.minimum(source, target), np.maximum(source, target)
    pair = low.astype(np.int64) << 32 | high
    # Rounding makes a sum depend on its order, and the order of the file must not matter.
    order = np.argsort(pair) if merge == "max" else np.lexsort((weight, pair))
    starts = np.flatnonzero(np.diff(pair[order], prepend=-1))
    with np.errstate(over="ignore"):
        merged = (np.maximum if merge == "max" else np.add).reduceat(weight[order], starts)
    if not np.isfinite(merged).all():
        raise Invalid("The weights of a repeated pair overflow. Scale them down.", field="duplicates")
    if merge == "mean":
        merged /= np.diff(starts, append=len(order))
    is_forward = (source < target)[order]
    is_two_way = np.logical_or.reduceat(is_forward, starts) & np.logical_or.reduceat(~is_forward, starts)
    return StoredGraph(nodes, low[order[starts]], high[order[starts]], merged), int(is_two_way.sum())


def _label_components(graph: StoredGraph) -> NDArray[np.int32]:
    n_nodes = len(graph.nodes)
    adjacency = coo_array((graph.weight, (graph.source, graph.target)), shape=(n_nodes, n_nodes))
    return connected_components(adjacency.tocsr(), directed=False)[1]


def _doubts_about_first_edge(table: Table, columns: EdgeColumns) -> list[str]:
    ends = pl.Series([table.text(columns.source)[0], table.text(columns.target)[0]])
    if table.reading.header or is_number(ends).any():
        return []
    return [
        f"Line {table.line(0)} ({quoted(ends)}) was read as an edge. If it is a header, pass `header=true`."
    ]


def _doubts_about_lookalikes(nodes: pl.Series) -> list[str]:
    """Ids stay as typed, though a no-break space or a decomposed accent is seldom meant to tell two apart."""
    unusual = nodes.filter(nodes.str.len_bytes() > nodes.str.len_chars())
    usual = unusual.str.normalize("NFKC")
    twins = nodes.filter(nodes.is_in(usual.filter(usual != unusual).implode()))
    if twins.is_empty():
        return []
    return [
        f"Other ids look the same as {quoted(twins, 5)}, but are other nodes. Retype them if they are not."
    ]
