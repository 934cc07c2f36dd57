"""New rows as arrays. A row's given neighbors win, then the id of a known node, then its place."""

from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.contents.manifest import Manifest
from netlasso.design import node_ids
from netlasso.design.columns import read_columns
from netlasso.design.design import read_ids
from netlasso.design.node_ids import UNKNOWN, Positions
from netlasso.errors import quoted
from netlasso.graphs import places
from netlasso.limits import limits
from netlasso.scoring.links import Links
from netlasso.tables.table import Table
from solver.arrays import Flags, Floats

Method = Literal["weber", "mean"]


class Queries(NamedTuple):
    names: pl.Series
    # Each row's position among the model's nodes, if it is scored as that node.
    known: Positions
    neighbors: Links
    # Whether its neighbors are to be found by its place.
    is_placed: Flags
    method: Method
    # Of the encoding's columns, and of the graph's.
    values: Floats
    places: Floats


def columns_of(manifest: Manifest) -> list[str]:
    """Those that are read of a table."""
    encoding = manifest.encoding
    return [_node_column(manifest), *(column.name for column in [*encoding.place_columns, *encoding.columns])]


def check_size(n_rows: int) -> None:
    limits().check("max_predict_rows", n_rows, "The batch has {:,} rows", "Send it in parts", "body")


def find(contents: Contents, ids: pl.Series) -> Positions:
    """The position of each id among the model's nodes, or `UNKNOWN`."""
    return node_ids.match(ids, contents.nodes(), contents.manifest.spec.id_match)


def read_cells(contents: Contents, table: Table, is_placed: Flags) -> tuple[Floats, Floats]:
    """The rows' values and their places. A table can do without places that no row needs."""
    encoding, graph = contents.manifest.encoding, contents.graph
    if is_placed.any() or set(graph.place_columns) <= set(table.columns):
        found = places.of_rows(table, graph, encoding.place_columns)
    else:
        found = np.full((table.n_rows, len(graph.place_columns)), np.nan)
    return read_columns(table, encoding.columns), found


def of_table(contents: Contents, table: Table) -> Queries:
    check_size(table.n_rows)
    manifest, can_place = contents.manifest, bool(contents.graph.place_columns)
    table, node = table.spelled_as(columns_of(manifest)), _node_column(manifest)
    if not can_place:
        names = read_ids(table, node)
    elif manifest.spec.node in table.columns:
        names = table.text(node)
    else:
        names = pl.Series(dtype=pl.String).clear(table.n_rows)
    known = find(contents, names)
    is_new = known == UNKNOWN
    if is_new.any() and not can_place:
        row = int(is_new.argmax())
        reason = (
            f"The job has no node {quoted([names[row]])}. Send new nodes as JSON, with their `neighbors`."
        )
        raise table.refusal(node, row, reason)
    return Queries(
        names, known, Links.none(table.n_rows), is_new, "weber", *read_cells(contents, table, is_new)
    )


def _node_column(manifest: Manifest) -> str:
    return manifest.spec.node or "node"
